/* Redoes past forward merges, and compares each with what people committed. Changes nothing. */
#pragma once

#include "bot/git/repo.h"
#include "rules/chain/past.h"

typedef enum {
    MB_REPLAY_CLEAN_SAME, /* git merges it cleanly, and that would land */
    MB_REPLAY_CLEAN_HELD, /* git merges it cleanly, but a person would be asked */
    MB_REPLAY_LANDED_SAME,
    MB_REPLAY_LANDED_DIFFERS,
    MB_REPLAY_PROPOSED_SAME,
    MB_REPLAY_PROPOSED_DIFFERS,
    MB_REPLAY_LEFT,
    MB_REPLAY_FAILED,
} MbReplayOutcome;

#define MB_REPLAY_OUTCOMES (MB_REPLAY_FAILED + 1)

typedef struct {
    const MbPastMerge *past;
    MbReplayOutcome outcome;
    GPtrArray *conflicts; /* the paths at which git's merge conflicts */
    char *diff;           /* of those, from the people's result to mergebot's; NULL unless they differ */
    char *reason;         /* why it would not land, or why it failed; else NULL */
} MbReplay;

/* Returns an MbReplay for each of the MbPastMerges, which it borrows, in their order. One that fails is an outcome, not
 * an error. Works in threads, with handles of their own on @repo's directory, and shows its progress. */
GPtrArray *mb_replay(const MbRepo *repo, const MbConfig *config, const GPtrArray *merges, GError **error);
