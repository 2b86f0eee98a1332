/* Settles one conflicting hunk. It is certain only if git would have merged it had neither side touched a version. */
#pragma once

#include "rules/resolve/versions.h"

typedef struct {
    MbCertainty certainty;
    const char *rule;
    char *text;         /* NULL if unsettled; the caller frees it */
    bool drops_release; /* the source went to another release of its line, and the target's version stays */
    bool is_past_limit; /* as of an MbHunk */
} MbSettlement;

typedef enum {
    MB_HUNK_INSIDE,
    MB_HUNK_AT_END,
    MB_HUNK_NEW_FILE, /* both sides added the file */
} MbHunkPlace;

MbSettlement mb_lines_settle(const MbVersions *versions, const char *path, MbTexts texts, MbHunkPlace place);
