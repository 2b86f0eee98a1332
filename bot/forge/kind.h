/* Which kind of forge a site is, and what jobs need to know of that kind. */
#pragma once

#include "rules/error.h"
#include "rules/gate/owners.h"

typedef struct {
    const char *name;        /* as in MERGEBOT_FORGE */
    const char *config_path; /* where a repository keeps its configuration by custom */
    const char *pull_path;   /* in a pull request's web address, between the repository and the number */
    MbOwnersDialect owners;
    bool has_apps;
    bool checks_lag_behind_runs; /* a workflow's job has no check until it starts */
    const struct MbForgeOperations *operations;
} MbForgeTraits;

/* A row of the table in kind.c, or one of the next two. */
typedef const MbForgeTraits *MbForgeKind;

extern const MbForgeTraits mb_no_forge;
#define MB_FORGE_NONE (&mb_no_forge) /* treat it as plain git */
#define MB_FORGE_UNKNOWN NULL

/* Returns the forges' names for a message: "github or gitea", with @extra as the last unless it is NULL. */
char *mb_forge_kind_list(const char *extra);

/* Reads the value of MERGEBOT_FORGE; NULL is MB_FORGE_UNKNOWN. Fails with MB_ERROR_CONFIG. */
bool mb_forge_kind_parse(const char *text, MbForgeKind *kind, GError **error);

/* Leaves a known *kind alone; else asks @site, with no token, and keeps the answer on disk. Any thread may call.
 * Fails with MB_ERROR_NETWORK if the site does not show what it is. */
bool mb_forge_kind_find(const char *site, MbForgeKind *kind, GError **error);
