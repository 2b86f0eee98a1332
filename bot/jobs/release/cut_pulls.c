/* Brings the open pull requests in line with a cut. */
#include "bot/jobs/release/cut_private.h"

#include "bot/forge/retarget.h"
#include "bot/git/history.h"
#include "bot/jobs/deliver/proposal.h"
#include "bot/jobs/forward.h"
#include "bot/jobs/gate/hold.h"
#include "bot/jobs/heads.h"
#include "rules/text.h"

/* Puts the new branch in its place, which a dry run could not learn from another survey. */
static void extend_chain(MbCutting *self)
{
    const MbCutPlan *plan = self->cut->plan;
    GPtrArray *links = self->chain->links;
    if (mb_chain_find(self->chain, plan->branch) >= 0)
        return;
    int place = mb_chain_find(self->chain, plan->source) + !plan->moves_trunk;
    mb_chain_append(self->chain, plan->branch, self->branch_tip, mb_survey_number(self->project->config, plan->branch));
    g_ptr_array_insert(links, place, g_ptr_array_steal_index(links, links->len - 1));
}

/* Stores whether the head is free of commits that its old target has and the new branch lacks. */
static bool fits_branch(const MbCutting *self, const MbProposal *old, bool *fits, GError **error)
{
    MbRepo *repo = self->project->repo;
    g_autoptr(GArray) bases = mb_history_merge_bases(repo, old->head_tip, old->target_tip, error);
    *fits = true;
    for (guint i = 0; bases && *fits && i < bases->len; i++)
        if (!mb_history_contains(repo, self->branch_tip, g_array_index(bases, MbOid, i), fits, error))
            return false;
    return bases != NULL;
}

/* Starts the new forward's head from what people did to the old one. A commit without a seal counts as a person's, so
 * one is added where they had stopped the old pull request: the bot then leaves the new one for them to merge. */
static bool carry_over(MbCutting *self, const MbProposal *old, const MbLink *source, bool *carried, GError **error)
{
    MbProject *project = self->project;
    bool is_held = old->pull->is_draft;
    bool fits = false;
    if ((!is_held && !mb_hold_read(project, old->pull, &is_held, error)) || !fits_branch(self, old, &fits, error))
        return false;
    *carried = old->has_people && fits;
    if (!*carried && !is_held)
        return true;

    MbOid tip = old->head_tip;
    if (!*carried) {
        g_autoptr(MbCommit) base = mb_commit_read(project->repo, source->tip, error);
        const MbOid parents[] = { source->tip, MB_NO_OID };
        if (!base || !mb_project_commit(project, base->tree, parents,
                                        "Keep the hold on a forward that was redirected\n", &tip, error))
            return false;
    }
    g_autofree char *head = mb_head_of_hop(MB_FORWARD_PREFIX, source->name, self->cut->plan->branch);
    g_auto(MbPush) push = { 0 };
    if (!mb_project_push(project, head, MB_NO_OID, tip, &push, error))
        return false;
    if (push.outcome == MB_PUSH_REFUSED)
        return mb_fail(error, MB_ERROR_FORGE, "cannot push '%s': %s", head, push.reason);
    MbOid present;
    return push.outcome == MB_PUSH_DONE || (mb_repo_branch_tip(project->repo, head, &present, error) &&
                                            mb_history_contains(project->repo, present, old->head_tip, carried, error));
}

static char *write_farewell(const MbProposal *old, const MbHop *hop, int64_t successor, bool carried)
{
    g_autofree char *source = mb_text_code(hop->source);
    g_autofree char *target = mb_text_code(hop->target);
    g_autofree char *head = mb_text_code(old->head);
    GString *note = g_string_new(NULL);
    g_string_printf(note, "Closed: %s now flows into the new branch %s.", source, target);
    if (successor)
        g_string_append_printf(note, " #%" G_GINT64_FORMAT " takes over.", successor);
    if (old->has_people)
        g_string_append_printf(note, " The commits that people added stay on %s%s.", head,
                               carried ? ", and are in the new pull request too" : "");
    return g_string_free(note, false);
}

/* A forward that an earlier run has landed leaves no number in this one's result. */
static bool find_successor(const MbProject *project, const MbHop *hop, int64_t *number, GError **error)
{
    g_autofree char *head = mb_head_of_hop(MB_FORWARD_PREFIX, hop->source, hop->target);
    g_autoptr(GPtrArray) pulls = mb_forge_find_pulls(project->forge, head, hop->target, error);
    if (pulls && pulls->len > 0)
        *number = ((const MbPull *)pulls->pdata[0])->number;
    return pulls != NULL;
}

/* Clears away the heads that a run left which ended after it had closed the @old pull request. */
static bool clear_up(MbCutting *self, const MbHop *hop, MbProposal *old, GError **error)
{
    bool is_found = false;
    if (self->project->dry_run)
        return true;
    if (!mb_forward_is_unfinished(self->project, hop, &is_found, error))
        return false;
    if (is_found)
        g_ptr_array_add(self->cut->results, mb_forward_hop(self->project, hop));
    return old->declined || mb_proposal_withdraw(old, "", error);
}

static bool redirect(MbCutting *self, const MbHop *hop, const MbLink *source, const MbLink *former, GError **error)
{
    MbProject *project = self->project;
    g_autofree char *head = mb_head_of_hop(MB_FORWARD_PREFIX, source->name, former->name);
    const MbProposalQuery query = { head, former->name, former->tip, source->tip, "", true };
    g_autoptr(MbProposal) old = mb_proposal_observe(project, query, error);
    if (!old || !mb_oid_is_set(old->head_tip) || (project->forge && !old->pull))
        return old && clear_up(self, hop, old, error);
    mb_reasons_add(self->cut->notes, "The forward of %s into %s %s redirected to %s.", source->name, former->name,
                   project->dry_run ? "would be" : "is", hop->target);
    if (project->dry_run)
        return true;

    bool carried = false;
    if (old->pull && !carry_over(self, old, source, &carried, error))
        return false;
    MbResult *result = mb_forward_hop(project, hop);
    g_ptr_array_add(self->cut->results, result);
    if (result->status == MB_STATUS_FAILED)
        return true;
    int64_t successor = result->pull_number;
    if (old->pull && !successor && !find_successor(project, hop, &successor, error))
        return false;
    g_autofree char *note = write_farewell(old, hop, successor, carried);
    return mb_proposal_withdraw(old, note, error);
}

bool mb_cutting_redirect_forwards(MbCutting *self, GError **error)
{
    const MbCutPlan *plan = self->cut->plan;
    extend_chain(self);
    MbLink *const *links = (MbLink *const *)self->chain->links->pdata;
    int place = mb_chain_find(self->chain, plan->branch);
    /* A forward can only have led past the new branch, or to what was the end of the chain. */
    const MbLink *former = mb_chain_get_last(self->chain);
    if (former == links[place])
        former = links[mb_chain_find(self->chain, plan->source)];
    for (int i = 0; i < place; i++) {
        g_autoptr(MbRoute) route = links[i] == former ? NULL : mb_route_through(self->chain, links[i]->name, NULL);
        const MbHop *hop = route && route->hops->len > 0 ? route->hops->pdata[0] : NULL;
        if (hop && g_str_equal(hop->target, plan->branch) && !redirect(self, hop, links[i], former, error))
            return false;
    }
    return true;
}

static bool is_peoples(const MbCutting *self, const MbPull *pull)
{
    return pull->is_from_fork ||
           (!g_str_has_prefix(pull->head, MB_BOT_BRANCH_PREFIX) && mb_chain_find(self->chain, pull->head) < 0);
}

bool mb_cutting_retarget_pulls(MbCutting *self, GError **error)
{
    MbProject *project = self->project;
    MbCut *cut = self->cut;
    g_autoptr(GPtrArray) pulls = mb_forge_list_open_pulls(project->forge, error);
    g_autoptr(GError) first_fault = NULL;
    for (guint i = 0; pulls && i < pulls->len; i++) {
        const MbPull *pull = pulls->pdata[i];
        g_autoptr(GError) fault = NULL;
        if (!g_str_equal(pull->base, cut->plan->source) || !is_peoples(self, pull))
            continue;
        if (project->dry_run || mb_forge_retarget_pull(project->forge, pull, cut->plan->branch, &fault)) {
            g_array_append_val(cut->retargeted, pull->number);
            mb_reasons_add(cut->notes, "#%" G_GINT64_FORMAT " %s retargeted to %s.", pull->number,
                           project->dry_run ? "would be" : "is", cut->plan->branch);
            continue;
        }
        /* One pull request that the forge will not move is no reason to leave the others. */
        bool concerns_all = fault->code != MB_ERROR_FORGE;
        if (!first_fault)
            g_propagate_prefixed_error(&first_fault, g_steal_pointer(&fault), "cannot retarget #%" G_GINT64_FORMAT ": ",
                                       pull->number);
        if (concerns_all)
            break;
    }
    if (!first_fault)
        return pulls != NULL;
    g_propagate_error(error, g_steal_pointer(&first_fault));
    return false;
}
