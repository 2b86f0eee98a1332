/* Writes the notes of a line's next release. It changes nothing. */
#pragma once

#include "bot/jobs/project.h"
#include "rules/release/notes.h"

typedef struct {
    const char *branch;
    MbOid commit;        /* up to which */
    const char *version; /* being released, so that its own tag is not taken for the last release; or NULL */
    bool with_older;     /* also what an older line has released */
} MbNotesQuery;

/* Returns Markdown without a title; its groups have headings of level 2. It is empty if there is nothing to tell. */
char *mb_release_notes(MbProject *project, MbNotesQuery query, GError **error);

typedef struct MbNotesSources MbNotesSources;

/* The same before it is put into words. It borrows from the project's configuration. */
typedef struct {
    char *since;       /* the tag of the release that it starts from, or NULL */
    GPtrArray *groups; /* of MbNotesGroup */
    GPtrArray *blocks; /* of MbPinRule */
    MbNotesLinks links;
    MbNotesSources *sources; /* what the groups borrow from */
} MbNotes;

MbNotes *mb_release_notes_read(MbProject *project, MbNotesQuery query, GError **error);
void mb_notes_free(MbNotes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbNotes, mb_notes_free)
