/* Works out what one forward merge should be, from git alone. */
#include "bot/jobs/plan.h"

#include "bot/git/tree.h"
#include "bot/jobs/plan/squashed.h"

static char *describe_squash(const MbSquash *squash, MbCertainty certainty, bool changes_nothing)
{
    return g_strdup_printf("The source up to %.12s %s %.12s, %s, without its history. %s", squash->carried.hex,
                           certainty == MB_CERTAIN ? "arrived with" : "seems to have arrived with", squash->carrier.hex,
                           squash->is_copy ? "rebased or cherry-picked" : "squashed",
                           changes_nothing ? "This merge repairs the history and changes nothing."
                                           : "This merge repairs the history and brings only what came later.");
}

/* Weighs @merge, which takes @squash into account, against git's merge of @source. */
static bool note_squash(const MbForwardFacts *facts, const MbSquash *squash, const MbMerge *merge, MbOid source,
                        MbPlan *plan, GError **error)
{
    g_autoptr(MbMerge) plain = mb_merge_commits(facts->repo, facts->target.tip, source, error);
    if (!plain)
        return false;
    bool is_clean = mb_merge_is_clean(merge);
    g_autoptr(GPtrArray) changed = NULL;
    if (is_clean && !(changed = mb_tree_diff(facts->repo, facts->target.tip, merge->tree, error)))
        return false;
    bool changes_nothing = is_clean && changed->len == 0;

    MbCertainty certainty = squash->certainty;
    if (is_clean && mb_merge_is_clean(plain) && mb_oid_equal(plain->tree, merge->tree)) {
        if (squash->is_copy) /* git's own merge, as after any cherry-pick */
            return true;
        certainty = MB_CERTAIN;
    } else if (squash->is_copy && mb_merge_is_clean(plain)) {
        /* Git would bring back what the target has undone. If that was a cherry-pick, it may be wanted now. */
        certainty = MB_LIKELY;
    }
    if (!mb_merge_is_clean(plain) && facts->config->forward.resolve == MB_RESOLVE_PROPOSE)
        certainty = MAX(certainty, MB_LIKELY);
    plan->certainty = MAX(plan->certainty, certainty);
    g_ptr_array_add(plan->notes, describe_squash(squash, certainty, changes_nothing));
    return true;
}

MbPlan *mb_plan_forward(MbRepo *repo, const MbConfig *config, MbTip target, MbTip source, GHashTable *labelled,
                        GError **error)
{
    const MbForwardFacts facts = { repo, config, target, source, labelled };
    MbSquash squash = { .target = target.tip };
    if (config->forward.resolve != MB_RESOLVE_OFF && !mb_squash_find(&facts, &squash, error))
        return NULL;
    MbForwardFacts repaired = facts;
    repaired.target.tip = squash.target;
    g_autoptr(MbTrimmed) trimmed = mb_release_only_trim(&repaired, error);
    if (!trimmed)
        return NULL;
    source.tip = trimmed->commit;

    g_autoptr(MbPlan) plan = g_new(MbPlan, 1);
    *plan = (MbPlan){ .certainty = trimmed->certainty,
                      .notes = g_ptr_array_new_with_free_func(g_free),
                      .requests = g_ptr_array_ref(trimmed->requests) };
    g_autoptr(MbMerge) merge = mb_merge_commits(repo, squash.target, source.tip, error);
    if (!merge || (mb_oid_is_set(squash.carried) && !note_squash(&facts, &squash, merge, source.tip, plan, error)))
        return NULL;
    if (!merge->doubt)
        merge->doubt = g_strdup(trimmed->doubt);
    plan->resolution = mb_resolve(repo, config, g_steal_pointer(&merge), repaired.target, source, error);
    if (!plan->resolution)
        return NULL;
    plan->certainty = MAX(plan->certainty, plan->resolution->certainty);
    const GPtrArray *notes = plan->certainty == MB_UNSETTLED ? trimmed->requests : trimmed->notes;
    for (guint i = 0; i < notes->len; i++)
        g_ptr_array_add(plan->notes, g_strdup(notes->pdata[i]));
    return g_steal_pointer(&plan);
}

void mb_plan_free(MbPlan *plan)
{
    if (!plan)
        return;
    mb_resolution_free(plan->resolution);
    g_ptr_array_unref(plan->notes);
    g_ptr_array_unref(plan->requests);
    g_free(plan);
}
