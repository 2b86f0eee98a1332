/* Tells from messages and texts what is meant for one release branch alone. */
#pragma once

#include "rules/objects.h"
#include "rules/resolve/versions.h"

/* The subjects of commits that make or prepare a release, unless the configuration says otherwise. */
#define MB_RELEASE_SUBJECT                                                                                             \
    "(?i)^(?:(?-i:REL):? |chore\\(release\\)|\\[maven-release-plugin\\] prepare release"                               \
    "|(?:\\w+: )?(?:prepare (?:for |the )?(?:\\S+ )?release(?: v?\\d|$| \\()|release:? (?:version )?v?\\d+\\.\\d"      \
    "[\\w.-]*(?:$| [(\\[]))|v?\\d+\\.\\d+\\.\\d+$)"

/* Whether @message has the trailer `Release-Only: true`, also as a squash lists it: indented, or as an item; or
 * the title of a cut's own changes, `Prepare BRANCH [release only]`. */
bool mb_release_only_is_marked(const char *message);

/* Returns the commit that @message says it reverts, or none. */
MbOid mb_release_only_find_reverted(const char *message);

/* A file before or after a release commit. */
typedef struct {
    const char *text;
    const char *version; /* that the tree declares then; or NULL */
} MbReleaseText;

/* Returns the text @before, with those lines of @after that differ only in the version. */
char *mb_release_only_keep_version(const MbVersions *versions, MbReleaseText before, MbReleaseText after);
