/* Moves the target to a change, by a push or through the forge.
 *
 * 1. The target moves by compare-and-swap. The forge's merge call cannot guard it, so its outcome is checked.
 * 2. The merge call is made only when the forge says that the rules are met: for a bot that may bypass them, it would
 *    go through regardless.
 * 3. Where a push would not count as merging the pull request, the forge is asked to fast-forward to the same commit.
 */
#include "bot/jobs/deliver/private.h"

#include "bot/git/history.h"
#include "bot/jobs/gate/hold.h"

static bool wait_for(MbDelivery *d, const char *what)
{
    return mb_result_set(d->result, MB_STATUS_WAITING, d->proposal->head_tip, "waits for %s", what);
}

static bool report_landed(MbDelivery *d, MbOid commit, GError **error)
{
    mb_result_set(d->result, d->change->is_resolved ? MB_STATUS_RESOLVED : MB_STATUS_MERGED, commit, "%s",
                  d->change->reason);
    return mb_proposal_finish(d->proposal, commit, error);
}

bool mb_delivery_push_target(MbDelivery *d, MbOid commit, bool *refused, GError **error)
{
    const MbProposal *proposal = d->proposal;
    g_auto(MbPush) push = { 0 };
    if (!mb_project_push(d->project, proposal->target, proposal->target_tip, commit, &push, error))
        return false;
    *refused = push.outcome == MB_PUSH_REFUSED;
    if (!*refused)
        return push.outcome == MB_PUSH_DONE ? report_landed(d, commit, error)
                                            : mb_delivery_start_over(d, proposal->target);

    const char *advice = mb_protection_advise(push.reason);
    if (advice || !d->project->forge)
        return mb_delivery_fail_impossible(d, advice ? advice : push.reason, error);
    return true;
}

/* Has the forge move the target to the head. Stores true in *refused, and sets no result, if it will not. */
static bool fast_forward(MbDelivery *d, bool *refused, GError **error)
{
    const MbProposal *proposal = d->proposal;
    const MbFastForward move = { proposal->target_tip, proposal->head_tip, d->bypasses };
    g_auto(MbAnswer) answer = { 0 };
    if (!mb_forge_fast_forward_pull(d->project->forge, proposal->pull, move, &answer, error))
        return false;
    *refused = answer.kind == MB_ANSWER_NOT_YET || answer.kind == MB_ANSWER_IMPOSSIBLE;
    if (*refused)
        return true;
    if (answer.kind == MB_ANSWER_MOVED || !mb_oid_equal(answer.commit, move.to))
        return mb_delivery_start_over(d, proposal->target);
    return mb_remote_fetch(d->project->remote, error) && report_landed(d, move.to, error);
}

bool mb_delivery_read_landing(const MbDelivery *d, MbLanding *landing, GError **error)
{
    *landing = (MbLanding){ .notices_pushes = true };
    return d->project->dry_run || mb_forge_read_landing(d->project->forge, landing, error);
}

/* As mb_delivery_push_target, for the pull request's head. */
static bool land_head(MbDelivery *d, MbLanding landing, bool *refused, GError **error)
{
    *refused = true;
    if (landing.can_fast_forward && !landing.can_mark_merged && !fast_forward(d, refused, error))
        return false;
    return !*refused || mb_delivery_push_target(d, d->proposal->head_tip, refused, error);
}

/* The forge merged into whatever the target's tip was by then. That is fine if it is the merge that we would make. */
static bool check_outcome(MbDelivery *d, MbOid commit, GError **error)
{
    MbRepo *repo = d->project->repo;
    const MbProposal *proposal = d->proposal;
    if (!mb_remote_fetch(d->project->remote, error))
        return false;
    g_autoptr(MbCommit) made = mb_commit_read(repo, commit, error);
    if (!made)
        return false;

    bool as_planned = made->parent_count == 2 && mb_oid_equal(made->parents[1], proposal->head_tip);
    if (as_planned && mb_oid_equal(made->parents[0], proposal->target_tip))
        as_planned = mb_oid_equal(made->tree, d->change->tree);
    else if (as_planned &&
             !mb_delivery_gives_tree(repo, made->parents[0], proposal->head_tip, made->tree, &as_planned, error))
        return false;
    if (as_planned)
        return report_landed(d, commit, error);

    g_autofree char *warning = g_strdup_printf(
        "The forge merged this as %s, which is not the merge that mergebot had verified. Review that commit.",
        commit.hex);
    g_free(d->proposal->comment);
    d->proposal->comment = g_strconcat("**WARNING** - ", warning, NULL);
    return mb_proposal_finish(d->proposal, commit, error) && mb_fail(error, MB_ERROR_FORGE, "%s", warning);
}

static bool ask_forge(MbDelivery *d, GError **error)
{
    MbForge *forge = d->project->forge;
    const MbProposal *proposal = d->proposal;
    g_autofree char *message = mb_delivery_words(d, d->change->message, MB_STAGE_WAITING);
    g_auto(GStrv) lines = g_strsplit(message, "\n", 2);
    const MbWords words = { lines[0], g_strstrip(lines[1]) };

    g_auto(MbAnswer) answer = { 0 };
    if (d->way == MB_WAY_QUEUE ? !mb_forge_enqueue_pull(forge, proposal->pull, proposal->head_tip, &answer, error)
                               : !mb_forge_merge_pull(forge, proposal->pull, proposal->head_tip, words, &answer, error))
        return false;
    switch (answer.kind) {
    case MB_ANSWER_DONE:
        return d->way == MB_WAY_QUEUE ? wait_for(d, "the merge queue") : check_outcome(d, answer.commit, error);
    case MB_ANSWER_NOT_YET: {
        g_autofree char *what = g_strdup_printf("%s; the forge says: %s", d->way_reason, answer.reason);
        return wait_for(d, what);
    }
    case MB_ANSWER_MOVED:
        return mb_delivery_start_over(d, proposal->head);
    case MB_ANSWER_IMPOSSIBLE:
        break;
    }
    return mb_delivery_fail_impossible(d, answer.reason, error);
}

/* Lands a pull request that is ready on a commit that this run has seen. Stores true in *refused where it takes a
 * merge commit of the forge's own. */
static bool land_verified(MbDelivery *d, bool *refused, GError **error)
{
    const MbProposal *proposal = d->proposal;
    bool may_push = d->way == MB_WAY_CHECKED_PUSH || (d->way == MB_WAY_PUSH && proposal->has_people);
    MbLanding landing;
    g_autoptr(MbCommit) head = mb_commit_read(d->project->repo, proposal->head_tip, error);
    if (!head || !mb_delivery_read_landing(d, &landing, error))
        return false;
    *refused = true;
    /* Any other head would take the place of the target's own line of first parents. */
    if (head->parent_count == 2 && mb_oid_equal(head->parents[0], proposal->target_tip)) {
        if (may_push)
            return land_head(d, landing, refused, error);
        return !landing.can_fast_forward || fast_forward(d, refused, error);
    }
    if (!may_push || d->way != MB_WAY_PUSH)
        return true;
    if (!landing.notices_pushes && !landing.can_mark_merged && landing.can_merge)
        return true;
    MbOid commit;
    g_autofree char *message = mb_delivery_words(d, d->change->message, MB_STAGE_WAITING);
    return mb_delivery_write_commit(d, head->id, message, &commit, error) &&
           mb_delivery_push_target(d, commit, refused, error);
}

static bool land_ready(MbDelivery *d, GError **error)
{
    bool refused = true;
    if (!land_verified(d, &refused, error))
        return false;
    if (!refused)
        return true;
    if (!d->project->dry_run)
        return ask_forge(d, error);
    if (d->way == MB_WAY_QUEUE)
        return wait_for(d, "the merge queue");
    MbOid commit;
    return mb_delivery_write_commit(d, d->proposal->head_tip, d->change->message, &commit, error) &&
           report_landed(d, commit, error);
}

static bool land_unless_held(MbDelivery *d, const MbPull *pull, GError **error)
{
    bool is_held = false;
    if (!mb_hold_read(d->project, pull, &is_held, error))
        return false;
    if (!is_held)
        return land_ready(d, error);
    return (d->way != MB_WAY_QUEUE || d->project->dry_run || mb_forge_dequeue_pull(d->project->forge, pull, error)) &&
           wait_for(d, "its hold to be lifted");
}

bool mb_delivery_land_when_allowed(MbDelivery *d, bool may_lag, GError **error)
{
    MbProposal *proposal = d->proposal;
    bool published = false;
    if (!mb_delivery_publish(d, MB_STAGE_WAITING, may_lag, &published, error))
        return false;
    if (!published)
        return true;
    if (!proposal->pull) /* in a dry run */
        return d->is_formality ? land_ready(d, error) : wait_for(d, d->way_reason);

    g_autoptr(MbPull) pull = mb_forge_get_pull(d->project->forge, proposal->pull->number, true, error);
    if (!pull)
        return false;
    if (pull->state != MB_PULL_OPEN && !d->project->dry_run)
        return mb_delivery_start_over(d, proposal->head);
    switch (mb_oid_equal(pull->head_commit, proposal->head_tip) ? pull->readiness : MB_READINESS_UNKNOWN) {
    case MB_READINESS_READY:
        return land_unless_held(d, pull, error);
    case MB_READINESS_BEHIND:
    case MB_READINESS_CONFLICT:
        if (may_lag && !proposal->has_people)
            return mb_delivery_land_when_allowed(d, false, error);
        return wait_for(d, "its branch to be brought up to date with the target");
    case MB_READINESS_DRAFT:
        return wait_for(d, "the draft to be marked ready");
    case MB_READINESS_BLOCKED:
        /* A queue never takes what its rules forbid, and the forge may call a pull request blocked by the queue itself.
         */
        if (d->way == MB_WAY_QUEUE)
            return land_unless_held(d, pull, error);
        break;
    case MB_READINESS_UNKNOWN:
        break;
    }
    return wait_for(d, d->way_reason);
}

bool mb_delivery_land_now(MbDelivery *d, bool *refused, GError **error)
{
    MbProposal *proposal = d->proposal;
    /* A pull request that is waiting keeps its words, or a push that is refused each time would restart its checks. */
    MbStage stage = proposal->marker.stage == MB_STAGE_WAITING ? MB_STAGE_WAITING : MB_STAGE_LANDING;
    MbOid commit;
    *refused = false;
    if (!d->project->forge || (d->project->config->forward.via == MB_VIA_PUSH && !proposal->pull))
        return mb_delivery_choose_head(d, stage, false, &commit, error) &&
               mb_delivery_push_target(d, commit, refused, error);

    bool published = false;
    MbLanding landing;
    return mb_delivery_publish(d, stage, false, &published, error) &&
           (!published || (mb_delivery_read_landing(d, &landing, error) && land_head(d, landing, refused, error)));
}
