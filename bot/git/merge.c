/* Merges two commits: finds their base, merges what changed since, and has git check whatever is not plain. */
#include "bot/git/merge.h"

#include "bot/git/history.h"
#include "bot/git/merge/layout.h"
#include "bot/git/merge/renames.h"
#include "bot/git/merge/review.h"
#include "bot/git/private.h"
#include "bot/git/tree.h"

enum {
    BASE_MERGE_LIMIT = 200 /* merges of merge bases, all levels together */
};

typedef struct {
    MbRepo *repo;
    MbSandbox *sandbox;
    int base_merges;
} Job;

static void clash_free(void *data)
{
    MbClash *clash = data;
    g_free(clash->path);
    g_free(clash->reason);
    g_free(clash);
}

static MbMerge *merge_new(void)
{
    MbMerge *merge = g_new0(MbMerge, 1);
    merge->clashes = g_ptr_array_new_with_free_func(clash_free);
    return merge;
}

void mb_merge_free(MbMerge *merge)
{
    if (!merge)
        return;
    g_ptr_array_unref(merge->clashes);
    g_free(merge->doubt);
    g_free(merge);
}

/* Gives every change a result or a clash. */
static bool merge_changes(const MbContentMerge *merge, GError **error)
{
    mb_layout_check_vanished(merge->changes);
    mb_renames_follow(merge->repo, merge->changes);
    for (guint i = 0; i < merge->changes->list->len; i++) {
        MbPathChange *change = merge->changes->list->pdata[i];
        if (!change->clash && !mb_content_merge(merge, change, error))
            return false;
        if (change->clash && merge->for_base)
            change->result = change->base;
    }
    mb_layout_check_results(merge->changes);
    return true;
}

static bool write_tree(MbRepo *repo, MbOid target, const MbChanges *changes, MbOid *tree, GError **error)
{
    g_autoptr(GPtrArray) edits = mb_files_new();
    for (guint i = 0; i < changes->list->len; i++) {
        const MbPathChange *change = changes->list->pdata[i];
        if (!mb_entry_equal(change->result, change->before))
            mb_files_add(edits, change->path, change->result);
    }
    return mb_tree_edit(repo, target, edits, tree, error);
}

/* Returns the merge bases of bases[@index] and an imagined merge of all that follow it. */
static GArray *find_earlier_bases(MbRepo *repo, const GArray *bases, guint index, GError **error)
{
    g_autofree git_oid *ids = g_new(git_oid, bases->len - index);
    for (guint i = index; i < bases->len; i++)
        ids[i - index] = mb_oid_to_git(g_array_index(bases, MbOid, i));
    g_auto(git_oidarray) found = { 0 };
    int rc = git_merge_bases_many(&found, repo->git, bases->len - index, ids);
    if (rc < 0 && rc != GIT_ENOTFOUND) {
        mb_fail_git(error, "cannot find where the merge bases parted");
        return NULL;
    }
    return mb_oids_from_git(&found);
}

/* Stores the one base to merge against. As in git, several are merged, oldest first; that tree is in the sandbox. */
static bool unite_bases(Job *job, const GArray *bases, MbOid *base, GError **error)
{
    MbOid united = bases->len > 0 ? g_array_index(bases, MbOid, bases->len - 1) : (MbOid){ 0 };
    for (guint left = bases->len; left > 1; left--) {
        if (++job->base_merges > BASE_MERGE_LIMIT)
            return mb_fail(error, MB_ERROR_CONFIG,
                           "the branches have criss-crossed more than %d times; merge them once with git",
                           BASE_MERGE_LIMIT);
        MbRepo *repo = mb_sandbox_get_repo(job->sandbox, error);
        g_autoptr(GArray) earlier = repo ? find_earlier_bases(job->repo, bases, left - 2, error) : NULL;
        MbOid earlier_base = { 0 };
        if (!earlier || !unite_bases(job, earlier, &earlier_base, error))
            return false;
        g_autoptr(MbChanges) changes =
            mb_changes_collect(repo, earlier_base, united, g_array_index(bases, MbOid, left - 2), error);
        const MbContentMerge merge = { repo, job->sandbox, changes, .for_base = true };
        if (!changes || !merge_changes(&merge, error) || !write_tree(repo, united, changes, &united, error))
            return false;
    }
    *base = united;
    return true;
}

static int compare_clashes(const void *a, const void *b)
{
    return strcmp((*(MbClash *const *)a)->path, (*(MbClash *const *)b)->path);
}

/* Returns whether the changes make a tree: none of them is a layout clash. */
static bool list_clashes(const MbChanges *changes, GPtrArray *clashes)
{
    bool makes_tree = true;
    for (guint i = 0; i < changes->list->len; i++) {
        const MbPathChange *change = changes->list->pdata[i];
        if (!change->clash)
            continue;
        MbClash *clash = g_new(MbClash, 1);
        *clash = (MbClash){ .path = g_strdup(change->path),
                            .kind = change->clash_kind,
                            .reason = g_strdup(change->clash),
                            .base = change->base,
                            .target = change->sides[MB_SIDE_TARGET],
                            .source = change->sides[MB_SIDE_SOURCE] };
        g_ptr_array_add(clashes, clash);
        makes_tree &= clash->kind != MB_CLASH_LAYOUT;
    }
    g_ptr_array_sort(clashes, compare_clashes);
    return makes_tree;
}

/* Copies a blob that a merge of bases or a text merge on top of it left in the sandbox. */
static bool keep_blob(MbRepo *from, MbRepo *to, MbEntry entry, GError **error)
{
    git_oid id = mb_oid_to_git(entry.id);
    g_autoptr(git_blob) blob = NULL;
    if (git_blob_lookup(&blob, from->git, &id) < 0 ||
        git_blob_create_from_buffer(&id, to->git, git_blob_rawcontent(blob), (size_t)git_blob_rawsize(blob)) < 0)
        return mb_fail_git(error, "cannot write a merged file");
    return true;
}

static bool keep_new_blobs(MbRepo *from, MbRepo *to, const MbChanges *changes, GError **error)
{
    for (guint i = 0; from != to && i < changes->list->len; i++) {
        const MbPathChange *change = changes->list->pdata[i];
        bool is_merged_text = mb_entry_is_file(change->result) &&
                              !mb_oid_equal(change->result.id, change->sides[MB_SIDE_TARGET].id) &&
                              !mb_oid_equal(change->result.id, change->sides[MB_SIDE_SOURCE].id);
        bool needs_base = change->clash && change->clash_kind == MB_CLASH_CONTENT && mb_entry_is_file(change->base);
        if ((is_merged_text && !keep_blob(from, to, change->result, error)) ||
            (needs_base && !keep_blob(from, to, change->base, error)))
            return false;
    }
    return true;
}

/* Returns the doubt that is left when git's opinion could not be had because of @failure, or NULL. */
static char *doubt_without_git(const GError *failure, const char *risk)
{
    if (failure->code != MB_ERROR_CONFIG)
        return g_strdup_printf("git could not check this merge (%s).", failure->message);
    if (!risk)
        return NULL;
    return g_strdup_printf("Only git can check this merge, because %s; install git 2.38 or newer to have it checked.",
                           risk);
}

static MbMerge *merge_diverged(MbRepo *repo, const GArray *bases, MbOid target, MbOid source, GError **error)
{
    g_autoptr(MbSandbox) sandbox = mb_sandbox_new(repo, target);
    Job job = { repo, sandbox, 0 };
    MbOid base = { 0 };
    if (!unite_bases(&job, bases, &base, error))
        return NULL;
    MbRepo *workplace = bases->len > 1 ? mb_sandbox_get_repo(sandbox, error) : repo;
    g_autoptr(MbChanges) changes = workplace ? mb_changes_collect(workplace, base, target, source, error) : NULL;
    if (!changes)
        return NULL;
    if (bases->len > 1)
        mb_changes_note_risk(changes, "the branches have %u merge bases", bases->len);
    bool review_is_due = mb_review_is_due(changes);
    const MbContentMerge content = { workplace, sandbox, changes, .for_base = false };
    if (!merge_changes(&content, error))
        return NULL;

    g_autoptr(MbMerge) merge = merge_new();
    g_autoptr(MbOpinion) opinion = NULL;
    if (review_is_due || changes->risk) {
        g_autoptr(GError) failure = NULL;
        opinion = mb_opinion_ask(sandbox, target, source, &failure);
        if (!opinion)
            merge->doubt = doubt_without_git(failure, changes->risk);
        else if (!mb_review(&content, target, opinion, &merge->doubt, error))
            return NULL;
    }
    if (list_clashes(changes, merge->clashes) &&
        (!keep_new_blobs(workplace, repo, changes, error) || !write_tree(repo, target, changes, &merge->tree, error)))
        return NULL;
    if (opinion && mb_merge_is_clean(merge) && !mb_oid_equal(merge->tree, opinion->tree))
        merge->doubt = g_strdup("git and mergebot merge to the same files, but to different trees.");
    return g_steal_pointer(&merge);
}

/* The result when one commit contains the other: the tree of the @newer. */
static MbMerge *take_whole(MbRepo *repo, MbOid newer, GError **error)
{
    g_autoptr(MbCommit) commit = mb_commit_read(repo, newer, error);
    if (!commit)
        return NULL;
    MbMerge *merge = merge_new();
    merge->tree = commit->tree;
    return merge;
}

MbMerge *mb_merge_commits(MbRepo *repo, MbOid target, MbOid source, GError **error)
{
    g_autoptr(GArray) bases = mb_history_merge_bases(repo, target, source, error);
    if (!bases)
        return NULL;
    if (bases->len == 0) {
        mb_fail(error, MB_ERROR_CONFIG,
                "%.12s and %.12s have unrelated histories; check the branch names, and that the clone is not shallow",
                source.hex, target.hex);
        return NULL;
    }
    MbOid first = g_array_index(bases, MbOid, 0);
    if (mb_oid_equal(first, source))
        return take_whole(repo, target, error);
    if (mb_oid_equal(first, target))
        return take_whole(repo, source, error);
    return merge_diverged(repo, bases, target, source, error);
}

/* Before 2.40, git can be given a base only as the common parent of two commits. */
MbMerge *mb_merge_against(MbRepo *repo, MbOid base, MbOid target, MbOid source, GError **error)
{
    MbOid parents[] = { MB_NO_OID, MB_NO_OID };
    if (!mb_commit_write_throwaway(repo, base, parents, &parents[0], error) ||
        !mb_commit_write_throwaway(repo, target, parents, &target, error) ||
        !mb_commit_write_throwaway(repo, source, parents, &source, error))
        return NULL;
    return mb_merge_commits(repo, target, source, error);
}
