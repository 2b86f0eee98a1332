/* Turns "this change should reach that branch" into pushes and a pull request: decides whether it lands now, waits, or
 * goes to a person.
 *
 * 1. A pull request that is on hold does not land.
 * 2. A merge that someone else's pull request carries gets no second one: it lands by a push, or is left to that.
 */
#include "bot/jobs/deliver/private.h"

#include "bot/jobs/deliver/inherited.h"
#include "bot/jobs/gate/hold.h"

static void delivery_clear(MbDelivery *d)
{
    g_free(d->way_reason);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbDelivery, delivery_clear)

static bool hand_over(MbDelivery *d, const char *reason, GError **error)
{
    bool is_conflict = d->change->certainty == MB_UNSETTLED;
    bool published = true;
    if ((d->project->forge || !is_conflict) &&
        !mb_delivery_publish(d, is_conflict && !d->proposal->hold ? MB_STAGE_CONFLICT : MB_STAGE_PROPOSED, true,
                             &published, error))
        return false;
    if (!published)
        return true;
    if (is_conflict)
        return mb_result_set(d->result, MB_STATUS_CONFLICT, MB_NO_OID, "%s", reason);
    return mb_result_set(d->result, MB_STATUS_PROPOSED, d->proposal->head_tip, "%s%s and merge '%s'", reason,
                         g_str_has_suffix(reason, ".") ? " Review" : "; review", d->proposal->head);
}

static bool respect_closing(MbDelivery *d)
{
    const MbPull *pull = d->proposal->declined;
    bool is_conflict = d->change->certainty == MB_UNSETTLED;
    return mb_result_set(
        d->result, is_conflict ? MB_STATUS_CONFLICT : MB_STATUS_PROPOSED, is_conflict ? MB_NO_OID : pull->head_commit,
        "a person closed the pull request; reopen it, or a new one opens when '%s' moves", d->change->source);
}

static bool find_inherited(MbDelivery *d, bool trusts_memory, GError **error)
{
    const MbChange *change = d->change;
    return !change->is_merge ||
           mb_inherited_find(d->proposal, change->source, change->source_tip, trusts_memory, error);
}

static bool has_repair(const MbDelivery *d)
{
    const MbPull *pull = d->proposal->inherited;
    return pull->is_from_fork || !g_str_equal(pull->head, d->change->source);
}

static bool leave_to_inherited(MbDelivery *d)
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
static bool land_past_inherited(MbDelivery *d, bool *refused, GError **error)
{
    const MbPull *pull = d->proposal->inherited;
    bool is_repair = has_repair(d);
    *refused = d->change->certainty != MB_CERTAIN || pull->is_draft || (is_repair && d->change->is_resolved);
    if (*refused)
        return true;
    bool is_held = false;
    if (!mb_delivery_choose_way(d, false, error) || !mb_hold_read(d->project, pull, &is_held, error))
        return false;
    *refused = is_held || d->way != MB_WAY_PUSH;
    if (*refused)
        return true;
    MbOid commit;
    MbLanding landing;
    bool marked = false;
    if (!mb_delivery_read_landing(d, &landing, error) ||
        !mb_delivery_choose_head(d, MB_STAGE_LANDING, false, &commit, error) ||
        !mb_delivery_push_target(d, commit, refused, error))
        return false;
    return is_repair || !landing.can_mark_merged || !mb_status_has_landed(d->result->status) ||
           mb_forge_mark_merged(d->project->forge, pull, commit, &marked, error);
}

static bool deliver(MbDelivery *d, GError **error)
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

    if (!mb_delivery_choose_way(d, false, error))
        return false;
    bool is_draft = proposal->pull && proposal->pull->is_draft;
    bool lands_now = d->way == MB_WAY_PUSH && !proposal->has_people && !is_draft;
    bool is_held = false;
    if (lands_now && proposal->pull && !mb_hold_read(d->project, proposal->pull, &is_held, error))
        return false;
    if (lands_now && !is_held) {
        bool refused = false;
        if (!mb_delivery_land_now(d, &refused, error))
            return false;
        if (!refused)
            return true;
        if (!mb_delivery_choose_way(d, true, error))
            return false;
    }
    if (!mb_proposal_ask(d->proposal, d->change->source_tip, error) || !find_inherited(d, false, error))
        return false;
    if (proposal->declined)
        return respect_closing(d);
    if (proposal->inherited)
        return leave_to_inherited(d);
    return d->way == MB_WAY_PERSON ? hand_over(d, d->way_reason, error) : mb_delivery_land_when_allowed(d, true, error);
}

bool mb_deliver(MbProposal *proposal, const MbChange *change, MbResult *result, GError **error)
{
    g_auto(MbDelivery) delivery = {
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
