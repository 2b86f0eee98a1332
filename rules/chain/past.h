/* Finds every forward merge in a whole history, with the two commits that it joined.
 *
 * Each commit is given to the oldest branch that has it among its first parents. A merge's message adds to that: it
 * tells where a deleted branch stood, and where a branch stood before a merge with swapped parents hid it. A forward
 * merge is then one whose parents belong to an older and a newer branch, whatever branch it was made on. */
#pragma once

#include "rules/chain/chain.h"

typedef struct {
    MbOid merge;
    int64_t time;
    char *source;
    char *target;
    MbOid source_tip;
    MbOid target_tip;
    bool into_trunk; /* the target has no number */
} MbPastMerge;

void mb_past_merge_free(MbPastMerge *merge);

typedef struct MbPast MbPast;

MbPast *mb_past_new(void);
void mb_past_free(MbPast *past);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbPast, mb_past_free)

/* Takes in a commit, in any order. One that is never added ends the history there. */
void mb_past_add(MbPast *past, const MbCommit *commit);
bool mb_past_has(const MbPast *past, MbOid commit);

/* Returns the MbPastMerges, newest first. Of @chain, it needs only the links' names and tips. Call it once. */
GPtrArray *mb_past_find_forwards(MbPast *past, const MbChain *chain, const MbConfig *config);
