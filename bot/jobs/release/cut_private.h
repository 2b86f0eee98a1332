/* One attempt at a cut, as the files of that job share it. */
#pragma once

#include "bot/jobs/release/cut.h"

typedef struct {
    MbProject *project;
    MbCutOptions options;
    MbCut *cut;
    MbChain *chain; /* as it was before this attempt */
    MbOid source_tip;
    MbOid branch_tip; /* none until the branch exists, or a dry run has planned it */
    bool is_recorded; /* the newest version branch holds the record of its own cut */
} MbCutting;

/* Fills in the chain, the plan and the tips. */
bool mb_cutting_observe(MbCutting *self, GError **error);

/* Returns the name of the `mergebot/…` branch that changes @target for the cut of @branch. */
char *mb_cutting_head(const char *branch, const char *target);

/* Replaces each open forward that would now go round the new branch by one into it. */
bool mb_cutting_redirect_forwards(MbCutting *self, GError **error);

bool mb_cutting_retarget_pulls(MbCutting *self, GError **error);
bool mb_cutting_tag_alpha(MbCutting *self, GError **error);
