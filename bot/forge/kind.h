/* Which kind of forge a site is. */
#pragma once

#include "rules/error.h"

typedef enum {
    MB_FORGE_UNKNOWN,
    MB_FORGE_GITHUB,
    MB_FORGE_GITEA,
    MB_FORGE_NONE, /* treat it as plain git */
} MbForgeKind;

/* Reads the value of MERGEBOT_FORGE; NULL is MB_FORGE_UNKNOWN. Fails with MB_ERROR_CONFIG. */
bool mb_forge_kind_parse(const char *text, MbForgeKind *kind, GError **error);

/* Leaves a known *kind alone; else asks @site, with no token, and keeps the answer on disk. Any thread may call.
 * Fails with MB_ERROR_NETWORK if the site does not show what it is. */
bool mb_forge_kind_find(const char *site, MbForgeKind *kind, GError **error);
