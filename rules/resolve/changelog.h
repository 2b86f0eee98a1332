/* Merges changelogs by release section. */
#pragma once

#include "rules/resolve/hunk.h"

/* Whether the file at @path is a changelog, by its name. */
bool mb_changelog_has_name(const char *path);

/* Returns the merged text, and adds an MbHunk to @hunks for each section that needed a rule. Returns NULL, and adds
 * none, if the texts are not made of release sections or one of those is beyond it. */
char *mb_changelog_merge(const char *path, MbTexts texts, GPtrArray *hunks);
