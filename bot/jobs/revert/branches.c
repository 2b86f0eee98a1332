/* Finds the branches that hold a change, and which of them a forward merge will relieve of it. */
#include "bot/git/history.h"
#include "bot/jobs/change/flow.h"
#include "bot/jobs/plan/labelled.h"
#include "bot/jobs/revert/private.h"
#include "bot/sys/log.h"
#include "rules/resolve/release_only.h"

static void branch_free(MbRevertBranch *branch)
{
    g_free(branch->name);
    mb_trace_free(branch->trace);
    g_free(branch);
}

/* Takes over @trace, and adds the branch unless the change never came to it. */
static void add_traced(const MbRevert *revert, MbTip traced, MbTrace *trace, GPtrArray *branches)
{
    if (trace->presence == MB_PRESENCE_NEVER) {
        mb_trace_free(trace);
        return;
    }
    MbBranchState state = GPOINTER_TO_INT(g_hash_table_lookup(revert->project->config->branches.states, traced.name));
    MbRevertBranch *branch = g_new(MbRevertBranch, 1);
    *branch = (MbRevertBranch){
        .name = g_strdup(traced.name), .tip = traced.tip, .is_frozen = state == MB_STATE_FROZEN, .trace = trace
    };
    g_ptr_array_add(branches, branch);
}

static bool add_branch(const MbRevert *revert, const char *name, GPtrArray *branches, GError **error)
{
    MbProject *project = revert->project;
    MbOid tip;
    if (!mb_repo_branch_tip(project->repo, name, &tip, error))
        return false;
    if (!mb_oid_is_set(tip))
        return !revert->options.branch ||
               mb_fail(error, MB_ERROR_CONFIG, "branch '%s' does not exist; check its name", name);
    MbTrace *trace = mb_change_trace(project->repo, revert->change, tip, error);
    if (trace)
        add_traced(revert, (MbTip){ name, tip }, trace, branches);
    return trace != NULL;
}

/* Where the way is in doubt nothing is forwarded, and each branch needs a revert of its own. */
static bool flows_into(const MbRevert *revert, const char *source, const char *target)
{
    const MbLink *next = mb_flow_find_target(revert->chain, revert->project->config, source, NULL);
    return next && g_str_equal(next->name, target);
}

/* Stores whether the revert that @source has already is still to come to @target. */
static bool is_on_its_way(MbProject *project, const MbRevertBranch *source, const MbRevertBranch *target, bool *is,
                          GError **error)
{
    MbOid undoer = source->trace->undoer;
    bool has_arrived = true;
    *is = false;
    if (mb_oid_is_set(undoer) && !mb_history_contains(project->repo, target->tip, undoer, &has_arrived, error))
        return false;
    if (has_arrived)
        return true;
    g_autoptr(MbCommit) commit = mb_commit_read(project->repo, undoer, error);
    const MbTip into = { target->name, target->tip };
    g_autoptr(GHashTable) staying =
        commit ? mb_labelled_find(project, into, (MbTip){ source->name, source->tip }, error) : NULL;
    *is = staying && !mb_release_only_is_marked(commit->message) && !g_hash_table_contains(staying, undoer.hex);
    return staying != NULL;
}

static bool have_same_carriers(const MbTrace *a, const MbTrace *b)
{
    bool are_same = a->carriers->len == b->carriers->len;
    for (guint i = 0; are_same && i < a->carriers->len; i++)
        are_same = mb_oid_equal(g_array_index(a->carriers, MbOid, i), g_array_index(b->carriers, MbOid, i));
    return are_same;
}

/* A merge undoes only what its two sides had in common: a change and its revert that come together leave the target's
 * own cherry-pick in place. */
static bool feeds(const MbRevert *revert, MbTracer *tracer, const MbRevertBranch *source, const MbRevertBranch *target,
                  bool *does, GError **error)
{
    MbRepo *repo = revert->project->repo;
    *does = flows_into(revert, source->name, target->name);
    if (*does && source->trace->presence == MB_PRESENCE_GONE &&
        !is_on_its_way(revert->project, source, target, does, error))
        return false;
    if (!*does)
        return true;
    g_autoptr(GArray) bases = mb_history_merge_bases(repo, source->tip, target->tip, error);
    *does = false;
    for (guint i = 0; bases && i < bases->len && !*does; i++) {
        g_autoptr(MbTrace) shared = mb_tracer_trace(tracer, g_array_index(bases, MbOid, i), MB_CARE_FULL, error);
        if (!shared)
            return false;
        *does =
            shared->presence == MB_PRESENCE_HELD && (!shared->is_in_doubt || have_same_carriers(shared, target->trace));
    }
    return bases != NULL;
}

static bool find_feeders(const MbRevert *revert, MbTracer *tracer, GPtrArray *branches, GError **error)
{
    for (guint i = 0; i < branches->len; i++) {
        MbRevertBranch *branch = branches->pdata[i];
        for (guint older = 0; older < i && branch->trace->presence == MB_PRESENCE_HELD && !branch->feeder; older++) {
            bool is_fed = false;
            if (!feeds(revert, tracer, branches->pdata[older], branch, &is_fed, error))
                return false;
            branch->feeder = is_fed ? branches->pdata[older] : NULL;
        }
    }
    return true;
}

/* Names the newest closed branch that has the change: there may be dozens. */
static bool mention_closed(const MbRevert *revert, GError **error)
{
    for (guint left = revert->chain->links->len; left > 0; left--) {
        const MbLink *link = revert->chain->links->pdata[left - 1];
        bool has_it = false;
        if (link->state == MB_STATE_CLOSED && link->time + MB_DAY >= revert->change->last->committer.time &&
            !mb_history_contains(revert->project->repo, link->tip, revert->change->last->id, &has_it, error))
            return false;
        if (has_it) {
            mb_log(MB_LOG_INFO, "%s is closed and is left as it is; --branch reaches it.", link->name);
            break;
        }
    }
    return true;
}

static bool add_live_branches(const MbRevert *revert, GPtrArray *branches, GError **error)
{
    const MbChain *chain = revert->chain;
    g_autoptr(GArray) tips = g_array_new(false, false, sizeof(MbOid));
    for (guint i = 0; i < chain->links->len; i++)
        if (((const MbLink *)chain->links->pdata[i])->state != MB_STATE_CLOSED)
            g_array_append_val(tips, ((const MbLink *)chain->links->pdata[i])->tip);
    g_autoptr(MbTracer) tracer = mb_tracer_new(revert->project->repo, revert->change, tips, error);
    if (!tracer)
        return false;
    for (guint i = 0; i < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        if (link->state == MB_STATE_CLOSED)
            continue;
        MbTrace *trace = mb_tracer_trace(tracer, link->tip, MB_CARE_FULL, error);
        if (!trace)
            return false;
        add_traced(revert, (MbTip){ link->name, link->tip }, trace, branches);
    }
    /* A change that is outside the chain is reverted where it was merged. */
    const char *home = revert->change->pull ? revert->change->pull->base : revert->project->default_branch;
    if (branches->len == 0 && home && mb_chain_find(chain, home) < 0 && !add_branch(revert, home, branches, error))
        return false;
    return mention_closed(revert, error) && find_feeders(revert, tracer, branches, error);
}

GPtrArray *mb_revert_list_branches(const MbRevert *revert, GError **error)
{
    const char *only = revert->options.branch;
    g_autoptr(GPtrArray) branches = g_ptr_array_new_with_free_func((GDestroyNotify)branch_free);
    if (only ? !add_branch(revert, only, branches, error) : !add_live_branches(revert, branches, error))
        return NULL;
    if (branches->len > 0)
        return g_steal_pointer(&branches);
    if (only)
        mb_fail(error, MB_ERROR_CONFIG, "'%s' has never held %s; name another branch, or none", only, revert->name);
    else
        mb_fail(error, MB_ERROR_CONFIG, "no live branch holds %s; to revert it on another, name that with --branch",
                revert->name);
    return NULL;
}
