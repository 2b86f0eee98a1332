/* Proposes to correct the old versions that a clean merge has carried into the target. The lines in question are those
 * that the latest forward brought, and those that the standing proposal corrects already. */
#include "rules/resolve/stale.h"
#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/deliver.h"
#include "bot/jobs/forward/attempt.h"
#include "bot/jobs/heads.h"
#include "bot/jobs/plan/learn.h"
#include "rules/resolve/changelog.h"
#include "rules/resolve/report.h"

enum {
    FILE_SIZE_LIMIT = 512 * 1024,
    FILE_LIMIT = 2000,
    RECENT_COMMITS = 30,
};

typedef struct {
    MbRepo *repo;
    const MbConfig *config;
    MbVersions *versions;
    GHashTable *suspects; /* a path to the set of its lines */
} Search;

static bool collect(Search *search, MbOid before, MbOid after, GError **error)
{
    g_autoptr(GPtrArray) files = mb_tree_diff(search->repo, before, after, error);
    for (guint i = 0; files && i < MIN(files->len, FILE_LIMIT); i++) {
        const MbFile *file = files->pdata[i];
        if (mb_changelog_has_name(file->path) || mb_config_path_rule(search->config, file->path) != MB_PATH_AUTO)
            continue;
        g_autofree char *now = mb_text_file_read(search->repo, file->entry, FILE_SIZE_LIMIT, NULL);
        if (!now || !mb_versions_mentions_source(search->versions, now))
            continue;
        g_autofree char *was = mb_text_file_find(search->repo, before, file->path, FILE_SIZE_LIMIT);
        if (!g_hash_table_contains(search->suspects, file->path))
            g_hash_table_insert(search->suspects, g_strdup(file->path),
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL));
        GHashTable *lines = g_hash_table_lookup(search->suspects, file->path);
        mb_stale_collect(search->versions, was ? was : "", now, lines);
        if (g_hash_table_size(lines) == 0)
            g_hash_table_remove(search->suspects, file->path);
    }
    return files != NULL;
}

static bool collect_from_forward(Search *search, MbOid target, MbOid source, GError **error)
{
    const MbRange recent = { .tip = target, .hidden = { source }, .first_parent = true, .limit = RECENT_COMMITS };
    g_autoptr(GPtrArray) commits = mb_history_list(search->repo, recent, error);
    for (guint i = 0; commits && i < commits->len; i++) {
        const MbCommit *commit = commits->pdata[i];
        bool came_earlier = true;
        if (commit->parent_count > 1 &&
            !mb_history_contains(search->repo, commit->parents[0], source, &came_earlier, error))
            return false;
        if (!came_earlier)
            return collect(search, commit->parents[0], commit->tree, error);
    }
    return commits != NULL;
}

static bool collect_from_head(Search *search, const char *branch, GError **error)
{
    MbOid tip;
    if (!mb_repo_branch_tip(search->repo, branch, &tip, error))
        return false;
    if (!mb_oid_is_set(tip))
        return true;
    g_autoptr(MbCommit) head = mb_commit_read(search->repo, tip, error);
    return head && (head->parent_count != 1 || collect(search, head->tree, head->parents[0], error));
}

static bool correct(Search *search, MbOid target, GPtrArray *edits, GPtrArray *hunks, GError **error)
{
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(search->suspects), (GCompareFunc)strcmp);
    for (const GList *path = paths; path; path = path->next) {
        MbEntry entry;
        if (!mb_tree_find(search->repo, target, path->data, &entry, error))
            return false;
        g_autofree char *text = mb_text_file_read(search->repo, entry, FILE_SIZE_LIMIT, NULL);
        GHashTable *lines = g_hash_table_lookup(search->suspects, path->data);
        g_autofree char *corrected = text ? mb_stale_correct(search->versions, path->data, text, lines, hunks) : NULL;
        if (corrected && !mb_text_file_write(search->repo, corrected, &entry.id, error))
            return false;
        if (corrected)
            mb_files_add(edits, path->data, entry);
    }
    return true;
}

static bool propose(MbAttempt *attempt, MbProposal *proposal, const GPtrArray *edits, const GPtrArray *hunks,
                    GError **error)
{
    g_autofree char *title = mb_attempt_fill(attempt, "Correct versions that {source} brought into {target}");
    g_autofree char *opening = mb_attempt_fill(attempt, "These lines merged cleanly, and still have the version of "
                                                        "{source}. If they are meant to, close this pull request.");
    g_autofree char *markdown = mb_report_markdown(hunks);
    g_autofree char *plain = mb_report_plain(hunks);
    g_autofree char *body = g_strjoin("\n\n", opening, markdown, NULL);
    g_autofree char *message = g_strconcat(title, "\n\n", plain, "\n", NULL);
    g_autofree char *reason = g_strdup_printf("%u line%s the version of '%s'", hunks->len,
                                              hunks->len == 1 ? " still has" : "s still have", attempt->source.name);
    MbChange change = { .certainty = MB_LIKELY,
                        .source = attempt->source.name,
                        .source_tip = attempt->source.tip,
                        .title = title,
                        .body = body,
                        .message = message,
                        .reason = reason };
    g_autoptr(MbResult) result = mb_result_new(attempt->source.name, attempt->target.name);
    if (!mb_tree_edit(attempt->project->repo, proposal->target_tip, edits, &change.tree, error) ||
        !mb_deliver(proposal, &change, result, error))
        return false;
    if (result->status == MB_STATUS_PROPOSED)
        attempt->result->stale = g_steal_pointer(&result);
    return true;
}

bool mb_attempt_correct_stale(MbAttempt *attempt, MbOid target_tip, GError **error)
{
    MbProject *project = attempt->project;
    if (project->config->forward.stale == MB_STALE_OFF)
        return true;
    const MbTip target = { attempt->target.name, target_tip };
    g_autofree char *head = mb_head_of_hop(MB_STALE_PREFIX, attempt->source.name, attempt->target.name);
    g_autoptr(MbVersions) versions = mb_learn_ends(project->repo, project->config, target, attempt->source, error);
    g_autoptr(GHashTable) suspects =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    Search search = { project->repo, project->config, versions, suspects };
    if (!versions || !collect_from_forward(&search, target_tip, attempt->source.tip, error) ||
        !collect_from_head(&search, head, error))
        return false;

    g_autoptr(GPtrArray) edits = mb_files_new();
    g_autoptr(GPtrArray) hunks = mb_hunks_new();
    if (g_hash_table_size(suspects) > 0 && (!mb_learn_steps(project->repo, target, attempt->source, versions, error) ||
                                            !correct(&search, target_tip, edits, hunks, error)))
        return false;

    const MbProposalQuery query = { head, target.name, target_tip, attempt->source.tip, "", edits->len == 0 };
    g_autoptr(MbProposal) proposal = mb_proposal_observe(project, query, error);
    if (!proposal)
        return false;
    if (proposal->has_people)
        return true;
    if (edits->len == 0 || proposal->declined)
        return mb_proposal_withdraw(proposal, "Closed: nothing is left to correct.", error);
    return propose(attempt, proposal, edits, hunks, error);
}
