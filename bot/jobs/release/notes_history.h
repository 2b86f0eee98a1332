/* Reads the commits that a release's notes may tell of, and those that earlier releases hold. */
#pragma once

#include "bot/jobs/release/notes.h"

/* The arrays own their MbCommits, as MbNotesFacts describes them. */
typedef struct {
    char *since; /* a tag, or NULL */
    GPtrArray *commits;
    GPtrArray *released;
} MbNotesHistory;

/* Whether it fails or not, the caller clears @history. */
bool mb_notes_history_read(MbProject *project, MbNotesQuery query, MbNotesHistory *history, GError **error);
void mb_notes_history_clear(MbNotesHistory *history);
