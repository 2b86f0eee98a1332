/* Adds a release's section to a changelog, in the file's own style. */
#pragma once

#include <stdint.h>

typedef struct {
    const char *version; /* without a tag's prefix */
    int64_t time;        /* of the release; its date is that in UTC */
    const char *notes;   /* as mb_release_notes gives them */
} MbChangelogRelease;

/* Returns @text, the file at @path, with the section. @text is NULL if there is no such file. A placeholder or an
 * "Unreleased" section becomes the release's, and keeps what people wrote. A finished section is left as it is. */
char *mb_changelog_add_release(const char *path, const char *text, MbChangelogRelease release);
