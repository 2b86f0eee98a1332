/* Tells people what clashes in a merge, who made the changes, and how to repair it. */
#pragma once

#include "bot/git/merge.h"
#include "bot/jobs/proposal.h"

/* Returns one line that names the first few clashes, or the doubt. */
char *mb_conflict_summary(const MbMerge *merge);

/* Returns the shell commands that merge the branch @other into @start by hand. They push the outcome to the proposal's
 * head or, with no forge, to @start. */
char *mb_conflict_commands(const MbProposal *proposal, const char *start, const char *other);

/* Returns the Markdown for a pull request, which ends in @commands. */
char *mb_conflict_report(MbRepo *repo, const MbMerge *merge, MbTip ours, MbTip theirs, const char *commands,
                         GError **error);
