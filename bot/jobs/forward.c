/* Merges a branch down the chain, hop by hop. */
#include "bot/jobs/forward.h"

#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/conflict_report.h"
#include "bot/jobs/deliver.h"
#include "bot/jobs/swallow.h"
#include "bot/sys/log.h"
#include "rules/template.h"
#include "rules/text.h"

enum {
    ATTEMPT_LIMIT = 8,
    COMMITS_COUNTED = 1000,
    MARKER_SEARCH_LIMIT = 16 * 1024 * 1024,
};

/* One attempt at one hop. */
typedef struct {
    MbProject *project;
    const MbHop *hop;
    MbTip source;
    MbTip target;
    MbProposal *proposal;
    MbResult *result;
} Forward;

static void forward_clear(Forward *f)
{
    mb_proposal_free(f->proposal);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Forward, forward_clear)

static char *fill(const Forward *f, const char *template)
{
    g_autofree char *source = mb_text_name(f->source.name);
    g_autofree char *target = mb_text_name(f->target.name);
    const char *const values[] = { "source",          source,          "target",          target, "source_commit",
                                   f->source.tip.hex, "target_commit", f->target.tip.hex, NULL };
    return mb_template_fill(template, values);
}

/* Fills in the words of @change and delivers it. @details, if any, follow the pull request's usual body. */
static bool deliver(Forward *f, MbChange change, const char *details, GError **error)
{
    const MbConfig *config = f->project->config;
    g_autofree char *title = fill(f, config->forward.title);
    g_autofree char *opening = fill(f, config->forward.body);
    g_autofree char *body = g_strjoin("\n\n", opening, details, NULL);
    g_autofree char *subject = fill(f, config->forward.message);
    g_autofree char *message =
        g_strdup_printf("%s\n\nMergebot-Forward: %s into %s\n", g_strstrip(subject), f->source.name, f->target.name);
    change.source = f->source.name;
    change.source_tip = f->source.tip;
    change.title = g_strstrip(title);
    change.body = body;
    change.message = message;
    return mb_deliver(f->proposal, &change, f->result, error);
}

static bool deliver_conflict(Forward *f, const MbMerge *merge, MbTip ours, MbTip theirs, GError **error)
{
    MbResult *result = f->result;
    result->commands = mb_conflict_commands(f->proposal, ours.name, theirs.name);
    for (guint i = 0; i < merge->clashes->len; i++)
        g_ptr_array_add(result->conflicts, g_strdup(((MbClash *)merge->clashes->pdata[i])->path));

    g_autofree char *report = NULL;
    if (f->project->forge &&
        !(report = mb_conflict_report(f->project->repo, merge, ours, theirs, result->commands, error)))
        return false;
    g_autofree char *reason = mb_conflict_summary(merge);
    return deliver(f, (MbChange){ .certainty = MB_UNSETTLED, .reason = reason }, report, error);
}

static bool deliver_clean(Forward *f, MbOid tree, GError **error)
{
    if (f->hop->state == MB_STATE_FROZEN) {
        g_autofree char *reason = g_strdup_printf("'%s' is frozen", f->target.name);
        return deliver(f, (MbChange){ .certainty = MB_LIKELY, .tree = tree, .reason = reason },
                       "The target is frozen, so a person decides. Use a merge commit: never squash or rebase.", error);
    }
    const MbRange news = { .tip = f->source.tip, .hidden = { f->target.tip }, .limit = COMMITS_COUNTED };
    g_autoptr(GPtrArray) commits = mb_history_list(f->project->repo, news, error);
    if (!commits)
        return false;
    g_autofree char *reason = g_strdup_printf(
        "%u%s commit%s, %s", commits->len, commits->len == COMMITS_COUNTED ? " or more" : "",
        commits->len == 1 ? "" : "s", f->proposal->has_people ? "with people's changes" : "no conflict");
    return deliver(f, (MbChange){ .certainty = MB_CERTAIN, .tree = tree, .reason = reason }, NULL, error);
}

static size_t count_markers(MbRepo *repo, MbOid treeish, const char *path)
{
    MbEntry entry;
    if (!mb_tree_find(repo, treeish, path, &entry, NULL) || !mb_entry_is_file(entry))
        return 0;
    g_autoptr(GBytes) text = mb_blob_read(repo, entry.id, MARKER_SEARCH_LIMIT, NULL);
    return text ? mb_text_count_conflict_markers(text) : 0;
}

/* Stores the first path at which people committed a conflict unresolved, or NULL. */
static bool find_leftover(Forward *f, MbOid tree, char **path, GError **error)
{
    MbRepo *repo = f->project->repo;
    g_autoptr(GPtrArray) files = mb_tree_diff(repo, f->target.tip, tree, error);
    for (guint i = 0; files && i < files->len && !*path; i++) {
        const char *changed = ((MbFile *)files->pdata[i])->path;
        size_t markers = count_markers(repo, tree, changed);
        if (markers > 0 &&
            markers > count_markers(repo, f->target.tip, changed) + count_markers(repo, f->source.tip, changed))
            *path = g_strdup(changed);
    }
    return files != NULL;
}

/* People have added commits to the head: the source's news go on top of those, and the head is what gets merged. */
static bool follow_people(Forward *f, GError **error)
{
    MbRepo *repo = f->project->repo;
    MbTip head = { f->proposal->head, f->proposal->head_tip };
    if (!f->proposal->hold &&
        !mb_swallow_check_head(f->project, head.tip, f->source, f->target, &f->proposal->hold, error))
        return false;
    bool has_source = false;
    if (!mb_history_contains(repo, head.tip, f->source.tip, &has_source, error))
        return false;
    if (!has_source && !f->proposal->declined) {
        g_autoptr(MbMerge) update = mb_merge_commits(repo, head.tip, f->source.tip, error);
        if (!update || !mb_merge_is_clean(update))
            return update && deliver_conflict(f, update, head, f->source, error);
        g_autofree char *message = g_strdup_printf("Add the news of %s to its forward merge\n", f->source.name);
        const MbOid parents[] = { head.tip, f->source.tip };
        bool moved = false;
        if (!mb_project_commit(f->project, update->tree, parents, message, &head.tip, error) ||
            !mb_proposal_move_head(f->proposal, head.tip, &moved, error))
            return false;
        if (!moved)
            return mb_result_set(f->result, MB_STATUS_AGAIN, MB_NO_OID, "'%s' keeps moving", head.name);
    }

    g_autoptr(MbMerge) merge = mb_merge_commits(repo, f->target.tip, head.tip, error);
    if (!merge || !mb_merge_is_clean(merge))
        return merge && deliver_conflict(f, merge, head, f->target, error);
    g_autofree char *leftover = NULL;
    if (!find_leftover(f, merge->tree, &leftover, error))
        return false;
    if (!leftover)
        return deliver_clean(f, merge->tree, error);
    merge->doubt = g_strdup_printf("The repair left conflict markers in %s; push a commit without them.", leftover);
    return deliver_conflict(f, merge, head, f->target, error);
}

static bool read_tip(MbRepo *repo, MbTip *side, GError **error)
{
    if (!mb_oid_is_set(side->tip) && !mb_repo_branch_tip(repo, side->name, &side->tip, error))
        return false;
    return mb_oid_is_set(side->tip) || mb_fail(error, MB_ERROR_GIT, "branch '%s' has just been deleted", side->name);
}

static bool observe_proposal(Forward *f, bool expects_none, GError **error)
{
    g_autofree char *head = g_strdup_printf(MB_BOT_BRANCH_PREFIX "forward/%s-to-%s", f->source.name, f->target.name);
    g_autofree char *comment = fill(f, f->project->config->forward.comment);
    const MbProposalQuery query = { head, f->target.name, f->target.tip, f->source.tip, comment, expects_none };
    f->proposal = mb_proposal_observe(f->project, query, error);
    return f->proposal != NULL;
}

static bool attempt(Forward *f, bool allow_newer, GError **error)
{
    MbRepo *repo = f->project->repo;
    bool pushes = f->project->config->forward.via == MB_VIA_PUSH;
    bool has_arrived = false;
    if (!read_tip(repo, &f->source, error) || !read_tip(repo, &f->target, error) ||
        !mb_history_contains(repo, f->target.tip, f->source.tip, &has_arrived, error))
        return false;
    if (has_arrived) {
        g_autofree char *note = fill(f, "Closed: {source} has reached {target} by another route.");
        return observe_proposal(f, pushes, error) && mb_proposal_withdraw(f->proposal, note, error) &&
               mb_result_set(f->result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "nothing to merge");
    }
    g_autofree char *swallowed = NULL;
    if (!allow_newer && !mb_swallow_check_source(f->project, f->source, f->target, &swallowed, error))
        return false;
    if (swallowed)
        return mb_result_set(f->result, MB_STATUS_CONFLICT, MB_NO_OID, "%s To forward it anyway, pass --allow-newer.",
                             swallowed);

    g_autoptr(MbMerge) merge = mb_merge_commits(repo, f->target.tip, f->source.tip, error);
    if (!merge || !observe_proposal(f, pushes && mb_merge_is_clean(merge) && f->hop->state != MB_STATE_FROZEN, error))
        return false;
    if (f->proposal->has_people)
        return follow_people(f, error);
    return mb_merge_is_clean(merge) ? deliver_clean(f, merge->tree, error)
                                    : deliver_conflict(f, merge, f->target, f->source, error);
}

/* @planned_tip stands in for the source's tip in a dry run, in which the hop before has moved no branch. */
static MbResult *take_hop(MbProject *project, const MbHop *hop, MbOid planned_tip, bool allow_newer)
{
    for (int attempts = 1;; attempts++) {
        g_autoptr(MbResult) result = mb_result_new(hop->source, hop->target);
        g_auto(Forward) forward = { .project = project,
                                    .hop = hop,
                                    .source = { hop->source, planned_tip },
                                    .target = { .name = hop->target },
                                    .result = result };
        g_autoptr(GError) error = NULL;
        if (attempt(&forward, allow_newer, &error) && result->status == MB_STATUS_AGAIN) {
            mb_log(MB_LOG_DEBUG, "%s: looking again", result->reason);
            if (attempts == ATTEMPT_LIMIT)
                mb_fail(&error, MB_ERROR_GIT, "%s; gave up after %d tries, so run again", result->reason, attempts);
            else if (mb_remote_fetch(project->remote, &error))
                continue;
        }
        if (error) {
            mb_result_set(result, MB_STATUS_FAILED, MB_NO_OID, "%s%s",
                          result->status == MB_STATUS_MERGED ? "the merge has landed; run again to finish, since " : "",
                          error->message);
            result->fault = (MbErrorCode)error->code;
            mb_remote_note_failure(project->remote, error);
        }
        return g_steal_pointer(&result);
    }
}

GPtrArray *mb_forward(MbProject *project, const MbRoute *route, MbForwardOptions options)
{
    GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)mb_result_free);
    MbOid planned_tip = { 0 };
    for (guint i = 0; i < route->hops->len; i++) {
        MbResult *result = take_hop(project, route->hops->pdata[i], planned_tip, options.allow_newer);
        if (project->dry_run) {
            planned_tip = result->commit;
            result->commit = MB_NO_OID;
        }
        g_ptr_array_add(results, result);
        if (options.on_result)
            options.on_result(result, options.data);
        if (result->status != MB_STATUS_MERGED && result->status != MB_STATUS_UP_TO_DATE)
            break;
    }
    return results;
}
