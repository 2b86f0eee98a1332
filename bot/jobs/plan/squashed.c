/* Recognises a forward that was squashed or rebased.
 *
 * A message only says where to look. Which commit of the source was carried is read from the content, and in doubt the
 * older one is taken: that can repeat a conflict, and never drops a change. */
#include "bot/jobs/plan/squashed.h"

#include "bot/git/history.h"
#include "bot/git/merge.h"
#include "bot/git/tree.h"
#include "rules/chain/messages.h"
#include "rules/template.h"
#include "rules/text.h"

enum {
    TARGET_LIMIT = 1000, /* commits whose messages are read */
    TRIAL_LIMIT = 100,   /* source tips that are tried against one of them */
};

/* How a squashed commit compares with the merge of one source tip into its parent. */
typedef struct {
    bool is_clean;
    bool has_all;  /* it holds every file as that merge cleanly changes it */
    bool has_step; /* one of those was changed by that tip's own commit */
    bool is_exact; /* it differs from that merge only where that conflicts */
} Match;

/* The set borrows the paths of @files. */
static GHashTable *set_of_paths(const GPtrArray *files)
{
    GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files->len; i++)
        g_hash_table_add(paths, ((MbFile *)files->pdata[i])->path);
    return paths;
}

/* @content is @tip, or what a forward would merge in its place. */
static bool compare(MbRepo *repo, const MbCommit *squashed, MbOid before, const MbCommit *tip, MbOid content,
                    Match *match, GError **error)
{
    g_autoptr(MbMerge) merge = mb_merge_commits(repo, before, content, error);
    *match = (Match){ 0 };
    if (!merge || merge->doubt || !mb_oid_is_set(merge->tree))
        return merge != NULL;
    g_autoptr(GPtrArray) brought = mb_tree_diff(repo, before, merge->tree, error);
    g_autoptr(GPtrArray) unlike = brought ? mb_tree_diff(repo, merge->tree, squashed->tree, error) : NULL;
    g_autoptr(GPtrArray) step = unlike ? mb_tree_diff(repo, tip->parents[0], tip->id, error) : NULL;
    if (!step)
        return false;
    g_autoptr(GHashTable) changed = set_of_paths(brought);
    g_autoptr(GHashTable) clashing = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < merge->clashes->len; i++)
        g_hash_table_add(clashing, ((MbClash *)merge->clashes->pdata[i])->path);

    *match = (Match){ .is_clean = mb_merge_is_clean(merge), .has_all = true, .is_exact = true };
    for (guint i = 0; i < unlike->len && match->has_all; i++) {
        const char *path = ((MbFile *)unlike->pdata[i])->path;
        if (!g_hash_table_contains(clashing, path)) {
            match->is_exact = false;
            match->has_all = !g_hash_table_contains(changed, path);
        }
    }
    for (guint i = 0; i < step->len && !match->has_step; i++) {
        const char *path = ((MbFile *)step->pdata[i])->path;
        match->has_step = g_hash_table_contains(changed, path) && !g_hash_table_contains(clashing, path);
    }
    return true;
}

static bool try_tip(const MbForwardFacts *facts, const MbCommit *squashed, MbOid before, const MbCommit *tip,
                    Match *match, GError **error)
{
    if (!compare(facts->repo, squashed, before, tip, tip->id, match, error))
        return false;
    if (match->has_all)
        return true;
    MbForwardFacts then = *facts;
    then.target.tip = before;
    then.source.tip = tip->id;
    g_autoptr(MbTrimmed) trimmed = mb_release_only_trim(&then, error);
    if (!trimmed || trimmed->doubt || mb_oid_equal(trimmed->commit, tip->id))
        return trimmed != NULL;
    return compare(facts->repo, squashed, before, tip, trimmed->commit, match, error);
}

/* Stores @commit as it would be with the ancestry of @carried, which may be none. */
static bool join(MbRepo *repo, MbOid commit, MbOid carried, MbOid *joined, GError **error)
{
    *joined = commit;
    return !mb_oid_is_set(carried) ||
           mb_commit_write_throwaway(repo, commit, (const MbOid[]){ commit, carried }, joined, error);
}

/* Returns the tips that the source has had and that @since lacks, oldest first. */
static GPtrArray *list_tips(const MbForwardFacts *facts, MbOid since, GError **error)
{
    const MbRange range = {
        .tip = facts->source.tip, .hidden = { facts->target.tip, since }, .first_parent = true, .parents_first = true
    };
    return mb_history_list(facts->repo, range, error);
}

static bool weigh_squash(const MbForwardFacts *facts, const MbCommit *squashed, bool is_ours, MbSquash *squash,
                         GError **error)
{
    MbOid before;
    if (!join(facts->repo, squashed->parents[0], squash->carried, &before, error))
        return false;
    g_autoptr(GPtrArray) changed = mb_tree_diff(facts->repo, before, squashed->id, error);
    g_autoptr(GPtrArray) tips = changed ? list_tips(facts, squash->carried, error) : NULL;
    if (!tips)
        return false;
    MbCertainty so_far = squash->certainty;
    Match match = { 0 };
    for (guint i = 0; i < MIN(tips->len, TRIAL_LIMIT) && !match.is_exact; i++) {
        const MbCommit *tip = tips->pdata[i];
        if (tip->parent_count == 0 || tip->committer.time > squashed->committer.time)
            break;
        if (!try_tip(facts, squashed, before, tip, &match, error))
            return false;
        if (!match.has_all || (!match.has_step && !match.is_exact))
            continue;
        /* A resolution proves nothing by itself. But a forward carries whole commits, and at least the first;
         * whether it was a forward at all then rests on its subject, which must be the bot's own. */
        bool is_proven =
            match.is_clean || (match.is_exact && (match.has_step || (is_ours && i == 0 && changed->len > 0)));
        *squash =
            (MbSquash){ .carried = tip->id, .carrier = squashed->id, .certainty = is_proven ? so_far : MB_LIKELY };
    }
    return true;
}

/* Finds the newest tip that holds @original and that adds nothing to its @copy. */
static bool weigh_copy(const MbForwardFacts *facts, const MbCommit *copy, const MbCommit *original, MbSquash *squash,
                       GError **error)
{
    MbOid joined;
    g_autoptr(GPtrArray) tips = list_tips(facts, squash->carried, error);
    if (!tips || !join(facts->repo, copy->id, squash->carried, &joined, error))
        return false;
    for (guint left = tips->len, trials = 0; left > 0 && trials < TRIAL_LIMIT; left--) {
        const MbCommit *tip = tips->pdata[left - 1];
        bool has_original = false;
        if (tip->committer.time > copy->committer.time)
            continue;
        if (!mb_history_contains(facts->repo, tip->id, original->id, &has_original, error))
            return false;
        if (!has_original)
            break;
        trials++;
        g_autoptr(MbMerge) merge = mb_merge_commits(facts->repo, joined, tip->id, error);
        if (!merge)
            return false;
        if (mb_merge_is_clean(merge) && mb_oid_equal(merge->tree, copy->tree)) {
            *squash = (MbSquash){ tip->id, copy->id, .certainty = squash->certainty, .is_copy = true };
            break;
        }
    }
    return true;
}

/* Returns the title of the pull request that can be squashed, as far as it is the same for every forward. */
static char *fill_title(const MbForwardFacts *facts)
{
    const char *const values[] = {
        "source", facts->source.name, "target", facts->target.name, "source_commit", "\n", "target_commit", "\n", NULL
    };
    g_autofree char *filled = mb_template_fill(facts->config->forward.title, values);
    filled[strcspn(filled, "\n")] = '\0';
    return g_strstrip(mb_text_without_skip_ci(filled));
}

static bool has_title(const MbForwardFacts *facts, const char *title, const MbCommit *commit)
{
    return strstr(title, facts->source.name) && g_str_has_prefix(commit->subject, title);
}

static bool names_forward(const MbForwardFacts *facts, const char *title, const MbCommit *commit)
{
    if (!strstr(commit->message, facts->source.name))
        return false;
    if (has_title(facts, title, commit))
        return true;
    g_auto(MbMergeNames) names = mb_merge_names_read(commit->message);
    return g_strcmp0(names.source, facts->source.name) == 0 && g_strcmp0(names.target, facts->target.name) == 0;
}

/* Whether no real merge has brought more of the source since @commit. */
static bool follows_last_merge(const MbForwardFacts *facts, const MbCommit *commit, bool *follows, GError **error)
{
    g_autoptr(GArray) bases = mb_history_merge_bases(facts->repo, facts->target.tip, facts->source.tip, error);
    *follows = bases && bases->len > 0;
    for (guint i = 0; *follows && i < bases->len; i++)
        if (!mb_history_contains(facts->repo, commit->id, g_array_index(bases, MbOid, i), follows, error))
            return false;
    return bases != NULL;
}

bool mb_squash_find(const MbForwardFacts *facts, MbSquash *squash, GError **error)
{
    const MbRange own_range = {
        .tip = facts->target.tip, .hidden = { facts->source.tip }, .first_parent = true, .limit = TARGET_LIMIT
    };
    const MbRange news_range = { .tip = facts->source.tip, .hidden = { facts->target.tip } };
    g_autoptr(GPtrArray) own = mb_history_list(facts->repo, own_range, error);
    g_autoptr(GPtrArray) news = own ? mb_history_list(facts->repo, news_range, error) : NULL;
    if (!news)
        return false;
    g_autoptr(GHashTable) by_message = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < news->len; i++)
        g_hash_table_insert(by_message, g_strchomp(((MbCommit *)news->pdata[i])->message), news->pdata[i]);

    g_autofree char *title = fill_title(facts);
    MbSquash found = { 0 };
    for (guint left = own->len; left > 0; left--) {
        MbCommit *commit = own->pdata[left - 1];
        const MbCommit *original = g_hash_table_lookup(by_message, g_strchomp(commit->message));
        /* Of a run of copies, the last holds them all. */
        if (left > 1 && g_hash_table_contains(by_message, g_strchomp(((MbCommit *)own->pdata[left - 2])->message)))
            original = NULL;
        bool follows = false;
        if (commit->parent_count != 1 || (!original && !names_forward(facts, title, commit)))
            continue;
        if (!follows_last_merge(facts, commit, &follows, error))
            return false;
        if (follows && !(original ? weigh_copy(facts, commit, original, &found, error)
                                  : weigh_squash(facts, commit, has_title(facts, title, commit), &found, error)))
            return false;
    }
    if (!join(facts->repo, facts->target.tip, found.carried, &found.target, error))
        return false;
    *squash = found;
    return true;
}
