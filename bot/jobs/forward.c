/* Merges a branch down the chain, hop by hop. */
#include "bot/jobs/forward.h"

#include "bot/git/history.h"
#include "bot/jobs/forward/attempt.h"
#include "bot/jobs/heads.h"
#include "bot/jobs/plan/labelled.h"
#include "bot/jobs/retry.h"
#include "bot/jobs/survey/swallow.h"

static void attempt_clear(MbAttempt *self)
{
    mb_proposal_free(self->proposal);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbAttempt, attempt_clear)

static bool observe_proposal(MbAttempt *self, bool expects_none, GError **error)
{
    g_autofree char *head = mb_head_of_hop(MB_FORWARD_PREFIX, self->source.name, self->target.name);
    g_autofree char *comment = mb_attempt_fill(self, self->project->config->forward.comment);
    const MbProposalQuery query = {
        head, self->target.name, self->target.tip, self->source.tip, comment, expects_none
    };
    self->proposal = mb_proposal_observe(self->project, query, error);
    return self->proposal != NULL;
}

static bool attempt(MbAttempt *self, bool allow_newer, GError **error)
{
    MbRepo *repo = self->project->repo;
    bool pushes = self->project->config->forward.via == MB_VIA_PUSH;
    bool has_arrived = false;
    if ((!mb_oid_is_set(self->source.tip) &&
         !mb_project_read_tip(self->project, self->source.name, &self->source.tip, error)) ||
        !mb_project_read_tip(self->project, self->target.name, &self->target.tip, error) ||
        !mb_history_contains(repo, self->target.tip, self->source.tip, &has_arrived, error))
        return false;
    if (has_arrived) {
        g_autofree char *note = mb_attempt_fill(self, "Closed: {source} has reached {target} by another route.");
        return observe_proposal(self, pushes, error) && mb_proposal_withdraw(self->proposal, note, error) &&
               mb_result_set(self->result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "nothing to merge");
    }
    g_autofree char *swallowed = NULL;
    if (!allow_newer && !mb_swallow_check_source(self->project, self->source, self->target, &swallowed, error))
        return false;
    if (swallowed)
        return mb_result_set(self->result, MB_STATUS_CONFLICT, MB_NO_OID,
                             "%s To forward it anyway, pass --allow-newer.", swallowed);

    g_autoptr(GHashTable) labelled = mb_labelled_find(self->project, self->target, self->source, error);
    g_autoptr(MbPlan) plan =
        labelled ? mb_plan_forward(repo, self->project->config, self->target, self->source, labelled, error) : NULL;
    if (!plan ||
        !observe_proposal(self, pushes && plan->certainty == MB_CERTAIN && self->hop->state != MB_STATE_FROZEN, error))
        return false;
    if (self->proposal->has_people)
        return mb_attempt_follow_people(self, plan, labelled, error);
    if (plan->certainty == MB_UNSETTLED)
        return mb_attempt_ask_for_repair(self, plan->resolution->merge, plan, self->target, self->source, error);
    return mb_attempt_offer(self, plan->resolution->tree, plan, error);
}

static bool follow_up(MbAttempt *self, GError **error)
{
    const MbResult *result = self->result;
    if (!mb_attempt_drop_partial(self, error))
        return false;
    if (mb_status_has_landed(result->status))
        return mb_attempt_correct_stale(self, result->commit, error);
    return result->status != MB_STATUS_UP_TO_DATE || mb_attempt_correct_stale(self, self->target.tip, error);
}

/* @planned_tip stands in for the source's tip in a dry run, in which the hop before has moved no branch. */
static MbResult *take_hop(MbProject *project, const MbHop *hop, MbOid planned_tip, bool allow_newer)
{
    for (MbRetry retry = { .project = project };;) {
        g_autoptr(MbResult) result = mb_result_new(hop->source, hop->target);
        g_auto(MbAttempt) forward = { .project = project,
                                      .hop = hop,
                                      .source = { hop->source, planned_tip },
                                      .target = { .name = hop->target },
                                      .result = result };
        if (attempt(&forward, allow_newer, &retry.error))
            follow_up(&forward, &retry.error);
        if (!mb_retry_again(&retry, result))
            return g_steal_pointer(&result);
    }
}

GPtrArray *mb_forward(MbProject *project, const MbRoute *route, MbForwardOptions options)
{
    GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)mb_result_free);
    MbOid planned_tip = { 0 };
    for (guint i = 0; i < route->hops->len; i++) {
        MbResult *result = take_hop(project, route->hops->pdata[i], planned_tip, options.allow_newer);
        if (project->dry_run) {
            planned_tip = result->commit;
            result->commit = MB_NO_OID;
            if (result->stale)
                result->stale->commit = MB_NO_OID;
        }
        g_ptr_array_add(results, result);
        if (options.on_result)
            options.on_result(result, options.data);
        if (!mb_status_has_landed(result->status) && result->status != MB_STATUS_UP_TO_DATE)
            break;
    }
    return results;
}

MbResult *mb_forward_hop(MbProject *project, const MbHop *hop)
{
    return take_hop(project, hop, MB_NO_OID, false);
}

bool mb_forward_is_under_way(MbRepo *repo, const MbHop *hop, bool *is_under_way, GError **error)
{
    g_autofree char *head = mb_head_of_hop(MB_FORWARD_PREFIX, hop->source, hop->target);
    MbOid tip;
    if (!mb_repo_branch_tip(repo, head, &tip, error))
        return false;
    *is_under_way = mb_oid_is_set(tip);
    return true;
}

bool mb_forward_is_unfinished(MbProject *project, const MbHop *hop, bool *is_found, GError **error)
{
    MbOid source;
    MbOid target;
    if (!mb_forward_is_under_way(project->repo, hop, is_found, error))
        return false;
    return !*is_found || (mb_project_read_tip(project, hop->source, &source, error) &&
                          mb_project_read_tip(project, hop->target, &target, error) &&
                          mb_history_contains(project->repo, target, source, is_found, error));
}
