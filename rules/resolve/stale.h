/* Corrects lines that a clean merge brought in with the source's version still in them. */
#pragma once

#include "rules/resolve/versions.h"

/* Adds to the set @lines, which owns its keys, each line of @after that @before lacks and that may be stale. */
void mb_stale_collect(const MbVersions *versions, const char *before, const char *after, GHashTable *lines);

/* Returns @text with those of @lines corrected that are stale, and adds an MbHunk for each; or NULL if none is. */
char *mb_stale_correct(const MbVersions *versions, const char *path, const char *text, GHashTable *lines,
                       GPtrArray *hunks);
