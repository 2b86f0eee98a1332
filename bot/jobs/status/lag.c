/* How far a branch is ahead of the one that it flows into, and what keeps it so. */
#include "bot/jobs/status/lag.h"

#include "bot/git/history.h"
#include "bot/jobs/forward/leftover.h"
#include "bot/jobs/plan.h"
#include "bot/jobs/plan/labelled.h"
#include "bot/jobs/survey/swallow.h"
#include "rules/marker.h"

void mb_lag_free(MbLag *lag)
{
    if (!lag)
        return;
    g_free(lag->source);
    g_free(lag->target);
    g_free(lag->pull_url);
    g_free(lag->reason);
    g_ptr_array_unref(lag->conflicts);
    g_free(lag);
}

static bool conclude(MbLag *lag, MbLagState state, const char *reason)
{
    lag->state = state;
    lag->reason = g_strdup(reason);
    return true;
}

/* A topic's commits may be far older than their merge, so the time is that of the first parents. */
static bool count_commits(MbRepo *repo, MbOid source, MbOid target, MbLag *lag, GError **error)
{
    const MbRange news = { .tip = source, .hidden = { target }, .parents_first = true };
    g_autoptr(GPtrArray) commits = mb_history_list(repo, news, error);
    if (!commits)
        return false;
    lag->commits = commits->len;
    MbOid next = source;
    for (guint left = commits->len; left > 0; left--) {
        const MbCommit *commit = commits->pdata[left - 1];
        if (!mb_oid_equal(commit->id, next))
            continue;
        lag->since = commit->committer.time;
        next = commit->parent_count > 0 ? commit->parents[0] : MB_NO_OID;
    }
    return true;
}

static void list_conflicts(const MbResolution *resolution, GPtrArray *paths)
{
    for (guint i = 0; i < resolution->merge->clashes->len; i++) {
        const MbClash *clash = resolution->merge->clashes->pdata[i];
        bool is_settled = false;
        for (guint k = 0; k < resolution->settled->len && !is_settled; k++)
            is_settled = g_str_equal(((const MbFile *)resolution->settled->pdata[k])->path, clash->path);
        if (!is_settled)
            g_ptr_array_add(paths, g_strdup(clash->path));
    }
}

/* Works out what `forward` would make of it. */
static bool foresee(MbInquiry *inquiry, MbTip source, const MbLink *link, MbLag *lag, GError **error)
{
    MbProject *project = inquiry->project;
    const MbTip target = { link->name, link->tip };
    g_autofree char *swallowed = NULL;
    if (!mb_swallow_check_source(project, source, target, &swallowed, error))
        return false;
    if (swallowed)
        return conclude(lag, MB_LAG_CONFLICT, swallowed);

    g_autoptr(GError) fault = NULL;
    g_autoptr(GHashTable) labelled = NULL;
    if (mb_inquiry_can_ask(inquiry) && !(labelled = mb_labelled_find(project, target, source, &fault))) {
        mb_inquiry_give_up(inquiry, fault);
        g_clear_error(&fault);
    }
    g_autoptr(MbPlan) plan = mb_plan_forward(project->repo, project->config, target, source, labelled, &fault);
    if (!plan && fault->code == MB_ERROR_CONFIG) /* unrelated histories, say: the other branches still count */
        return conclude(lag, MB_LAG_CONFLICT, fault->message);
    if (!plan) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    const MbMerge *merge = plan->resolution->merge;
    if (plan->certainty == MB_UNSETTLED) {
        list_conflicts(plan->resolution, lag->conflicts);
        return conclude(lag, MB_LAG_CONFLICT, merge->doubt ? merge->doubt : "the merge clashes");
    }
    if (plan->certainty != MB_CERTAIN || link->state == MB_STATE_FROZEN)
        return conclude(lag, MB_LAG_BEHIND, "a forward would be proposed for review");
    return conclude(lag, MB_LAG_BEHIND,
                    merge->clashes->len > 0 ? "a forward would settle its conflicts" : "it would merge cleanly");
}

/* The branches still clash once a person has repaired the pull request: it is its head that gets merged, with the
 * source's news on top. */
static bool weigh_repair(const MbProject *project, MbTip source, MbTip target, MbOid head, MbLag *lag, GError **error)
{
    MbRepo *repo = project->repo;
    bool is_untouched = false;
    bool has_source = false;
    if (!mb_oid_is_set(mb_commit_find(repo, head.hex))) /* pushed since the fetch */
        return true;
    if (!mb_history_contains(repo, source.tip, head, &is_untouched, error) ||
        !mb_history_contains(repo, head, source.tip, &has_source, error))
        return false;
    if (is_untouched)
        return true;
    g_autoptr(MbMerge) merge = mb_merge_commits(repo, target.tip, head, NULL);
    if (!merge || !mb_merge_is_clean(merge))
        return true;
    g_autofree char *leftover = NULL;
    if (!mb_leftover_find(repo, merge->tree, target.tip, source.tip, &leftover, error))
        return false;
    if (leftover)
        return true;
    g_autoptr(MbPlan) news =
        has_source ? NULL : mb_plan_forward(repo, project->config, (MbTip){ target.name, head }, source, NULL, NULL);
    if (!has_source && (!news || news->certainty != MB_CERTAIN))
        return true;
    g_ptr_array_set_size(lag->conflicts, 0);
    g_free(lag->reason);
    return conclude(lag, MB_LAG_WAITING, "its conflicts have been repaired on the pull request");
}

static bool explain(MbInquiry *inquiry, const MbLink *source, const MbLink *target, MbLag *lag, GError **error)
{
    const MbPull *pull = mb_inquiry_find_forward(inquiry, source->name, target->name);
    MbStage stage = MB_STAGE_UNMARKED;
    if (pull) {
        lag->pull_number = pull->number;
        lag->pull_url = g_strdup(pull->url);
        stage = mb_marker_read(pull->body).stage;
    }
    if (stage == MB_STAGE_PROPOSED)
        return conclude(lag, MB_LAG_PROPOSED, "a person has to review and merge it");
    if (stage == MB_STAGE_WAITING || stage == MB_STAGE_LANDING)
        return conclude(lag, MB_LAG_WAITING, "it lands when checks, reviews or a queue allow");
    const MbTip from = { source->name, source->tip };
    if (!foresee(inquiry, from, target, lag, error))
        return false;
    if (pull && lag->conflicts->len > 0)
        return weigh_repair(inquiry->project, from, (MbTip){ target->name, target->tip }, pull->head_commit, lag,
                            error);
    if (pull && lag->state == MB_LAG_BEHIND)
        lag->state = MB_LAG_WAITING;
    return true;
}

MbLag *mb_lag_observe(MbInquiry *inquiry, const MbLink *source, const MbLink *target, GError **error)
{
    g_autoptr(MbLag) lag = g_new(MbLag, 1);
    *lag = (MbLag){ .source = g_strdup(source->name),
                    .target = g_strdup(target->name),
                    .conflicts = g_ptr_array_new_with_free_func(g_free) };
    if (!count_commits(inquiry->project->repo, source->tip, target->tip, lag, error) ||
        (lag->commits > 0 && !explain(inquiry, source, target, lag, error)))
        return NULL;
    return g_steal_pointer(&lag);
}
