/* Tells people what clashes in a merge, who made the changes, and how to repair it. */
#pragma once

#include "bot/jobs/deliver/proposal.h"
#include "bot/jobs/plan/resolve.h"

typedef struct {
    const MbMerge *merge;
    MbTip ours;
    MbTip theirs;
    const MbResolution *resolution; /* of that merge; may be NULL */
    MbOid partial;                  /* a pushed commit whose tree has what is settled; or none */
} MbConflict;

/* Returns one line that names the first few clashes that are left, or the doubt. */
char *mb_conflict_summary(const MbConflict *conflict);

/* Returns the shell commands that make the merge by hand, leaving the person only what is unsettled. They push the
 * outcome to the proposal's head or, with no forge, to our side. */
char *mb_conflict_commands(const MbProposal *proposal, const MbConflict *conflict);

/* Returns the Markdown for a pull request, which ends in @commands. */
char *mb_conflict_report(MbRepo *repo, const MbConflict *conflict, const char *commands, GError **error);

/* Returns up to @limit of the MbCommits that @side has and @other lacks, and that change one of @paths; newest first.
 */
GPtrArray *mb_conflict_find_commits(MbRepo *repo, const GPtrArray *paths, MbOid side, MbOid other, guint limit,
                                    GError **error);
