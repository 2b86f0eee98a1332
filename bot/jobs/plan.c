/* Works out what one forward merge should be, from git alone. */
#include "bot/jobs/plan.h"

MbPlan *mb_plan_forward(MbRepo *repo, const MbConfig *config, MbTip target, MbTip source, GError **error)
{
    MbMerge *merge = mb_merge_commits(repo, target.tip, source.tip, error);
    MbResolution *resolution = merge ? mb_resolve(repo, config, merge, target, source, error) : NULL;
    if (!resolution)
        return NULL;
    MbPlan *plan = g_new(MbPlan, 1);
    *plan = (MbPlan){ resolution, resolution->certainty, g_ptr_array_new_with_free_func(g_free) };
    return plan;
}

void mb_plan_free(MbPlan *plan)
{
    if (!plan)
        return;
    mb_resolution_free(plan->resolution);
    g_ptr_array_unref(plan->notes);
    g_free(plan);
}
