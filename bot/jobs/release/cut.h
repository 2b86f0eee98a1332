/* Opens the next line: a new version branch, and the versions on both sides of the cut. */
#pragma once

#include "bot/jobs/project.h"
#include "bot/jobs/release/bump.h"
#include "bot/jobs/result.h"
#include "rules/release/cut.h"

typedef struct {
    const char *version; /* of the line that opens; NULL follows the project's rhythm */
    bool tags_alpha;
    bool moves_default;
    bool retargets; /* people's pull requests */
} MbCutOptions;

/* What a cut rewrites on one branch. */
typedef struct {
    char *branch;
    MbOid before;
    MbBump *bump;
} MbCutEdit;

typedef struct {
    MbCutPlan *plan;
    GPtrArray *results; /* of MbResult: the new branch, a trunk that moves on, then the redirected forwards */
    GPtrArray *edits;   /* of MbCutEdit */
    GPtrArray *notes;   /* sentences on whatever else was done, or is left to do */
    char *tag;          /* the alpha tag, once it stands; or NULL */
    GArray *retargeted; /* the numbers of people's pull requests, as int64_t */
} MbCut;

/* Makes the cut, or finishes the one that was begun last. Safe to repeat. Once there is a plan, the outcome is
 * returned even if *error is set: it tells how far the cut came. */
MbCut *mb_cut(MbProject *project, MbCutOptions options, GError **error);
void mb_cut_free(MbCut *cut);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCut, mb_cut_free)
