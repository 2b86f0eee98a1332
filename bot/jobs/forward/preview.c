/* Tells a pull request how it will go down the chain, by making each of the merges in a scratch directory. */
#include "bot/jobs/forward/preview.h"

#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/heads.h"
#include "bot/jobs/plan.h"
#include "rules/chain/route.h"
#include "rules/text.h"

#define CONTEXT "mergebot/forward"

typedef struct {
    MbProject *project;
    GHashTable *paths; /* that the pull request changes */
    MbTip source;      /* as it would be by now */
    bool needs_rules;  /* some conflict on the way is settled */
    bool clashes;
    char *verdict; /* set where the way ends early */
} Walk;

static void walk_clear(Walk *walk)
{
    g_hash_table_unref(walk->paths);
    g_free(walk->verdict);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static bool advance(Walk *walk, MbOid tree, MbTip target, MbOid merged, GError **error)
{
    const MbOid parents[] = { target.tip, merged };
    walk->source.name = target.name;
    return mb_commit_write_throwaway(walk->project->repo, tree, parents, &walk->source.tip, error);
}

static bool merge_into_base(Walk *walk, const MbPull *pull, GError **error)
{
    MbRepo *repo = walk->project->repo;
    MbTip base = { .name = pull->base };
    if (!mb_repo_branch_tip(repo, base.name, &base.tip, error))
        return false;
    g_autoptr(MbMerge) merge = mb_merge_commits(repo, base.tip, pull->head_commit, error);
    if (!merge)
        return false;
    if (!mb_merge_is_clean(merge)) {
        walk->verdict = g_strdup_printf("Cannot tell yet: it does not merge cleanly into %s itself", base.name);
        return true;
    }
    g_autoptr(GPtrArray) files = mb_tree_diff(repo, base.tip, merge->tree, error);
    for (guint i = 0; files && i < files->len; i++)
        g_hash_table_add(walk->paths, g_strdup(((const MbFile *)files->pdata[i])->path));
    return files && advance(walk, merge->tree, base, pull->head_commit, error);
}

static bool is_stuck_already(Walk *walk, MbTip target, bool *is_stuck, GError **error)
{
    MbRepo *repo = walk->project->repo;
    MbTip source = { .name = walk->source.name };
    bool has_arrived = false;
    if (!mb_repo_branch_tip(repo, source.name, &source.tip, error) ||
        !mb_history_contains(repo, target.tip, source.tip, &has_arrived, error))
        return false;
    g_autoptr(MbPlan) plan =
        has_arrived ? NULL : mb_plan_forward(repo, walk->project->config, target, source, NULL, error);
    *is_stuck = plan && plan->certainty != MB_CERTAIN;
    return plan || has_arrived;
}

/* A clash in files that the pull request leaves alone, on a hop that is stuck without it too, is not its doing. */
static bool explain(Walk *walk, const MbPlan *plan, MbTip target, GError **error)
{
    bool is_stuck = false;
    if (!is_stuck_already(walk, target, &is_stuck, error))
        return false;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(0, NULL, true);
    for (guint i = 0; i < plan->resolution->hunks->len; i++) {
        const MbHunk *hunk = plan->resolution->hunks->pdata[i];
        if (hunk->certainty != MB_CERTAIN && (!is_stuck || g_hash_table_contains(walk->paths, hunk->path)) &&
            !g_ptr_array_find_with_equal_func(paths, hunk->path, g_str_equal, NULL))
            g_ptr_array_add(paths, hunk->path);
    }
    g_autofree char *list = paths->len > 0 ? g_strjoinv(", ", (char **)paths->pdata) : NULL;
    walk->clashes = list || !is_stuck;
    if (!walk->clashes)
        walk->verdict =
            g_strdup_printf("Will wait at %s behind an earlier conflict, which it does not add to", target.name);
    else
        walk->verdict =
            g_strdup_printf("Will %s %s%s%s", plan->certainty == MB_LIKELY ? "need a review in" : "conflict in",
                            target.name, list ? ": " : "", list ? list : "");
    return true;
}

static bool take_hop(Walk *walk, const MbHop *hop, GError **error)
{
    MbRepo *repo = walk->project->repo;
    MbTip target = { .name = hop->target };
    if (!mb_repo_branch_tip(repo, target.name, &target.tip, error))
        return false;
    g_autoptr(MbPlan) plan = mb_plan_forward(repo, walk->project->config, target, walk->source, NULL, error);
    if (!plan)
        return false;
    if (plan->certainty != MB_CERTAIN)
        return explain(walk, plan, target, error);
    walk->needs_rules |= plan->resolution->hunks->len > 0;
    return advance(walk, plan->resolution->tree, target, walk->source.tip, error);
}

static bool follow(Walk *walk, const MbPull *pull, const MbRoute *route, GError **error)
{
    g_autoptr(GError) fault = NULL;
    merge_into_base(walk, pull, &fault);
    for (guint i = 0; !fault && !walk->verdict && i < route->hops->len; i++)
        take_hop(walk, route->hops->pdata[i], &fault);
    if (fault && fault->code != MB_ERROR_CONFIG) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    if (fault)
        walk->verdict = g_strdup_printf("Cannot tell: %s", fault->message);
    else if (!walk->verdict)
        walk->verdict = g_strdup_printf("Will forward %s %s",
                                        walk->needs_rules ? "with its conflicts settled, up to" : "cleanly, up to",
                                        walk->source.name);
    return true;
}

bool mb_preview(MbProject *project, const MbChain *chain, const MbPull *pull, char **verdict, GError **error)
{
    int link = mb_chain_find(chain, pull->base);
    g_autoptr(MbRoute) route = link < 0 ? NULL : mb_route_through(chain, pull->base, NULL);
    *verdict = NULL;
    if (pull->state != MB_PULL_OPEN)
        return true;
    /* Where the status can fail it may be required, and then its absence would block. */
    if (!route || route->hops->len == 0 || ((const MbLink *)chain->links->pdata[link])->state == MB_STATE_CLOSED ||
        g_str_has_prefix(pull->head, MB_FORWARD_PREFIX))
        return project->config->forward.preview != MB_PREVIEW_FAIL ||
               mb_forge_set_status(project->forge, pull->head_commit, CONTEXT, MB_MARK_SUCCESS, "Nothing to foresee",
                                   error);

    g_auto(Walk) walk = { .project = project, .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    if (!mb_project_fetch_pull(project, pull, error) || !mb_repo_use_scratch(project->repo, error) ||
        !follow(&walk, pull, route, error))
        return false;
    bool fails = walk.clashes && project->config->forward.preview == MB_PREVIEW_FAIL;
    g_autofree char *line = mb_text_line(walk.verdict);
    if (!mb_forge_set_status(project->forge, pull->head_commit, CONTEXT, fails ? MB_MARK_FAILURE : MB_MARK_SUCCESS,
                             line, error))
        return false;
    *verdict = g_steal_pointer(&line);
    return true;
}
