/* The releases of one package that are to be kept out, and the smallest change to a range that does so. */
#pragma once

#include "rules/versions/scheme.h"

/* How a manifest writes a range. */
typedef enum {
    MB_DIALECT_PEP440,
    MB_DIALECT_POETRY,
    MB_DIALECT_CONDA,  /* from its operator on: `>=1,<2.0a0`, `=1.2`, or a bare `1.2.*`; no build string */
    MB_DIALECT_SHARED, /* one text for both pip and conda */
    MB_DIALECT_NPM,
    MB_DIALECT_MAVEN,
} MbDialect;

MbScheme mb_dialect_get_scheme(MbDialect dialect);

typedef enum {
    MB_FAMILY_ANY, /* a plain name: Python and conda, and npm too */
    MB_FAMILY_PYTHON,
    MB_FAMILY_NPM,
    MB_FAMILY_MAVEN,
} MbFamily;

typedef struct {
    char *text;    /* as it is written in a rule, tidied */
    char *package; /* as written; GROUP:ARTIFACT for Maven */
    MbFamily family;
    GArray *spans; /* private to rules/versions */
} MbBan;

/* Reads `jax>=0.3.15`, `jax>0.3.14`, `cmake==3.30.0`, `transformers==4.52.*`, `numpy<1.24`, `a>=2,<2.3`, alternatives
 * (`jax==0.3.15 || ==0.3.16`), `lodash@4.17.20`, `@scope/a>=2`, `org.acme:lib>=2`, and the prefixes `npm:` and `pypi:`.
 * Fails with MB_ERROR_CONFIG. */
MbBan *mb_ban_parse(const char *text, GError **error);
void mb_ban_free(MbBan *ban);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbBan, mb_ban_free)

/* Returns a ban of the same package, and in the same family, on @releases: `>1.2`, or `==1.3 || ==1.4`. */
MbBan *mb_ban_for_package(const MbBan *ban, const char *releases, GError **error);

/* Whether it speaks of the packages that are written in @dialect. */
bool mb_ban_applies(const MbBan *ban, MbDialect dialect);
bool mb_ban_covers(const MbBan *ban, MbScheme scheme, const char *version);

/* Whether it also covers every release that is yet to come. */
bool mb_ban_is_open_ended(const MbBan *ban);

/* Whether some version fits both: for `when`, and for a floor that clashes with a cap. True if @range cannot be read.
 */
bool mb_ban_overlaps(const MbBan *ban, MbDialect dialect, const char *range);

/* Returns @range with the smallest change that keeps the ban out, in its own style; a copy if it does so already. Fails
 * with MB_ERROR_CONFIG and a phrase if nothing would be left to install, or if the range cannot be edited safely. */
char *mb_ban_exclude(const MbBan *ban, MbDialect dialect, const char *range, GError **error);

/* Returns @range without the clauses that mb_ban_exclude adds. A cap that it replaced is not known here. */
char *mb_ban_lift(const MbBan *ban, MbDialect dialect, const char *range);

/* Returns a lifted @range with the cap that the @former one had, unless it has one of its own. */
char *mb_range_restore_cap(MbDialect dialect, const char *range, const char *former);

/* Returns the one version that @range pins, or NULL. */
char *mb_range_exact_version(MbDialect dialect, const char *range);
