/* Asks the forge which commits came with a pull request that is labelled release-only. */
#include "bot/jobs/plan/labelled.h"

#include "bot/git/history.h"
#include "rules/resolve/release_only.h"
#include "rules/revert/message.h"
#include "rules/revert/words.h"

enum {
    CLOCK_SLACK = 24 * 60 * 60 /* for a committer's clock that runs ahead of the forge's */
};

/* The forge names only the last commit of a rebased pull request. Those before it have kept their messages. */
static bool add_rebased(MbForge *forge, const MbPull *pull, GHashTable *news, GHashTable *labelled, GError **error)
{
    g_autoptr(GPtrArray) messages = mb_forge_list_pull_messages(forge, pull, error);
    MbCommit *commit = g_hash_table_lookup(news, pull->merge_commit.hex);
    for (guint left = messages ? messages->len : 0; left > 0 && commit && commit->parent_count == 1; left--) {
        g_autofree char *message = g_utf8_make_valid(commit->message, -1);
        if (!g_str_equal(g_strstrip(message), g_strstrip(messages->pdata[left - 1])))
            break;
        g_hash_table_add(labelled, g_strdup(commit->id.hex));
        commit = g_hash_table_lookup(news, commit->parents[0].hex);
    }
    return messages != NULL;
}

/* A squash may have dropped the trailer of a revert that mergebot made for one branch alone. */
static bool add_reverts(MbForge *forge, const GPtrArray *commits, GHashTable *labelled, GError **error)
{
    for (guint i = 0; i < commits->len; i++) {
        const MbCommit *commit = commits->pdata[i];
        bool may_be_squashed = commit->parent_count == 1 && mb_revert_is_revert(commit->message) &&
                               !mb_release_only_is_marked(commit->message);
        g_autoptr(MbPull) pull = NULL;
        if (may_be_squashed && !mb_forge_find_merged_pull(forge, commit->id, &pull, error))
            return false;
        if (pull && !pull->is_from_fork && g_str_has_prefix(pull->head, MB_REVERT_PREFIX) &&
            strstr(pull->body, MB_REVERT_STAYS_MARKER) && mb_oid_equal(pull->merge_commit, commit->id))
            g_hash_table_add(labelled, g_strdup(commit->id.hex));
    }
    return true;
}

GHashTable *mb_labelled_find(MbProject *project, MbTip target, MbTip source, GError **error)
{
    g_autoptr(GHashTable) labelled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *label = project->config->forward.release_only.label;
    if (!project->forge)
        return g_steal_pointer(&labelled);

    g_autoptr(GPtrArray) commits =
        mb_history_list(project->repo, (MbRange){ .tip = source.tip, .hidden = { target.tip } }, error);
    if (!commits || !add_reverts(project->forge, commits, labelled, error))
        return NULL;
    if (!label || !*label)
        return g_steal_pointer(&labelled);
    g_autoptr(GHashTable) news = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t oldest = G_MAXINT64;
    for (guint i = 0; i < commits->len; i++) {
        MbCommit *commit = commits->pdata[i];
        g_hash_table_insert(news, commit->id.hex, commit);
        oldest = MIN(oldest, commit->committer.time);
    }

    g_autoptr(GPtrArray) pulls =
        mb_forge_find_labelled(project->forge, source.name, label, oldest - CLOCK_SLACK, error);
    if (!pulls)
        return NULL;
    for (guint i = 0; i < pulls->len; i++) {
        const MbPull *pull = pulls->pdata[i];
        const MbCommit *last = g_hash_table_lookup(news, pull->merge_commit.hex);
        if (!last)
            continue;
        g_hash_table_add(labelled, g_strdup(last->id.hex));
        if (last->parent_count == 1 && !add_rebased(project->forge, pull, news, labelled, error))
            return NULL;
    }
    return g_steal_pointer(&labelled);
}
