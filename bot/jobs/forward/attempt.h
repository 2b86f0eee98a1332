/* One attempt at one hop, as the files of the forward job share it. Each function sets the attempt's result. */
#pragma once

#include "bot/jobs/deliver/proposal.h"
#include "bot/jobs/plan.h"
#include "bot/jobs/result.h"
#include "rules/chain/route.h"

typedef struct {
    MbProject *project;
    const MbHop *hop;
    MbTip source;
    MbTip target;
    MbProposal *proposal;
    MbResult *result;
} MbAttempt;

/* Returns @template with the hop's names and commits in it. */
char *mb_attempt_fill(const MbAttempt *attempt, const char *template);

/* Lands or proposes @tree. @plan is NULL where the tree is people's work. */
bool mb_attempt_offer(MbAttempt *attempt, MbOid tree, const MbPlan *plan, GError **error);

/* Asks a person to merge @theirs into @ours. @plan, which may be NULL, has what is settled of it already. */
bool mb_attempt_ask_for_repair(MbAttempt *attempt, const MbMerge *merge, const MbPlan *plan, MbTip ours, MbTip theirs,
                               GError **error);

/* Deletes the branch with the settled hunks, unless the result is a conflict that needs it. */
bool mb_attempt_drop_partial(MbAttempt *attempt, GError **error);

/* Goes on from a head to which people have added commits. @plan is what the bot would do without them. */
bool mb_attempt_follow_people(MbAttempt *attempt, const MbPlan *plan, GHashTable *labelled, GError **error);

/* Once the target, now at @target_tip, holds the source: proposes to correct the old versions that came with it. The
 * outcome is the result's `stale`. */
bool mb_attempt_correct_stale(MbAttempt *attempt, MbOid target_tip, GError **error);
