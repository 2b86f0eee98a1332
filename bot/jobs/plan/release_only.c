/* Takes the changes that are meant for the source alone out of what a forward merges.
 *
 * Each such commit is reverted, newest first, on a throwaway child of the source's tip. A forward's note is also its
 * record: a later forward reads from it that the commit's content is not in that branch. */
#include "bot/jobs/plan/release_only.h"

#include "bot/git/history.h"
#include "bot/git/merge.h"
#include "bot/git/tree.h"
#include "bot/jobs/plan/learn.h"
#include "bot/jobs/release/bump.h"
#include "bot/jobs/survey/tree_version.h"
#include "rules/release/publish.h"
#include "rules/resolve/changelog.h"
#include "rules/resolve/release_only.h"
#include "rules/text.h"

#define LEFT_OUT "Left out %.12s"
#define LEFT_OUT_IN_PART "Left out part of %.12s"

enum {
    FILE_LIMIT = 4 * 1024 * 1024,
    SUBJECT_LIMIT = 72,
    RECORD_SEARCH_LIMIT = 5000, /* commits of the target */
};

/* A commit to leave out. */
typedef struct {
    const MbCommit *commit;
    const char *why;
    bool in_part;
    bool is_guess;  /* which part */
    MbOid without;  /* the treeish that it would have been; none if that cannot be worked out */
    bool cancelled; /* it and its revert are both in this forward, so there is nothing to take out */
} Omission;

typedef struct {
    const MbForwardFacts *facts;
    GPtrArray *news;   /* the MbCommits that the target lacks, parents first */
    GArray *omissions; /* in that order */
} Search;

static bool is_recorded(const GPtrArray *commits, const char *record)
{
    for (guint i = 0; i < commits->len; i++) {
        const MbCommit *commit = commits->pdata[i];
        if (commit->parent_count > 1 && strstr(commit->message, record))
            return true;
    }
    return false;
}

bool mb_release_only_is_left_out(const GPtrArray *commits, MbOid id)
{
    g_autofree char *record = g_strdup_printf(LEFT_OUT, id.hex);
    return is_recorded(commits, record);
}

/* Whether the forward that brought @commit into the source has left it out already. */
static bool is_settled(const Search *search, const MbCommit *commit)
{
    g_autofree char *part = g_strdup_printf(LEFT_OUT_IN_PART, commit->id.hex);
    return mb_release_only_is_left_out(search->news, commit->id) || is_recorded(search->news, part);
}

static Omission *find_omission(const Search *search, MbOid id)
{
    for (guint i = 0; i < search->omissions->len; i++) {
        Omission *omission = &g_array_index(search->omissions, Omission, i);
        if (mb_oid_equal(omission->commit->id, id))
            return omission;
    }
    return NULL;
}

/* A merge covers the commits that it brought in, but for those that the target has by another route. */
static bool cover_merged(Search *search, Omission *merge, GError **error)
{
    MbRepo *repo = search->facts->repo;
    const MbCommit *commit = merge->commit;
    g_autoptr(GPtrArray) brought =
        mb_history_list(repo, (MbRange){ .tip = commit->id, .hidden = { commit->parents[0] } }, error);
    if (!brought)
        return false;
    for (guint i = 0; i < brought->len; i++) {
        Omission *covered = find_omission(search, ((MbCommit *)brought->pdata[i])->id);
        if (covered)
            covered->cancelled = true;
    }
    g_autoptr(GArray) shared = mb_history_merge_bases(repo, commit->id, search->facts->target.tip, error);
    for (guint i = 0; shared && i < shared->len && mb_oid_is_set(merge->without); i++) {
        const MbOid parents[] = { merge->without, g_array_index(shared, MbOid, i) };
        g_autoptr(MbMerge) kept = mb_merge_commits(repo, parents[0], parents[1], error);
        merge->without = MB_NO_OID;
        if (!kept ||
            (mb_merge_is_clean(kept) && !mb_commit_write_throwaway(repo, kept->tree, parents, &merge->without, error)))
            return false;
    }
    return shared != NULL;
}

static bool omit_whole(Search *search, const MbCommit *commit, const char *why, GError **error)
{
    Omission omission = { .commit = commit, .why = why, .without = commit->parents[0] };
    if (commit->parent_count > 1 && !cover_merged(search, &omission, error))
        return false;
    g_array_append_val(search->omissions, omission);
    return true;
}

static bool was_left_out_before(const MbForwardFacts *facts, MbOid id, bool *was, GError **error)
{
    if (!mb_history_contains(facts->repo, facts->target.tip, id, was, error))
        return false;
    if (!*was)
        return true;
    const MbRange since = { .tip = facts->target.tip, .hidden = { facts->source.tip }, .limit = RECORD_SEARCH_LIMIT };
    g_autoptr(GPtrArray) commits = mb_history_list(facts->repo, since, error);
    *was = commits && mb_release_only_is_left_out(commits, id);
    return commits != NULL;
}

/* A message may say "reverts" of a commit that does more, and the rest must not be lost. */
static bool only_reverts(MbRepo *repo, const MbCommit *commit, MbOid id, bool *only, GError **error)
{
    g_autoptr(MbCommit) reverted = mb_commit_read(repo, id, error);
    if (!reverted || reverted->parent_count == 0)
        return reverted != NULL;
    g_autoptr(MbMerge) undone = mb_merge_against(repo, id, commit->parents[0], reverted->parents[0], error);
    *only = undone && mb_merge_is_clean(undone) && mb_oid_equal(undone->tree, commit->tree);
    return undone != NULL;
}

/* The revert of a change that the target never got could undo the target's own work. */
static bool weigh_revert(Search *search, const MbCommit *commit, MbOid reverted, GError **error)
{
    Omission *earlier = find_omission(search, reverted);
    bool was_left_out = earlier != NULL;
    bool is_pure = false;
    if ((!earlier && !was_left_out_before(search->facts, reverted, &was_left_out, error)) ||
        (was_left_out && !only_reverts(search->facts->repo, commit, reverted, &is_pure, error)))
        return false;
    if (!is_pure)
        return true;
    const Omission omission = { .commit = commit,
                                .why = "it reverts a commit that was left out",
                                .without = commit->parents[0],
                                .cancelled = earlier && !earlier->cancelled };
    if (earlier)
        earlier->cancelled = true;
    g_array_append_val(search->omissions, omission);
    return true;
}

/* Returns the MbFiles that undo all that a release commit does beyond the version and the changelog. */
static GPtrArray *list_extras(const MbForwardFacts *facts, const MbCommit *commit, GError **error)
{
    MbRepo *repo = facts->repo;
    g_autofree char *old_version = NULL;
    g_autofree char *new_version = NULL;
    if (!mb_tree_version(repo, commit->parents[0], &old_version, error) ||
        !mb_tree_version(repo, commit->id, &new_version, error))
        return NULL;
    const MbTip released = { facts->source.name, commit->id };
    g_autoptr(MbVersions) versions = mb_learn_ends(repo, facts->config, facts->target, released, error);
    g_autoptr(GPtrArray) files = versions ? mb_tree_diff(repo, commit->id, commit->parents[0], error) : NULL;
    if (!files)
        return NULL;

    g_autoptr(GPtrArray) extras = mb_files_new();
    for (guint i = 0; i < files->len; i++) {
        const MbFile *file = files->pdata[i];
        MbEntry wanted = file->entry;
        MbEntry present;
        if (mb_changelog_has_name(file->path))
            continue;
        if (!mb_tree_find(repo, commit->id, file->path, &present, error))
            return NULL;
        g_autofree char *before = mb_text_file_read(repo, wanted, FILE_LIMIT, NULL);
        g_autofree char *after = mb_text_file_read(repo, present, FILE_LIMIT, NULL);
        if (before && after) {
            g_autofree char *kept = mb_release_only_keep_version(versions, (MbReleaseText){ before, old_version },
                                                                 (MbReleaseText){ after, new_version });
            if (!mb_text_file_write(repo, kept, &wanted.id, error))
                return NULL;
        }
        if (!mb_entry_equal(wanted, present))
            mb_files_add(extras, file->path, wanted);
    }
    return g_steal_pointer(&extras);
}

static bool weigh_release(Search *search, const MbCommit *commit, GError **error)
{
    g_autoptr(GPtrArray) extras = list_extras(search->facts, commit, error);
    if (!extras || extras->len == 0)
        return extras != NULL;
    Omission omission = { .commit = commit,
                          .why = "it makes a release, so only its version and changelog go forward",
                          .in_part = true,
                          .is_guess = true };
    if (!mb_tree_edit(search->facts->repo, commit->id, extras, &omission.without, error))
        return false;
    g_array_append_val(search->omissions, omission);
    return true;
}

/* Returns the MbFiles that turn @from into @to, but for the changelogs. */
static GPtrArray *diff_but_changelogs(const MbForwardFacts *facts, MbOid from, MbOid to, GError **error)
{
    GPtrArray *files = mb_tree_diff(facts->repo, from, to, error);
    for (guint i = files ? files->len : 0; i-- > 0;) {
        const char *path = ((const MbFile *)files->pdata[i])->path;
        if (mb_changelog_has_name(path) || g_strcmp0(path, facts->config->release.changelog) == 0)
            g_ptr_array_remove_index(files, i);
    }
    return files;
}

/* Whether it does just what `release publish` would. Anyone can write the trailer, so the bump is worked out again. */
static bool is_own_release(const MbForwardFacts *facts, const MbCommit *commit)
{
    g_autoptr(MbEdition) edition = mb_edition_read(commit->message, NULL);
    MbOid parent = commit->parents[0];
    g_autofree char *declared = NULL;
    if (!edition || !mb_tree_version(facts->repo, parent, &declared, NULL))
        return false;
    g_autoptr(MbBump) bump = NULL;
    if (mb_version_is_whole(declared) && !g_str_equal(declared, edition->version)) {
        const MbBumpQuery query = { .commit = parent, .from = declared, .to = edition->version };
        bump = mb_bump(facts->repo, facts->config, query, NULL);
    }
    g_autoptr(GPtrArray) others = diff_but_changelogs(facts, bump ? bump->tree : parent, commit->id, NULL);
    return others && others->len == 0;
}

/* Where later commits have changed the version again, it is left to the usual resolution. */
static bool weigh_own_release(Search *search, const MbCommit *commit, GError **error)
{
    const MbForwardFacts *facts = search->facts;
    g_autoptr(GPtrArray) files = diff_but_changelogs(facts, commit->id, commit->parents[0], error);
    if (!files || files->len == 0)
        return files != NULL;
    Omission omission = { .commit = commit, .why = "a release's version stays on its own branch", .in_part = true };
    if (!mb_tree_edit(facts->repo, commit->id, files, &omission.without, error))
        return false;
    g_autoptr(MbMerge) undone = mb_merge_against(facts->repo, commit->id, facts->source.tip, omission.without, error);
    if (undone && mb_merge_is_clean(undone))
        g_array_append_val(search->omissions, omission);
    return undone != NULL;
}

static bool weigh(Search *search, const MbCommit *commit, GError **error)
{
    const MbForwardFacts *facts = search->facts;
    if (commit->parent_count == 0)
        return true;
    if (mb_release_only_is_marked(commit->message))
        return is_settled(search, commit) || omit_whole(search, commit, "it is marked release-only", error);
    if (facts->labelled && g_hash_table_contains(facts->labelled, commit->id.hex))
        return is_settled(search, commit) ||
               omit_whole(search, commit, "its pull request is labelled release-only", error);
    if (commit->parent_count > 1)
        return true;
    if (is_own_release(facts, commit))
        return is_settled(search, commit) || weigh_own_release(search, commit, error);
    MbOid reverted = mb_release_only_find_reverted(commit->message);
    if (mb_oid_is_set(reverted))
        return is_settled(search, commit) || weigh_revert(search, commit, reverted, error);

    const MbPattern *subject = facts->config->forward.release_only.subject;
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbMatch) match = subject ? mb_pattern_match(subject, commit->subject, &fault) : NULL;
    if (fault)
        return mb_fail(error, MB_ERROR_CONFIG, "'forward.release-only.subject': %s", fault->message);
    return !match || is_settled(search, commit) || weigh_release(search, commit, error);
}

static void add_words(MbTrimmed *trimmed, const Omission *omission)
{
    const char *id = omission->commit->id.hex;
    g_autofree char *plain = mb_text_without_skip_ci(omission->commit->subject);
    g_autofree char *line = mb_text_line(plain);
    g_autofree char *subject = mb_text_shorten(line, SUBJECT_LIMIT);
    g_autofree char *record = g_strdup_printf(omission->in_part ? LEFT_OUT_IN_PART : LEFT_OUT, id);
    g_ptr_array_add(trimmed->notes, g_strdup_printf("%s (%s): %s.", record, subject, omission->why));
    if (!omission->cancelled)
        g_ptr_array_add(trimmed->requests, g_strdup_printf("Keep the changes of %.12s (%s) out of this merge: %s.", id,
                                                           subject, omission->why));
}

static bool take_out(MbRepo *repo, const Omission *omission, MbTrimmed *trimmed, GError **error)
{
    g_autoptr(MbMerge) merge = NULL;
    if (mb_oid_is_set(omission->without) &&
        !(merge = mb_merge_against(repo, omission->commit->id, trimmed->commit, omission->without, error)))
        return false;
    if (merge && mb_merge_is_clean(merge)) {
        trimmed->certainty = MAX(trimmed->certainty, omission->is_guess ? MB_LIKELY : MB_CERTAIN);
        const MbOid parents[] = { trimmed->commit, MB_NO_OID };
        return mb_commit_write_throwaway(repo, merge->tree, parents, &trimmed->commit, error);
    }
    trimmed->certainty = MB_UNSETTLED;
    trimmed->doubt =
        g_strdup_printf("Commit %.12s is to be left out, but another commit builds on it.", omission->commit->id.hex);
    return true;
}

MbTrimmed *mb_release_only_trim(const MbForwardFacts *facts, GError **error)
{
    const MbRange range = { .tip = facts->source.tip, .hidden = { facts->target.tip }, .parents_first = true };
    g_autoptr(GPtrArray) news = mb_history_list(facts->repo, range, error);
    if (!news)
        return NULL;
    g_autoptr(GArray) omissions = g_array_new(false, false, sizeof(Omission));
    Search search = { facts, news, omissions };
    for (guint i = 0; i < news->len; i++)
        if (!weigh(&search, news->pdata[i], error))
            return NULL;

    g_autoptr(MbTrimmed) trimmed = g_new(MbTrimmed, 1);
    *trimmed = (MbTrimmed){ .commit = facts->source.tip,
                            .notes = g_ptr_array_new_with_free_func(g_free),
                            .requests = g_ptr_array_new_with_free_func(g_free) };
    for (guint i = 0; i < omissions->len; i++)
        add_words(trimmed, &g_array_index(omissions, Omission, i));
    for (guint left = omissions->len; left > 0 && !trimmed->doubt; left--) {
        const Omission *omission = &g_array_index(omissions, Omission, left - 1);
        if (!omission->cancelled && !take_out(facts->repo, omission, trimmed, error))
            return NULL;
    }
    return g_steal_pointer(&trimmed);
}

void mb_trimmed_free(MbTrimmed *trimmed)
{
    if (!trimmed)
        return;
    g_ptr_array_unref(trimmed->notes);
    g_ptr_array_unref(trimmed->requests);
    g_free(trimmed->doubt);
    g_free(trimmed);
}
