/* Makes a mirror's branches and tags those of its remote. Objects come first, so no ref ever lacks its history. */
#include "bot/git/remote_private.h"

#include "bot/sys/log.h"

enum {
    LOOSE_REF_LIMIT = 50,
};

static int show_progress(const git_indexer_progress *progress, G_GNUC_UNUSED void *payload)
{
    if (progress->received_objects < progress->total_objects)
        mb_log_progress("fetching objects", progress->received_objects, progress->total_objects);
    else
        mb_log_progress("indexing objects", progress->indexed_objects, progress->total_objects);
    return 0;
}

/* Downloads @ref or, for NULL, the branches and tags. */
static bool download(git_remote *connection, const char *ref)
{
    g_autofree char *one = g_strdup(ref);
    char heads[] = "+refs/heads/*:refs/heads/*";
    char tags[] = "+refs/tags/*:refs/tags/*";
    git_strarray refspecs = { (char *[]){ one ? one : heads, tags }, one ? 1 : 2 };
    git_fetch_options options;
    git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
    options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
    options.callbacks.transfer_progress = show_progress;
    int rc = git_remote_download(connection, &refspecs, &options);
    mb_log_progress_end();
    return rc == 0;
}

/* A peeled tag, "v1^{}", is among the names that are not valid. */
static bool is_mirrored(const char *name)
{
    int valid = 0;
    return (g_str_has_prefix(name, "refs/heads/") || g_str_has_prefix(name, "refs/tags/")) &&
           git_reference_name_is_valid(&valid, name) == 0 && valid;
}

/* Deletes every ref that is not in @wanted, and takes those that are already right out of @wanted. */
static bool prune(git_repository *git, GHashTable *wanted, GError **error)
{
    g_auto(git_strarray) names = { 0 };
    if (git_reference_list(&names, git) < 0)
        return mb_fail_git(error, "cannot list the mirror's refs");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.strings[i];
        const git_oid *id = g_hash_table_lookup(wanted, name);
        git_oid current;
        if (!id && git_reference_remove(git, name) < 0)
            return mb_fail_git(error, "cannot delete %s from the mirror", name);
        if (id && git_reference_name_to_id(&current, git, name) == 0 && git_oid_equal(id, &current))
            g_hash_table_remove(wanted, name);
    }
    return true;
}

static bool write_refs(MbRepo *repo, GHashTable *wanted, GError **error)
{
    git_repository *git = repo->git;
    GHashTableIter iterator;
    gpointer name = NULL;
    gpointer id = NULL;
    g_hash_table_iter_init(&iterator, wanted);
    while (g_hash_table_iter_next(&iterator, &name, &id)) {
        g_autoptr(git_reference) ref = NULL;
        if (!mb_object_exists(repo, mb_oid_from_git(id)))
            return mb_fail(error, MB_ERROR_NETWORK, "the server did not send %s; run again", (char *)name);
        if (git_reference_create(&ref, git, name, id, true, NULL) < 0)
            return mb_fail_git(error, "cannot write %s in the mirror", (char *)name);
    }
    if (g_hash_table_size(wanted) <= LOOSE_REF_LIMIT)
        return true;
    git_refdb *refdb = NULL;
    bool packed = git_repository_refdb(&refdb, git) == 0 && git_refdb_compress(refdb) == 0;
    git_refdb_free(refdb);
    return packed || mb_fail_git(error, "cannot pack the mirror's refs");
}

/* Prunes first, because a branch "a" stands in the way of its successor "a/b". */
static bool update_refs(MbRemote *remote, git_remote *connection, GError **error)
{
    const git_remote_head **heads = NULL;
    size_t count = 0;
    if (git_remote_ls(&heads, &count, connection) < 0)
        return mb_fail_git(error, "cannot list the remote's refs");

    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    g_clear_pointer(&remote->default_branch, g_free);
    for (size_t i = 0; i < count; i++) {
        const char *target = heads[i]->symref_target;
        if (is_mirrored(heads[i]->name))
            g_hash_table_insert(wanted, heads[i]->name, (gpointer)&heads[i]->oid);
        else if (g_str_equal(heads[i]->name, "HEAD") && target && g_str_has_prefix(target, "refs/heads/"))
            remote->default_branch = g_strdup(target + strlen("refs/heads/"));
    }
    return prune(remote->repo->git, wanted, error) && write_refs(remote->repo, wanted, error);
}

static bool fetch_from_server(MbRemote *remote, GError **error)
{
    g_autoptr(git_remote) connection =
        mb_transport_connect(remote->transport, remote->repo, GIT_DIRECTION_FETCH, (MbInterest){ 0 }, error);
    if (!connection)
        return false;
    return download(connection, NULL) ? update_refs(remote, connection, error)
                                      : mb_transport_fail(remote->transport, error);
}

/* Without git to serve it, libgit2 reads a local repository itself. */
static bool fetch_from_directory(MbRemote *remote, GError **error)
{
    g_autoptr(git_remote) connection = NULL;
    if (mb_transport_new_remote(&connection, remote->repo, remote->address) < 0 ||
        git_remote_connect(connection, GIT_DIRECTION_FETCH, NULL, NULL, NULL) < 0)
        return mb_fail(error, MB_ERROR_FORGE, "no repository can be read there; check the path, and who owns it");
    if (!download(connection, NULL))
        return mb_fail_git(error, "the transfer failed");
    return update_refs(remote, connection, error);
}

bool mb_fetch_into_mirror(MbRemote *remote, GError **error)
{
    if (!remote->transport)
        return fetch_from_directory(remote, error);
    for (int attempt = 0;; attempt++) {
        g_autoptr(GError) fault = NULL;
        if (fetch_from_server(remote, &fault))
            return true;
        if (!mb_transport_pause_for_retry(remote->transport, fault, attempt)) {
            g_propagate_error(error, g_steal_pointer(&fault));
            return false;
        }
    }
}

bool mb_remote_fetch_commit(MbRemote *remote, const char *ref, MbOid commit, GError **error)
{
    if (remote->transport && !mb_object_exists(remote->repo, commit)) {
        g_autoptr(git_remote) connection = mb_transport_connect(remote->transport, remote->repo, GIT_DIRECTION_FETCH,
                                                                (MbInterest){ .ref = ref }, error);
        if (!connection)
            return false;
        if (!download(connection, ref))
            return mb_transport_fail(remote->transport, error);
    }
    return mb_object_exists(remote->repo, commit) ||
           mb_fail(error, MB_ERROR_NETWORK, "%s is not at %s yet, or no longer; try again", ref, commit.hex);
}
