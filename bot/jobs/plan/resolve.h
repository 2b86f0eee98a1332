/* Settles the clashes of a merge as far as rules/resolve can. */
#pragma once

#include "bot/git/merge.h"
#include "rules/config.h"
#include "rules/resolve/hunk.h"

typedef struct {
    MbMerge *merge;
    MbCertainty certainty;
    MbOid tree;       /* none if unsettled */
    GPtrArray *hunks; /* of MbHunk; empty for a clean merge */
    /* MbFiles: the clashing paths that are wholly settled (absent if deleted), and those in which some hunks are and
     * the others have conflict markers. */
    GPtrArray *settled;
    GPtrArray *partly_settled;
} MbResolution;

/* Takes over @merge, which brings @source into @target. Writes objects, and moves no branch. */
MbResolution *mb_resolve(MbRepo *repo, const MbConfig *config, MbMerge *merge, MbTip target, MbTip source,
                         GError **error);
void mb_resolution_free(MbResolution *resolution);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbResolution, mb_resolution_free)
