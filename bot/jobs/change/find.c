/* Works out which commits a person means by "COMMIT" or "#PR". */
#include "bot/jobs/change/find.h"

#include "bot/forge/missing_pull.h"
#include "bot/git/history.h"
#include "bot/git/merge.h"
#include "bot/jobs/heads.h"
#include "rules/revert/message.h"

#define NUMBER "#%" G_GINT64_FORMAT

enum {
    LISTED_COMMITS = 250 /* of a pull request: GitHub tells no more */
};

void mb_past_change_free(MbPastChange *change)
{
    if (!change)
        return;
    mb_commit_free(change->last);
    g_ptr_array_unref(change->parts);
    g_free(change->title);
    mb_pull_free(change->pull);
    g_free(change);
}

/* What a root commit is the difference from. */
static bool write_empty_start(MbRepo *repo, MbOid *id, GError **error)
{
    static const MbOid empty_tree = { "4b825dc642cb6eb9a060e54bf8d69288fbee4904" };
    return mb_commit_write_throwaway(repo, empty_tree, (MbOid[]){ MB_NO_OID, MB_NO_OID }, id, error);
}

static MbPastChange *read_commit(MbRepo *repo, MbOid id, GError **error)
{
    g_autoptr(MbPastChange) change = g_new0(MbPastChange, 1);
    change->parts = g_ptr_array_new_with_free_func((GDestroyNotify)mb_commit_free);
    if (!(change->last = mb_commit_read(repo, id, error)))
        return NULL;
    if (change->last->parent_count > 0)
        change->before = change->last->parents[0];
    else if (!write_empty_start(repo, &change->before, error))
        return NULL;
    change->title = mb_message_read_title(change->last->message);
    change->number = mb_subject_read_number(change->last->subject);
    if (change->last->parent_count <= 1)
        return g_steal_pointer(&change);

    g_autoptr(GPtrArray) brought = mb_history_list(repo, (MbRange){ .tip = id, .hidden = { change->before } }, error);
    for (guint i = 0; brought && i < brought->len; i++)
        if (((const MbCommit *)brought->pdata[i])->parent_count == 1)
            g_ptr_array_add(change->parts, g_steal_pointer(&brought->pdata[i]));
    return brought ? g_steal_pointer(&change) : NULL;
}

/* Takes the commit's subject out of @messages, if one of them has it. */
/* Returns the commits that end in the merge commit and repeat the pull request's subjects, newest first. */
static GPtrArray *list_repeated(MbProject *project, const MbPull *pull, GError **error)
{
    g_autoptr(GPtrArray) messages = mb_forge_list_pull_messages(project->forge, pull, error);
    if (!messages)
        return NULL;
    const MbRange range = { .tip = pull->merge_commit, .first_parent = true, .limit = MAX(messages->len, 1) };
    g_autoptr(GPtrArray) run = mb_history_list(project->repo, range, error);
    for (guint i = 0; run && i < run->len; i++) {
        const MbCommit *commit = run->pdata[i];
        bool belongs = commit->parent_count == 1 && mb_messages_take_subject(messages, commit);
        /* A pull request that builds on another still lists that one's commits. */
        g_autoptr(MbPull) other = NULL;
        if (belongs && i > 0 && !mb_forge_find_merged_pull(project->forge, commit->id, &other, error))
            return NULL;
        if (!belongs || (other && other->number != pull->number && g_str_equal(other->base, pull->base)))
            g_ptr_array_set_size(run, (int)i);
    }
    return g_steal_pointer(&run);
}

static bool fail_extent(const MbPull *pull, GError **error)
{
    return mb_fail(error, MB_ERROR_CONFIG,
                   "cannot tell which of the commits up to %.12s came with " NUMBER "; name them one by one instead",
                   pull->merge_commit.hex, pull->number);
}

static bool looks_squashed(const MbPastChange *change, const MbPull *pull)
{
    return pull->commit_count == 1 || mb_subject_read_number(change->last->subject) == pull->number;
}

/* The forge names only the last commit of a rebased pull request, and does not say that it was rebased. Subjects
 * suggest where it starts; merging its head there must then give the same tree. */
static bool widen_to_rebased(MbProject *project, MbPastChange *change, const MbPull *pull, GError **error)
{
    if (change->last->parent_count > 1 || looks_squashed(change, pull))
        return true;
    if (pull->commit_count > LISTED_COMMITS)
        return fail_extent(pull, error);
    g_autoptr(GPtrArray) run = list_repeated(project, pull, error);
    if (!run || run->len < 2)
        return run != NULL;

    MbOid before = ((const MbCommit *)run->pdata[run->len - 1])->parents[0];
    g_autofree char *ref = g_strdup_printf("refs/pull/%" G_GINT64_FORMAT "/head", pull->number);
    if (!mb_remote_fetch_commit(project->remote, ref, pull->head_commit, error))
        return false;
    g_autoptr(MbMerge) merge = mb_merge_commits(project->repo, before, pull->head_commit, error);
    if (!merge)
        return false;
    if (!mb_merge_is_clean(merge) || !mb_oid_equal(merge->tree, change->last->tree))
        return fail_extent(pull, error);
    change->before = before;
    g_ptr_array_extend_and_steal(change->parts, g_steal_pointer(&run));
    return true;
}

/* The forge also calls a pull request merged whose head came by a fast-forward, or inside another branch. The merge
 * that it names then brought other people's work. */
static bool check_own_merge(MbRepo *repo, const MbPastChange *change, const MbPull *pull, GError **error)
{
    const MbCommit *merge = change->last;
    if (merge->parent_count <= 1 || (merge->parent_count == 2 && mb_oid_equal(merge->parents[1], pull->head_commit)))
        return true;
    bool has_head = false; /* it has not, if the commits were rebased before the merge */
    return mb_history_contains(repo, merge->id, pull->head_commit, &has_head, error) &&
           (!has_head || fail_extent(pull, error));
}

static void adopt_pull(MbPastChange *change, MbPull *pull)
{
    change->pull = pull;
    change->number = pull->number;
    if (!change->is_part) {
        g_free(change->title);
        change->title = g_strdup(pull->title);
    }
}

static MbPastChange *ask_forge(MbProject *project, int64_t number, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbPull) pull = mb_forge_get_pull(project->forge, number, false, &fault);
    if (!pull) {
        if (fault->code == MB_ERROR_FORGE && mb_forge_lacks_pull(project->forge, number))
            mb_fail(error, MB_ERROR_CONFIG, "there is no pull request " NUMBER "; check the number", number);
        else
            g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    if (pull->state != MB_PULL_MERGED) {
        mb_fail(error, MB_ERROR_CONFIG, NUMBER " has not been merged, so no branch holds it", number);
        return NULL;
    }
    /* It may have been merged since the last fetch. */
    MbOid merged = mb_commit_find(project->repo, pull->merge_commit.hex);
    if (!mb_oid_is_set(merged) && !mb_remote_fetch(project->remote, error))
        return NULL;
    if (!mb_oid_is_set(mb_commit_find(project->repo, pull->merge_commit.hex))) {
        mb_fail(error, MB_ERROR_CONFIG, "the commit that merged " NUMBER " is on no branch; name a commit instead",
                number);
        return NULL;
    }
    g_autoptr(MbPastChange) change = read_commit(project->repo, pull->merge_commit, error);
    if (!change || !check_own_merge(project->repo, change, pull, error) ||
        !widen_to_rebased(project, change, pull, error))
        return NULL;
    adopt_pull(change, g_steal_pointer(&pull));
    return g_steal_pointer(&change);
}

/* Lends a commit that bears the number of @oldest and is no copy of it, or NULL. */
static const MbCommit *find_rival(const GPtrArray *commits, const MbCommit *oldest)
{
    int64_t number = mb_subject_read_number(oldest->subject);
    g_autofree char *title = mb_message_read_title(oldest->message);
    for (guint i = 0; i < commits->len; i++) {
        const MbCommit *commit = commits->pdata[i];
        if (commit == oldest || mb_subject_read_number(commit->subject) != number)
            continue;
        g_auto(GStrv) picked = mb_message_list_picked(commit->message);
        bool is_copy = strstr(commit->message, title) || mb_ids_name(picked, oldest->id);
        if (!is_copy || commit->parent_count > oldest->parent_count)
            return commit;
    }
    return NULL;
}

/* A cherry-pick keeps the subject, so the oldest commit is the one that was merged. */
static MbPastChange *search_subjects(MbRepo *repo, int64_t number, GError **error)
{
    g_autoptr(GPtrArray) commits = mb_history_list_all(repo, error);
    if (!commits)
        return NULL;
    const MbCommit *oldest = NULL;
    for (guint i = 0; i < commits->len; i++) {
        const MbCommit *commit = commits->pdata[i];
        if (mb_subject_read_number(commit->subject) == number &&
            (!oldest || commit->committer.time <= oldest->committer.time))
            oldest = commit;
    }
    const MbCommit *rival = oldest ? find_rival(commits, oldest) : NULL;
    if (!oldest)
        mb_fail(error, MB_ERROR_CONFIG,
                "no commit's subject names " NUMBER ", and there is no forge to ask; name the commit instead", number);
    else if (rival)
        mb_fail(error, MB_ERROR_CONFIG,
                "both %.12s and %.12s name " NUMBER ", and there is no forge to ask; name a commit instead",
                oldest->id.hex, rival->id.hex, number);
    else
        return read_commit(repo, oldest->id, error);
    return NULL;
}

static bool find_pull(MbProject *project, MbPastChange *change, GError **error)
{
    g_autoptr(MbPull) pull = NULL;
    if (!mb_forge_find_merged_pull(project->forge, change->last->id, &pull, error))
        return false;
    change->number = 0; /* what the subject says may be a number of another repository */
    if (!pull)
        return true;
    bool is_last = mb_oid_equal(pull->merge_commit, change->last->id);
    if (!is_last && g_str_has_prefix(pull->head, MB_FORWARD_PREFIX)) /* it only passed through that one */
        return true;
    change->is_part = !is_last;
    if (!change->is_part && change->last->parent_count == 1 && !looks_squashed(change, pull)) {
        g_autoptr(GPtrArray) run = list_repeated(project, pull, error);
        if (!run)
            return false;
        change->is_part = run->len > 1;
    }
    adopt_pull(change, g_steal_pointer(&pull));
    return true;
}

static MbPastChange *find_commit(MbProject *project, const char *name, GError **error)
{
    static MbPattern *local;
    if (project->remote_name && mb_pattern_search(&local, "^(?:HEAD\\b|@)", name)) {
        mb_fail(error, MB_ERROR_CONFIG, "mergebot sees the remote, and not your '%s'; give the commit's id", name);
        return NULL;
    }
    MbOid id = mb_commit_find(project->repo, name);
    g_autofree char *remote = project->remote_name ? g_strconcat(project->remote_name, "/", NULL) : NULL;
    if (!mb_oid_is_set(id) && remote && g_str_has_prefix(name, remote))
        id = mb_commit_find(project->repo, name + strlen(remote));
    if (!mb_oid_is_set(id)) {
        mb_fail(error, MB_ERROR_CONFIG,
                "'%s' names no single commit; give the id of one that is pushed, or a pull request as '#12'", name);
        return NULL;
    }
    g_autoptr(MbPastChange) change = read_commit(project->repo, id, error);
    return change && (!project->forge || find_pull(project, change, error)) ? g_steal_pointer(&change) : NULL;
}

MbPastChange *mb_change_find(MbProject *project, const char *name, GError **error)
{
    if (name[0] != '#')
        return find_commit(project, name, error);
    int64_t number = 0;
    if (!g_ascii_string_to_signed(name + 1, 10, 1, G_MAXINT32, &number, NULL)) {
        mb_fail(error, MB_ERROR_CONFIG, "'%s' is no pull request's number; write it as '#12'", name);
        return NULL;
    }
    return project->forge ? ask_forge(project, number, error) : search_subjects(project->repo, number, error);
}
