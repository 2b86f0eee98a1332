/* Reads and writes commits, and follows their ancestry. */
#include "bot/git/history.h"

#include <git2/sys/commit.h>

#include "bot/git/private.h"

static MbPerson person_from_git(const git_signature *signature)
{
    return (MbPerson){ g_strdup(signature->name), g_strdup(signature->email), signature->when.time };
}

MbCommit *mb_commit_read(MbRepo *repo, MbOid id, GError **error)
{
    git_oid git_id = mb_oid_to_git(id);
    g_autoptr(git_commit) found = NULL;
    if (git_commit_lookup(&found, repo->git, &git_id) < 0) {
        mb_fail_git(error, "cannot read commit %s", id.hex);
        return NULL;
    }
    const char *message = git_commit_message(found);
    MbCommit *commit = g_new(MbCommit, 1);
    *commit = (MbCommit){
        .id = id,
        .tree = mb_oid_from_git(git_commit_tree_id(found)),
        .parents = g_new(MbOid, git_commit_parentcount(found)),
        .parent_count = git_commit_parentcount(found),
        .author = person_from_git(git_commit_author(found)),
        .committer = person_from_git(git_commit_committer(found)),
        .subject = g_strndup(message, strcspn(message, "\r\n")),
        .message = g_strdup(message),
    };
    for (unsigned i = 0; i < commit->parent_count; i++)
        commit->parents[i] = mb_oid_from_git(git_commit_parent_id(found, i));
    return commit;
}

MbOid mb_commit_find(MbRepo *repo, const char *name)
{
    g_autoptr(git_object) object = NULL;
    g_autoptr(git_object) commit = NULL;
    if (!*name || git_revparse_single(&object, repo->git, name) < 0 ||
        git_object_peel(&commit, object, GIT_OBJECT_COMMIT) < 0)
        return MB_NO_OID;
    return mb_oid_from_git(git_object_id(commit));
}

bool mb_commit_write(MbRepo *repo, MbOid tree, const MbOid parents[2], const MbPerson *author, const char *message,
                     MbOid *id, GError **error)
{
    g_autoptr(git_signature) signature = NULL;
    if (git_signature_new(&signature, author->name, author->email, author->time, 0) < 0)
        return mb_fail_git(error, "cannot commit as '%s <%s>'", author->name, author->email);

    const git_oid git_tree = mb_oid_to_git(tree);
    const git_oid first = mb_oid_to_git(parents[0]);
    const git_oid second = mb_oid_to_git(parents[1]);
    const git_oid *git_parents[] = { &first, &second };
    size_t count = !mb_oid_is_set(parents[0]) ? 0 : mb_oid_is_set(parents[1]) ? 2 : 1;
    git_oid written;
    if (git_commit_create_from_ids(&written, repo->git, NULL, signature, signature, NULL, message, &git_tree, count,
                                   git_parents) < 0)
        return mb_fail_git(error, "cannot write a commit");
    *id = mb_oid_from_git(&written);
    return true;
}

bool mb_commit_write_throwaway(MbRepo *repo, MbOid treeish, const MbOid parents[2], MbOid *id, GError **error)
{
    git_oid git_id = mb_oid_to_git(treeish);
    g_autoptr(git_object) object = NULL;
    g_autoptr(git_object) tree = NULL;
    if (git_object_lookup(&object, repo->git, &git_id, GIT_OBJECT_ANY) < 0 ||
        git_object_peel(&tree, object, GIT_OBJECT_TREE) < 0)
        return mb_fail_git(error, "cannot read the tree of %s", treeish.hex);
    /* Walks go by date, and a child that is older than its parents misleads them. */
    char name[] = "mergebot";
    MbPerson author = { name, name, 1 };
    for (int i = 0; i < 2 && mb_oid_is_set(parents[i]); i++) {
        g_autoptr(MbCommit) parent = mb_commit_read(repo, parents[i], error);
        if (!parent)
            return false;
        author.time = MAX(author.time, parent->committer.time + 1);
    }
    return mb_commit_write(repo, mb_oid_from_git(git_object_id(tree)), parents, &author, "Throwaway\n", id, error);
}

bool mb_history_contains(MbRepo *repo, MbOid tip, MbOid commit, bool *contains, GError **error)
{
    git_oid git_tip = mb_oid_to_git(tip);
    git_oid ancestor = mb_oid_to_git(commit);
    g_autoptr(git_odb) odb = NULL;
    int rc = git_repository_odb(&odb, repo->git);
    if (rc == 0 && git_odb_exists(odb, &ancestor) && git_odb_exists(odb, &git_tip))
        rc = mb_oid_equal(tip, commit) ? 1 : git_graph_descendant_of(repo->git, &git_tip, &ancestor);
    if (rc < 0)
        return mb_fail_git(error, "cannot follow the history of %s", tip.hex);
    *contains = rc == 1;
    return true;
}

GArray *mb_history_merge_bases(MbRepo *repo, MbOid a, MbOid b, GError **error)
{
    git_oid one = mb_oid_to_git(a);
    git_oid two = mb_oid_to_git(b);
    g_auto(git_oidarray) found = { 0 };
    int rc = git_merge_bases(&found, repo->git, &one, &two);
    if (rc < 0 && (rc != GIT_ENOTFOUND || git_error_last()->klass != GIT_ERROR_MERGE)) {
        mb_fail_git(error, "cannot find where %s and %s parted", a.hex, b.hex);
        return NULL;
    }
    return mb_oids_from_git(&found);
}

typedef struct {
    const MbOid *ids;
    size_t count;
    bool is_all; /* every branch */
} Tips;

static int start_walk(git_revwalk *walk, Tips tips, MbRange range)
{
    int rc = range.parents_first ? git_revwalk_sorting(walk, GIT_SORT_TOPOLOGICAL | GIT_SORT_REVERSE) : 0;
    if (rc == 0 && tips.is_all)
        rc = git_revwalk_push_glob(walk, "refs/heads");
    for (size_t i = 0; rc == 0 && i < tips.count; i++) {
        git_oid tip = mb_oid_to_git(tips.ids[i]);
        rc = git_revwalk_push(walk, &tip);
    }
    for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(range.hidden); i++) {
        git_oid hidden = mb_oid_to_git(range.hidden[i]);
        if (mb_oid_is_set(range.hidden[i]))
            rc = git_revwalk_hide(walk, &hidden);
    }
    return rc == 0 && range.first_parent ? git_revwalk_simplify_first_parent(walk) : rc;
}

static GPtrArray *list_commits(MbRepo *repo, Tips tips, MbRange range, GError **error)
{
    g_autoptr(GPtrArray) commits = g_ptr_array_new_with_free_func((GDestroyNotify)mb_commit_free);
    g_autoptr(git_revwalk) walk = NULL;
    git_oid id;
    int rc = git_revwalk_new(&walk, repo->git);
    if (rc == 0)
        rc = start_walk(walk, tips, range);
    while (rc == 0 && (range.limit == 0 || commits->len < range.limit) && (rc = git_revwalk_next(&id, walk)) == 0) {
        MbCommit *commit = mb_commit_read(repo, mb_oid_from_git(&id), error);
        if (!commit)
            return NULL;
        g_ptr_array_add(commits, commit);
    }
    if (rc == 0 || rc == GIT_ITEROVER)
        return g_steal_pointer(&commits);
    mb_fail_git(error, "cannot follow the history of %s", tips.count == 1 ? tips.ids[0].hex : "the branches");
    return NULL;
}

GPtrArray *mb_history_list(MbRepo *repo, MbRange range, GError **error)
{
    return list_commits(repo, (Tips){ .ids = &range.tip, .count = 1 }, range, error);
}

GPtrArray *mb_history_list_many(MbRepo *repo, const GArray *tips, MbRange range, GError **error)
{
    return list_commits(repo, (Tips){ .ids = (const MbOid *)tips->data, .count = tips->len }, range, error);
}

GPtrArray *mb_history_list_all(MbRepo *repo, GError **error)
{
    return list_commits(repo, (Tips){ .is_all = true }, (MbRange){ 0 }, error);
}
