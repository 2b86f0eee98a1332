/* Writes the notes of a line's next release. */
#pragma once

#include "bot/jobs/project.h"

typedef struct {
    const char *branch;
    MbOid commit;        /* up to which */
    const char *version; /* being released, so that its own tag is not taken for the last release; or NULL */
    bool with_older;     /* also what an older line has released */
} MbNotesQuery;

/* Returns Markdown without a title; its groups have headings of level 2. It is empty if there is nothing to tell. */
char *mb_release_notes(MbProject *project, MbNotesQuery query, GError **error);
