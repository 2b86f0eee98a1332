/* Finds out by which way the target's rules let a change in. */
#include "bot/jobs/deliver/private.h"

#include "bot/git/history.h"
#include "rules/chain/messages.h"

enum {
    VOUCHING_HISTORY = 1000
};

bool mb_delivery_fail_impossible(const MbDelivery *d, const char *why, GError **error)
{
    return mb_fail(error, MB_ERROR_FORGE, "cannot merge into '%s': %s", d->proposal->target, why);
}

/* Once a source has been merged forward, what it was created with has been through review. */
static bool vouch_by_history(MbDelivery *d, MbProtection *source, GError **error)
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

bool mb_delivery_choose_way(MbDelivery *d, bool fresh, GError **error)
{
    MbForge *forge = d->project->forge;
    MbBypass bypass = d->proposal->has_people ? MB_BYPASS_NEVER : d->project->config->forward.bypass;
    g_auto(MbProtection) target = { 0 };
    g_auto(MbProtection) source = { 0 };
    if (forge && !mb_forge_read_protection(forge, d->proposal->target, fresh, &target, error))
        return false;
    if (d->change->is_merge && mb_protection_needs_source(&target, bypass) &&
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
        return mb_delivery_choose_way(d, true, error);
    return d->way != MB_WAY_NONE || mb_delivery_fail_impossible(d, d->way_reason, error);
}
