/* Works out what one forward merge should be, from git alone. `forward` and `replay` share it. */
#pragma once

#include "bot/jobs/plan/resolve.h"

typedef struct {
    MbResolution *resolution; /* its tree is the one to commit, with the parents (target, source) */
    MbCertainty certainty;    /* of the whole: never surer than the resolution */
    /* Sentences for the commit and the pull request: where and why this is not git's merge, conflicts aside. */
    GPtrArray *notes;
    GPtrArray *requests; /* sentences for whoever merges by hand: what must not reach the target */
} MbPlan;

/* Writes objects, and moves no branch. The target must not contain the source yet. @labelled, which may be
 * NULL, is the set of commits (ids in hex) whose pull request is labelled release-only. */
MbPlan *mb_plan_forward(MbRepo *repo, const MbConfig *config, MbTip target, MbTip source, GHashTable *labelled,
                        GError **error);
void mb_plan_free(MbPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbPlan, mb_plan_free)
