/* Goes on from a head to which people have added commits: the source's news go on top of those, and the head is what
 * gets merged. */
#include "bot/jobs/forward/attempt.h"

#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/swallow.h"
#include "rules/resolve/report.h"
#include "rules/text.h"

enum {
    MARKER_SEARCH_LIMIT = 16 * 1024 * 1024
};

static size_t count_markers(MbRepo *repo, MbOid treeish, const char *path)
{
    MbEntry entry;
    if (!mb_tree_find(repo, treeish, path, &entry, NULL) || !mb_entry_is_file(entry))
        return 0;
    g_autoptr(GBytes) text = mb_blob_read(repo, entry.id, MARKER_SEARCH_LIMIT, NULL);
    return text ? mb_text_count_conflict_markers(text) : 0;
}

/* Stores the first path at which people committed a conflict unresolved, or NULL. */
static bool find_leftover(MbAttempt *attempt, MbOid tree, char **path, GError **error)
{
    MbRepo *repo = attempt->project->repo;
    g_autoptr(GPtrArray) files = mb_tree_diff(repo, attempt->target.tip, tree, error);
    for (guint i = 0; files && i < files->len && !*path; i++) {
        const char *changed = ((MbFile *)files->pdata[i])->path;
        size_t markers = count_markers(repo, tree, changed);
        if (markers > 0 && markers > count_markers(repo, attempt->target.tip, changed) +
                                         count_markers(repo, attempt->source.tip, changed))
            *path = g_strdup(changed);
    }
    return files != NULL;
}

bool mb_attempt_follow_people(MbAttempt *attempt, GError **error)
{
    MbRepo *repo = attempt->project->repo;
    MbTip head = { attempt->proposal->head, attempt->proposal->head_tip };
    if (!attempt->proposal->hold && !mb_swallow_check_head(attempt->project, head.tip, attempt->source, attempt->target,
                                                           &attempt->proposal->hold, error))
        return false;
    bool has_source = false;
    if (!mb_history_contains(repo, head.tip, attempt->source.tip, &has_source, error))
        return false;
    if (!has_source && !attempt->proposal->declined) {
        g_autoptr(MbPlan) update = mb_plan_forward(repo, attempt->project->config,
                                                   (MbTip){ attempt->target.name, head.tip }, attempt->source, error);
        if (!update || update->certainty != MB_CERTAIN)
            return update &&
                   mb_attempt_ask_for_repair(attempt, update->resolution->merge, update, head, attempt->source, error);
        g_autofree char *hunks = mb_report_plain(update->resolution->hunks);
        g_autofree char *message = g_strdup_printf("Add the news of %s to its forward merge\n%s%s",
                                                   attempt->source.name, *hunks ? "\n" : "", hunks);
        const MbOid parents[] = { head.tip, attempt->source.tip };
        bool moved = false;
        if (!mb_project_commit(attempt->project, update->resolution->tree, parents, message, &head.tip, error) ||
            !mb_proposal_move_head(attempt->proposal, head.tip, &moved, error))
            return false;
        if (!moved)
            return mb_result_set(attempt->result, MB_STATUS_AGAIN, MB_NO_OID, "'%s' keeps moving", head.name);
    }

    g_autoptr(MbMerge) merge = mb_merge_commits(repo, attempt->target.tip, head.tip, error);
    if (!merge || !mb_merge_is_clean(merge))
        return merge && mb_attempt_ask_for_repair(attempt, merge, NULL, head, attempt->target, error);
    g_autofree char *leftover = NULL;
    if (!find_leftover(attempt, merge->tree, &leftover, error))
        return false;
    if (!leftover)
        return mb_attempt_offer(attempt, merge->tree, NULL, error);
    merge->doubt = g_strdup_printf("The repair left conflict markers in %s; push a commit without them.", leftover);
    return mb_attempt_ask_for_repair(attempt, merge, NULL, head, attempt->target, error);
}
