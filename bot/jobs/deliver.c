/* Turns "this change should reach that branch" into pushes and a pull request.
 *
 * 1. What lands is the tree that this run worked out. A head found on the remote is used only if it gives that tree.
 * 2. The target moves by compare-and-swap. The forge's merge call cannot guard it, so its outcome is checked.
 * 3. The merge call is made only when the forge says that the rules are met: for a bot that may bypass them, it would
 *    go through regardless.
 * 4. Where a push would not count as merging the pull request, the forge is asked to fast-forward to the same commit.
 * 5. A pull request that is on hold does not land.
 * 6. A merge that someone else's pull request carries gets no second one: it lands by a push, or is left to that.
 */
#include "bot/jobs/deliver.h"

#include "bot/git/history.h"
#include "bot/git/merge.h"
#include "bot/jobs/gate/hold.h"
#include "bot/jobs/inherited.h"
#include "rules/chain/messages.h"
#include "rules/resolve/release_only.h"
#include "rules/text.h"

enum {
    VOUCHING_HISTORY = 1000
};

typedef struct {
    MbProject *project;
    MbProposal *proposal;
    const MbChange *change;
    MbResult *result;
    MbWay way;
    char *way_reason;
    bool is_formality; /* the rules ask for a pull request, and nothing of it */
    bool bypasses;     /* the way leads past rules of the target's */
} Delivery;

static void delivery_clear(Delivery *d)
{
    g_free(d->way_reason);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivery, delivery_clear)

static bool start_over(Delivery *d, const char *branch)
{
    return mb_result_set(d->result, MB_STATUS_AGAIN, MB_NO_OID, "'%s' keeps moving", branch);
}

static bool wait_for(Delivery *d, const char *what)
{
    return mb_result_set(d->result, MB_STATUS_WAITING, d->proposal->head_tip, "waits for %s", what);
}

static bool fail_impossible(const Delivery *d, const char *why, GError **error)
{
    return mb_fail(error, MB_ERROR_FORGE, "cannot merge into '%s': %s", d->proposal->target, why);
}

/* Once a source has been merged forward, what it was created with has been through review. */
static bool vouch_by_history(Delivery *d, MbProtection *source, GError **error)
{
    const MbRange recent = { .tip = d->proposal->target_tip, .first_parent = true, .limit = VOUCHING_HISTORY };
    g_autoptr(GPtrArray) commits = mb_history_list(d->project->repo, recent, error);
    for (guint i = 0; commits && i < commits->len && source->anyone_may_create; i++) {
        const MbCommit *commit = commits->pdata[i];
        if (commit->parent_count < 2)
            continue;
        g_auto(MbMergeNames) names = mb_merge_names_read(commit->message);
        source->anyone_may_create = g_strcmp0(names.source, d->change->source) != 0;
    }
    return commits != NULL;
}

static bool choose_way(Delivery *d, bool fresh, GError **error)
{
    MbForge *forge = d->project->forge;
    MbBypass bypass = d->proposal->has_people ? MB_BYPASS_NEVER : d->project->config->forward.bypass;
    g_auto(MbProtection) target = { 0 };
    g_auto(MbProtection) source = { 0 };
    if (forge && !mb_forge_read_protection(forge, d->proposal->target, fresh, &target, error))
        return false;
    /* A change of the bot's own has been through no review, and its head may not exist yet. */
    if (mb_protection_needs_source(&target, bypass) && !g_str_equal(d->change->source, d->proposal->head) &&
        !mb_forge_read_protection(forge, d->change->source, true, &source, error))
        return false;
    if (source.anyone_may_create && source.rules && !vouch_by_history(d, &source, error))
        return false;
    g_clear_pointer(&d->way_reason, g_free);
    d->way = mb_protection_choose_way(&target, &source, bypass, &d->way_reason);
    d->bypasses = d->way == MB_WAY_PUSH && (target.rules & ~MB_RULE_NO_MERGE_METHOD);
    d->is_formality = target.rules == MB_RULE_PULL_REQUEST && target.approvals == 0;
    /* Old rules do no harm where the forge has the last word. A push might bypass a new one. */
    if (target.may_be_stale && (d->way == MB_WAY_NONE || d->way == MB_WAY_PUSH || d->way == MB_WAY_CHECKED_PUSH))
        return choose_way(d, true, error);
    return d->way != MB_WAY_NONE || fail_impossible(d, d->way_reason, error);
}

/* Checks never start on a head that says `[skip ci]`, so only a clean merge that lands at once may say it. */
static char *words_for(const Delivery *d, const char *text, MbStage stage)
{
    return stage == MB_STAGE_LANDING && !d->change->is_resolved ? g_strdup(text) : mb_text_without_skip_ci(text);
}

static bool gives_tree(MbRepo *repo, MbOid target, MbOid head, MbOid tree, bool *gives, GError **error)
{
    g_autoptr(MbMerge) merge = mb_merge_commits(repo, target, head, error);
    if (merge)
        *gives = mb_merge_is_clean(merge) && mb_oid_equal(merge->tree, tree);
    return merge != NULL;
}

/* A head that still serves is kept, since a new one would start its checks and reviews over. With @may_lag, it may
 * stand on an older tip of the target. */
static bool head_serves(Delivery *d, const char *message, bool may_lag, bool *serves, GError **error)
{
    MbRepo *repo = d->project->repo;
    MbOid target_tip = d->proposal->target_tip;
    *serves = false;
    if (!mb_oid_is_set(d->proposal->head_tip))
        return true;
    g_autoptr(MbCommit) head = mb_commit_read(repo, d->proposal->head_tip, error);
    if (!head)
        return false;
    if (d->change->is_merge ? head->parent_count != 2 || !mb_oid_equal(head->parents[1], d->change->source_tip)
                            : head->parent_count != 1)
        return true;
    if (mb_oid_equal(head->parents[0], target_tip)) {
        g_autofree char *sealed = mb_seal_message(message, d->change->tree);
        *serves = mb_oid_equal(head->tree, d->change->tree) && g_str_equal(head->message, sealed);
        return true;
    }
    g_autofree char *checkable = mb_text_without_skip_ci(head->message);
    bool lags = false;
    bool reaches_as_far = mb_release_only_is_marked(head->message) == mb_release_only_is_marked(message);
    if (may_lag && reaches_as_far && g_str_equal(checkable, head->message) &&
        !mb_history_contains(repo, target_tip, head->parents[0], &lags, error))
        return false;
    return !lags || gives_tree(repo, target_tip, head->id, d->change->tree, serves, error);
}

static bool write_commit(Delivery *d, MbOid merged, const char *message, MbOid *commit, GError **error)
{
    g_autofree char *sealed = mb_seal_message(message, d->change->tree);
    const MbOid parents[] = { d->proposal->target_tip, merged };
    return mb_project_commit(d->project, d->change->tree, parents, sealed, commit, error);
}

static bool choose_head(Delivery *d, MbStage stage, bool may_lag, MbOid *head, GError **error)
{
    *head = d->proposal->head_tip;
    if (d->proposal->has_people)
        return true;
    if (stage == MB_STAGE_CONFLICT) {
        *head = d->change->source_tip;
        return true;
    }
    g_autofree char *message = words_for(d, d->change->message, stage);
    bool serves = false;
    return head_serves(d, message, may_lag, &serves, error) &&
           (serves || write_commit(d, d->change->is_merge ? d->change->source_tip : MB_NO_OID, message, head, error));
}

/* Puts the head and the pull request in place. Stores false in *published if the head moved under us. */
static bool publish(Delivery *d, MbStage stage, bool may_lag, bool *published, GError **error)
{
    MbOid head;
    if (!choose_head(d, stage, may_lag, &head, error) || !mb_proposal_move_head(d->proposal, head, published, error))
        return false;
    if (!*published)
        return start_over(d, d->proposal->head);
    g_autofree char *title = words_for(d, d->change->title, stage);
    const MbWords words = { title, d->change->body };
    return mb_proposal_publish(d->proposal, words, stage, d->change->source_tip, error);
}

static bool report_landed(Delivery *d, MbOid commit, GError **error)
{
    mb_result_set(d->result, d->change->is_resolved ? MB_STATUS_RESOLVED : MB_STATUS_MERGED, commit, "%s",
                  d->change->reason);
    return mb_proposal_finish(d->proposal, commit, error);
}

/* Stores true in *refused, and sets no result, where a pull request may still get through. */
static bool push_target(Delivery *d, MbOid commit, bool *refused, GError **error)
{
    const MbProposal *proposal = d->proposal;
    g_auto(MbPush) push = { 0 };
    if (!mb_project_push(d->project, proposal->target, proposal->target_tip, commit, &push, error))
        return false;
    *refused = push.outcome == MB_PUSH_REFUSED;
    if (!*refused)
        return push.outcome == MB_PUSH_DONE ? report_landed(d, commit, error) : start_over(d, proposal->target);

    const char *advice = mb_protection_advise(push.reason);
    if (advice || !d->project->forge)
        return fail_impossible(d, advice ? advice : push.reason, error);
    return true;
}

/* Has the forge move the target to the head. Stores true in *refused, and sets no result, if it will not. */
static bool fast_forward(Delivery *d, bool *refused, GError **error)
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
        return start_over(d, proposal->target);
    return mb_remote_fetch(d->project->remote, error) && report_landed(d, move.to, error);
}

static bool read_landing(const Delivery *d, MbLanding *landing, GError **error)
{
    *landing = (MbLanding){ .notices_pushes = true };
    return d->project->dry_run || mb_forge_read_landing(d->project->forge, landing, error);
}

/* As push_target, for the pull request's head. */
static bool land_head(Delivery *d, MbLanding landing, bool *refused, GError **error)
{
    *refused = true;
    if (landing.can_fast_forward && !landing.can_mark_merged && !fast_forward(d, refused, error))
        return false;
    return !*refused || push_target(d, d->proposal->head_tip, refused, error);
}

/* The forge merged into whatever the target's tip was by then. That is fine if it is the merge that we would make. */
static bool check_outcome(Delivery *d, MbOid commit, GError **error)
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
    else if (as_planned && !gives_tree(repo, made->parents[0], proposal->head_tip, made->tree, &as_planned, error))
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

static bool ask_forge(Delivery *d, GError **error)
{
    MbForge *forge = d->project->forge;
    const MbProposal *proposal = d->proposal;
    g_autofree char *message = words_for(d, d->change->message, MB_STAGE_WAITING);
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
        return start_over(d, proposal->head);
    case MB_ANSWER_IMPOSSIBLE:
        break;
    }
    return fail_impossible(d, answer.reason, error);
}

/* Lands a pull request that is ready on a commit that this run has seen. Stores true in *refused where it takes a
 * merge commit of the forge's own. */
static bool land_verified(Delivery *d, bool *refused, GError **error)
{
    const MbProposal *proposal = d->proposal;
    bool may_push = d->way == MB_WAY_CHECKED_PUSH || (d->way == MB_WAY_PUSH && proposal->has_people);
    MbLanding landing;
    g_autoptr(MbCommit) head = mb_commit_read(d->project->repo, proposal->head_tip, error);
    if (!head || !read_landing(d, &landing, error))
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
    g_autofree char *message = words_for(d, d->change->message, MB_STAGE_WAITING);
    return write_commit(d, head->id, message, &commit, error) && push_target(d, commit, refused, error);
}

static bool land_ready(Delivery *d, GError **error)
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
    return write_commit(d, d->proposal->head_tip, d->change->message, &commit, error) &&
           report_landed(d, commit, error);
}

static bool land_unless_held(Delivery *d, const MbPull *pull, GError **error)
{
    bool is_held = false;
    if (!mb_hold_read(d->project, pull, &is_held, error))
        return false;
    if (!is_held)
        return land_ready(d, error);
    return (d->way != MB_WAY_QUEUE || d->project->dry_run || mb_forge_dequeue_pull(d->project->forge, pull, error)) &&
           wait_for(d, "its hold to be lifted");
}

static bool land_when_allowed(Delivery *d, bool may_lag, GError **error)
{
    MbProposal *proposal = d->proposal;
    bool published = false;
    if (!publish(d, MB_STAGE_WAITING, may_lag, &published, error))
        return false;
    if (!published)
        return true;
    if (!proposal->pull) /* in a dry run */
        return d->is_formality ? land_ready(d, error) : wait_for(d, d->way_reason);

    g_autoptr(MbPull) pull = mb_forge_get_pull(d->project->forge, proposal->pull->number, true, error);
    if (!pull)
        return false;
    if (pull->state != MB_PULL_OPEN && !d->project->dry_run)
        return start_over(d, proposal->head);
    switch (mb_oid_equal(pull->head_commit, proposal->head_tip) ? pull->readiness : MB_READINESS_UNKNOWN) {
    case MB_READINESS_READY:
        return land_unless_held(d, pull, error);
    case MB_READINESS_BEHIND:
    case MB_READINESS_CONFLICT:
        if (may_lag && !proposal->has_people)
            return land_when_allowed(d, false, error);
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

static bool land_now(Delivery *d, bool *refused, GError **error)
{
    MbProposal *proposal = d->proposal;
    /* A pull request that is waiting keeps its words, or a push that is refused each time would restart its checks. */
    MbStage stage = proposal->marker.stage == MB_STAGE_WAITING ? MB_STAGE_WAITING : MB_STAGE_LANDING;
    MbOid commit;
    *refused = false;
    if (!d->project->forge || (d->project->config->forward.via == MB_VIA_PUSH && !proposal->pull))
        return choose_head(d, stage, false, &commit, error) && push_target(d, commit, refused, error);

    bool published = false;
    MbLanding landing;
    return publish(d, stage, false, &published, error) &&
           (!published || (read_landing(d, &landing, error) && land_head(d, landing, refused, error)));
}

static bool hand_over(Delivery *d, const char *reason, GError **error)
{
    bool is_conflict = d->change->certainty == MB_UNSETTLED;
    bool published = true;
    if ((d->project->forge || !is_conflict) &&
        !publish(d, is_conflict && !d->proposal->hold ? MB_STAGE_CONFLICT : MB_STAGE_PROPOSED, true, &published, error))
        return false;
    if (!published)
        return true;
    if (is_conflict)
        return mb_result_set(d->result, MB_STATUS_CONFLICT, MB_NO_OID, "%s", reason);
    return mb_result_set(d->result, MB_STATUS_PROPOSED, d->proposal->head_tip, "%s%s and merge '%s'", reason,
                         g_str_has_suffix(reason, ".") ? " Review" : "; review", d->proposal->head);
}

static bool respect_closing(Delivery *d)
{
    const MbPull *pull = d->proposal->declined;
    bool is_conflict = d->change->certainty == MB_UNSETTLED;
    return mb_result_set(
        d->result, is_conflict ? MB_STATUS_CONFLICT : MB_STATUS_PROPOSED, is_conflict ? MB_NO_OID : pull->head_commit,
        "a person closed the pull request; reopen it, or a new one opens when '%s' moves", d->change->source);
}

static bool find_inherited(Delivery *d, bool trusts_memory, GError **error)
{
    const MbChange *change = d->change;
    return !change->is_merge ||
           mb_inherited_find(d->proposal, change->source, change->source_tip, trusts_memory, error);
}

static bool has_repair(const Delivery *d)
{
    const MbPull *pull = d->proposal->inherited;
    return pull->is_from_fork || !g_str_equal(pull->head, d->change->source);
}

static bool leave_to_inherited(Delivery *d)
{
    const MbPull *pull = d->proposal->inherited;
    /* A plain merge of the source would bring what the bot leaves out or corrects. */
    g_autofree char *advice =
        d->change->is_resolved && !has_repair(d)
            ? g_strdup(", but is not the merge that mergebot would make;")
            : g_strdup_printf("; finish it, never merging '%s' into '%s', or", d->proposal->target, d->change->source);
    bool is_conflict = d->change->certainty == MB_UNSETTLED;
    return mb_result_set(d->result, is_conflict ? MB_STATUS_CONFLICT : MB_STATUS_PROPOSED,
                         is_conflict ? MB_NO_OID : pull->head_commit,
                         "#%" G_GINT64_FORMAT " is open for this already%s close it and mergebot takes over (%s)",
                         pull->number, advice, d->change->reason);
}

/* Stores true in *refused, and sets no result, where it is for people to finish. The bot's resolution does not
 * overtake a person's. */
static bool land_past_inherited(Delivery *d, bool *refused, GError **error)
{
    const MbPull *pull = d->proposal->inherited;
    bool is_repair = has_repair(d);
    *refused = d->change->certainty != MB_CERTAIN || pull->is_draft || (is_repair && d->change->is_resolved);
    if (*refused)
        return true;
    bool is_held = false;
    if (!choose_way(d, false, error) || !mb_hold_read(d->project, pull, &is_held, error))
        return false;
    *refused = is_held || d->way != MB_WAY_PUSH;
    if (*refused)
        return true;
    MbOid commit;
    MbLanding landing;
    bool marked = false;
    if (!read_landing(d, &landing, error) || !choose_head(d, MB_STAGE_LANDING, false, &commit, error) ||
        !push_target(d, commit, refused, error))
        return false;
    return is_repair || !landing.can_mark_merged || !mb_status_has_landed(d->result->status) ||
           mb_forge_mark_merged(d->project->forge, pull, commit, &marked, error);
}

static bool deliver(Delivery *d, GError **error)
{
    const MbProposal *proposal = d->proposal;
    if (proposal->declined)
        return respect_closing(d);
    /* A clean merge saves the call: if it lands at once, it leaves nothing open twice. */
    if (!find_inherited(d, d->change->certainty == MB_CERTAIN && !d->change->is_resolved, error))
        return false;
    if (proposal->inherited) {
        bool refused = false;
        return land_past_inherited(d, &refused, error) && (!refused || leave_to_inherited(d));
    }
    if (d->change->certainty != MB_CERTAIN)
        return hand_over(d, d->change->reason, error);
    if (proposal->hold)
        return hand_over(d, proposal->hold, error);

    if (!choose_way(d, false, error))
        return false;
    bool is_draft = proposal->pull && proposal->pull->is_draft;
    bool lands_now = d->way == MB_WAY_PUSH && !proposal->has_people && !is_draft;
    bool is_held = false;
    if (lands_now && proposal->pull && !mb_hold_read(d->project, proposal->pull, &is_held, error))
        return false;
    if (lands_now && !is_held) {
        bool refused = false;
        if (!land_now(d, &refused, error))
            return false;
        if (!refused)
            return true;
        if (!choose_way(d, true, error))
            return false;
    }
    if (!mb_proposal_ask(d->proposal, d->change->source_tip, error) || !find_inherited(d, false, error))
        return false;
    if (proposal->declined)
        return respect_closing(d);
    if (proposal->inherited)
        return leave_to_inherited(d);
    return d->way == MB_WAY_PERSON ? hand_over(d, d->way_reason, error) : land_when_allowed(d, true, error);
}

bool mb_deliver(MbProposal *proposal, const MbChange *change, MbResult *result, GError **error)
{
    g_auto(Delivery) delivery = {
        .project = proposal->project, .proposal = proposal, .change = change, .result = result
    };
    bool ok = deliver(&delivery, error);
    const MbPull *pull = proposal->pull       ? proposal->pull
                         : proposal->declined ? proposal->declined
                                              : proposal->inherited;
    if (pull) {
        g_free(result->pull_url);
        result->pull_number = pull->number;
        result->pull_url = g_strdup(pull->url);
    }
    return ok;
}
