/* Tells a project's own packages and files from those of others, without any history. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    MB_PLACE_OWN,
    MB_PLACE_ASIDE,   /* tests and examples: they use the project, and declare versions of their own */
    MB_PLACE_FOREIGN, /* vendored code and test data */
    MB_PLACE_RECORD,  /* changelogs, release notes, posts */
} MbPlace;

MbPlace mb_own_classify(const char *path);

bool mb_own_is_lock(const char *path);

/* Whether @path is where a C library that was copied into the tree declares its version: lib/fmt/CMakeLists.txt. */
bool mb_own_may_be_copy(const char *path);

/* Whether the file at @path may name a package or declare its version. */
bool mb_own_is_manifest(const char *path);

/* Adds to the set @names what the manifest @text calls its package, as mb_name_fold spells it. */
void mb_own_add_names(GHashTable *names, const char *path, const char *text);

/* Whether @name, as mb_name_fold spells it, is what many projects call a module: core, docs. */
bool mb_own_is_common(const char *name);

typedef enum {
    MB_NAME_OTHER,
    MB_NAME_PACKAGE,  /* acme, libacme, acme-cu12 */
    MB_NAME_VARIABLE, /* ACME_VERSION, PROJECT_VERSION, __version__ */
} MbNameKind;

/* What a mention's @subject is to the project that has these @names. */
MbNameKind mb_own_match(GHashTable *names, const char *subject);
