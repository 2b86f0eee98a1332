/* Reads a repository's history for rules/chain/past.h. */
#include "bot/jobs/survey/past.h"

#include "bot/git/history.h"
#include "bot/git/remote.h"
#include "bot/jobs/survey.h"
#include "bot/jobs/survey/tree_version.h"
#include "bot/sys/log.h"
#include "rules/chain/last.h"

/* Any branch that may be the last link counts: what it is today says little of what it was. */
static MbChain *find_links(MbRepo *repo, const MbConfig *config, const GPtrArray *branches, const char *default_branch,
                           GError **error)
{
    g_autoptr(GPtrArray) releases = mb_survey_releases(repo, error);
    const MbRefFacts refs = { .branches = branches, .releases = releases, .default_branch = default_branch };
    MbChain *chain = releases ? mb_chain_from_names(config, &refs, error) : NULL;
    if (!chain)
        return NULL;
    g_autoptr(GPtrArray) candidates = mb_chain_last_candidates(chain, config, &refs);
    for (guint i = 0; i < candidates->len; i++) {
        const MbRef *branch = candidates->pdata[i];
        mb_chain_append(chain, branch->name, branch->commit, (MbNumber){ 0 });
    }
    return chain;
}

static MbPast *read_history(MbRepo *repo, const GPtrArray *branches)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(MbOid));
    for (guint i = 0; i < branches->len; i++) {
        const MbRef *branch = branches->pdata[i];
        if (!g_str_has_prefix(branch->name, MB_BOT_BRANCH_PREFIX))
            g_array_append_val(pending, branch->commit);
    }
    MbPast *past = mb_past_new();
    g_autoptr(GError) gap = NULL;
    while (pending->len > 0) {
        MbOid id = g_array_index(pending, MbOid, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        g_autoptr(MbCommit) commit = mb_past_has(past, id) ? NULL : mb_commit_read(repo, id, gap ? NULL : &gap);
        if (!commit)
            continue;
        mb_past_add(past, commit);
        g_array_append_vals(pending, commit->parents, (guint)commit->parent_count);
    }
    if (gap)
        mb_log(MB_LOG_WARNING, "part of the history is left out: %s", gap->message);
    return past;
}

/* A branch that only receives releases declares an older version than the one that it is about to receive. */
static bool publishes_a_release(MbRepo *repo, const MbPastMerge *merge)
{
    g_autofree char *source = NULL;
    g_autofree char *target = NULL;
    return merge->into_trunk && mb_tree_version(repo, merge->source_tip, &source, NULL) &&
           mb_tree_version(repo, merge->target_tip, &target, NULL) &&
           mb_number_precedes(mb_number_parse(target, "."), mb_number_parse(source, "."));
}

/* A merge that cannot be read stays in: its replay then fails, with the reason. */
static bool forwards_something(MbRepo *repo, const MbPastMerge *merge)
{
    bool was_contained = false;
    mb_history_contains(repo, merge->target_tip, merge->source_tip, &was_contained, NULL);
    return !was_contained && !publishes_a_release(repo, merge);
}

GPtrArray *mb_past_survey(MbRepo *repo, const MbConfig *config, const char *default_branch, size_t limit,
                          GError **error)
{
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(repo, error);
    g_autoptr(MbChain) chain = branches ? find_links(repo, config, branches, default_branch, error) : NULL;
    if (!chain)
        return NULL;
    g_autoptr(MbPast) past = read_history(repo, branches);
    g_autoptr(GPtrArray) found = mb_past_find_forwards(past, chain, config);

    GPtrArray *merges = g_ptr_array_new_with_free_func((GDestroyNotify)mb_past_merge_free);
    for (guint i = 0; i < found->len && (limit == 0 || merges->len < limit); i++) {
        mb_log_progress("Finding forward merges", i, found->len);
        if (forwards_something(repo, found->pdata[i]))
            g_ptr_array_add(merges, g_steal_pointer(&found->pdata[i]));
    }
    mb_log_progress_end();
    return merges;
}
