/* Merges changelogs by release section. */
#pragma once

#include "rules/resolve/hunk.h"
#include "rules/resolve/outline.h"

#define MB_CHANGELOG_BOM "\xef\xbb\xbf"

/* Whether the file at @path is a changelog, by its name. */
bool mb_changelog_has_name(const char *path);

/* A changelog. Every line has its line end, and the first no byte order mark. */
typedef struct {
    GPtrArray *lines;
    bool has_bom;
    bool unterminated;
    const char *line_end;
    GPtrArray *releases;
    GHashTable *by_key; /* lends them */
    MbSpan gap;         /* between the releases and the links */
    GPtrArray *links;
    MbSpan tail; /* blank lines at the end */
} MbChangelog;

/* The first sets the fields up to `line_end`, and the second the rest. */
MbChangelog mb_changelog_read(const char *text);
void mb_changelog_outline(MbChangelog *document, MbHeadingStyle style);
void mb_changelog_clear(MbChangelog *document);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbChangelog, mb_changelog_clear)

/* Returns the merged text, and adds an MbHunk to @hunks for each section that needed a rule. Returns NULL, and adds
 * none, if the texts are not made of release sections or one of those is beyond it. */
char *mb_changelog_merge(const char *path, MbTexts texts, GPtrArray *hunks);
