/* Takes a change out of the live branches that hold it, oldest first. */
#include "bot/jobs/forward.h"
#include "bot/jobs/retry.h"
#include "bot/jobs/revert/private.h"
#include "bot/sys/log.h"

static void revert_clear(MbRevert *revert)
{
    mb_past_change_free(revert->change);
    mb_chain_free(revert->chain);
    g_free(revert->name);
    g_free(revert->release);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbRevert, revert_clear)

static bool look_again(const MbRevert *revert, MbRevertBranch *branch, GError **error)
{
    MbProject *project = revert->project;
    if (!mb_project_read_tip(project, branch->name, &branch->tip, error))
        return false;
    MbTrace *trace = mb_change_trace(project->repo, revert->change, branch->tip, error);
    if (!trace)
        return false;
    mb_trace_free(branch->trace);
    branch->trace = trace;
    return true;
}

static MbResult *revert_on(const MbRevert *revert, MbRevertBranch *branch)
{
    for (MbRetry retry = { .project = revert->project };;) {
        g_autoptr(MbResult) result = mb_result_new(revert->name, branch->name);
        if (retry.tries == 0 || look_again(revert, branch, &retry.error))
            mb_revert_offer(revert, branch, result, &retry.error);
        if (mb_retry_again(&retry, result))
            continue;
        if (revert->project->dry_run)
            result->commit = MB_NO_OID;
        return g_steal_pointer(&result);
    }
}

/* A forward brings all else that is new as well, so it is made only where forwards are the custom. */
static bool may_forward(const MbRevert *revert)
{
    const MbProject *project = revert->project;
    return revert->options.may_land && !project->dry_run && mb_chain_invites(revert->chain, project->config);
}

static MbHop hop_between(const MbRevertBranch *source, const MbRevertBranch *target)
{
    return (MbHop){ source->name, target->name, target->is_frozen ? MB_STATE_FROZEN : MB_STATE_OPEN };
}

static MbResult *follow_feeder(const MbRevert *revert, const MbRevertBranch *branch)
{
    const MbResult *before = branch->feeder->result;
    const MbHop hop = hop_between(branch->feeder, branch);
    bool is_out = mb_status_has_landed(before->status) || before->status == MB_STATUS_UP_TO_DATE;
    if (is_out && may_forward(revert))
        return mb_forward_hop(revert->project, &hop);
    MbResult *result = mb_result_new(branch->feeder->name, branch->name);
    mb_result_set(result, MB_STATUS_WAITING, is_out ? MB_NO_OID : before->commit,
                  "gets the revert with the next forward merge of '%s'%s", branch->feeder->name,
                  is_out ? "" : ", once it is there");
    return result;
}

/* The change may be out of a branch by the forward of a run that ended too soon. Takes over the branch's @result, and
 * returns it or else the result of finishing that forward. */
static MbResult *finish_forwards(const MbRevert *revert, const GPtrArray *branches, guint index, MbResult *result)
{
    for (guint older = 0; older < index && result->status == MB_STATUS_UP_TO_DATE && may_forward(revert); older++) {
        const MbHop hop = hop_between(branches->pdata[older], branches->pdata[index]);
        g_autoptr(GError) error = NULL;
        bool is_found = false;
        if (!mb_forward_is_unfinished(revert->project, &hop, &is_found, &error)) {
            mb_result_set_failure(result, error);
        } else if (is_found) {
            mb_result_free(result);
            result = mb_forward_hop(revert->project, &hop);
        }
    }
    return result;
}

static bool find_release(MbRevert *revert, const GPtrArray *branches, GError **error)
{
    bool is_held = false;
    for (guint i = 0; i < branches->len; i++)
        is_held |= ((const MbRevertBranch *)branches->pdata[i])->trace->presence == MB_PRESENCE_HELD;
    if (!mb_change_find_release(revert->project->repo, revert->change, &revert->release, error))
        return false;
    if (is_held && revert->release)
        mb_log(MB_LOG_WARNING, "%s has been released, in %s: its users may depend on it", revert->name,
               revert->release);
    return true;
}

static GPtrArray *observe(MbRevert *revert, GError **error)
{
    MbProject *project = revert->project;
    const MbPastChange *change = revert->change = mb_change_find(project, revert->options.change, error);
    if (!change)
        return NULL;
    if (change->last->parent_count == 0) {
        mb_fail(error, MB_ERROR_CONFIG, "%.12s is the first commit of its history; name a later one",
                change->last->id.hex);
        return NULL;
    }
    revert->name = change->number && !change->is_part ? g_strdup_printf("#%" G_GINT64_FORMAT, change->number)
                                                      : g_strdup_printf("%.12s", change->last->id.hex);
    revert->chain = mb_survey_chain(project->repo, project->config, project->default_branch, error);
    if (!revert->chain || !mb_revert_refuse_forward(revert, error))
        return NULL;
    g_autoptr(GPtrArray) branches = mb_revert_list_branches(revert, error);
    return branches && find_release(revert, branches, error) ? g_steal_pointer(&branches) : NULL;
}

GPtrArray *mb_revert(MbProject *project, MbRevertOptions options, GError **error)
{
    if (!options.reason || !options.reason[strspn(options.reason, " \t\r\n")]) {
        mb_fail(error, MB_ERROR_CONFIG, "a revert needs a reason: say what the change breaks");
        return NULL;
    }
    g_auto(MbRevert) revert = { .project = project, .options = options };
    g_autoptr(GPtrArray) branches = observe(&revert, error);
    if (!branches)
        return NULL;

    GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)mb_result_free);
    for (guint i = 0; i < branches->len; i++) {
        MbRevertBranch *branch = branches->pdata[i];
        MbResult *result = branch->feeder ? follow_feeder(&revert, branch)
                                          : finish_forwards(&revert, branches, i, revert_on(&revert, branch));
        branch->result = result;
        g_ptr_array_add(results, result);
        if (options.on_result)
            options.on_result(result, options.data);
    }
    return results;
}
