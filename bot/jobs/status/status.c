/* Finds how the chain stands: its live branches, and what has not gone forward. */
#include "bot/jobs/status.h"

#include "bot/git/history.h"
#include "bot/jobs/change/flow.h"
#include "bot/jobs/survey.h"
#include "bot/jobs/survey/tree_version.h"
#include "rules/compat/rule.h"

enum {
    RELEASES_TRIED = 20 /* for a branch without a number: each may cost a walk back to it */
};

static void branch_free(void *data)
{
    MbLiveBranch *branch = data;
    g_free(branch->version);
    g_free(branch->release);
    g_ptr_array_unref(branch->rules);
    mb_lag_free(branch->lag);
    g_free(branch->doubt);
    g_free(branch);
}

void mb_overview_free(MbOverview *overview)
{
    if (!overview)
        return;
    g_ptr_array_unref(overview->live);
    g_ptr_array_unref(overview->closed);
    mb_chain_free(overview->chain);
    g_free(overview);
}

static int highest_first(const void *a, const void *b)
{
    return mb_number_compare((*(MbRelease *const *)b)->number, (*(MbRelease *const *)a)->number);
}

/* A line's release need not be on its branch: many projects tag the merge into a branch for releases. */
static bool find_release(MbRepo *repo, const GPtrArray *releases, MbLiveBranch *branch, GError **error)
{
    const MbLink *link = branch->link;
    bool is_line = mb_number_is_set(link->number);
    for (guint i = 0; i < releases->len && (is_line || i < RELEASES_TRIED); i++) {
        const MbRelease *release = releases->pdata[i];
        bool is_own = is_line && mb_number_covers(link->number, release->number);
        if (!is_line && !mb_history_contains(repo, link->tip, release->commit, &is_own, error))
            return false;
        if (!is_own)
            continue;
        g_autoptr(GPtrArray) since =
            mb_history_list(repo, (MbRange){ .tip = link->tip, .hidden = { release->commit } }, error);
        branch->release = g_strdup(release->tag);
        branch->commits_since_release = since ? since->len : 0;
        return since != NULL;
    }
    return true;
}

static bool observe_branch(MbInquiry *inquiry, const MbChain *chain, const GPtrArray *releases, MbLiveBranch *branch,
                           GError **error)
{
    const MbProject *project = inquiry->project;
    const MbLink *link = branch->link;
    const GPtrArray *rules = project->config->compat.rules;
    for (guint i = 0; i < rules->len; i++)
        if (mb_pin_rule_covers_branch(rules->pdata[i], link->name))
            g_ptr_array_add(branch->rules, rules->pdata[i]);
    branch->knows_ci = mb_inquiry_read_ci(inquiry, link->tip, &branch->ci);
    if (!mb_tree_version(project->repo, link->tip, &branch->version, error) ||
        !find_release(project->repo, releases, branch, error))
        return false;

    g_autoptr(GError) doubt = NULL;
    const MbLink *target = mb_flow_find_target(chain, project->config, link->name, &doubt);
    if (doubt)
        branch->doubt = g_strdup(doubt->message);
    return !target || (branch->lag = mb_lag_observe(inquiry, link, target, error));
}

MbOverview *mb_overview_observe(MbProject *project, GError **error)
{
    g_autoptr(GPtrArray) releases = mb_survey_releases(project->repo, error);
    MbChain *chain = releases ? mb_survey_chain(project->repo, project->config, project->default_branch, error) : NULL;
    if (!chain)
        return NULL;
    g_ptr_array_sort(releases, highest_first);
    g_autoptr(MbOverview) overview = g_new(MbOverview, 1);
    *overview = (MbOverview){ .chain = chain,
                              .live = g_ptr_array_new_with_free_func(branch_free),
                              .closed = g_ptr_array_new(),
                              .is_by_hand = mb_flow_is_by_hand(chain, project->config),
                              .is_in_step = true };
    g_auto(MbInquiry) inquiry = { .project = project };
    for (guint i = 0; i < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        if (link->state == MB_STATE_CLOSED) {
            g_ptr_array_add(overview->closed, link->name);
            continue;
        }
        MbLiveBranch *branch = g_new(MbLiveBranch, 1);
        *branch = (MbLiveBranch){ .link = link, .rules = g_ptr_array_new() };
        g_ptr_array_add(overview->live, branch);
        if (!observe_branch(&inquiry, chain, releases, branch, error))
            return NULL;
        overview->is_in_step &= !branch->doubt && (!branch->lag || branch->lag->state == MB_LAG_UP_TO_DATE);
    }
    return g_steal_pointer(&overview);
}
