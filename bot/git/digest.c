/* A digest of a repository's branches, tags and default branch. */
#include "bot/git/digest.h"

#include "bot/git/remote_private.h"

#define HEADS "refs/heads/"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbTransport, mb_transport_free)

static void add_ref(GPtrArray *lines, const char *name, const git_oid *id)
{
    bool is_peeled = g_str_has_suffix(name, "^{}");
    if (id && !is_peeled && (g_str_has_prefix(name, HEADS) || g_str_has_prefix(name, "refs/tags/")))
        g_ptr_array_add(lines, g_strconcat(name, " ", mb_oid_from_git(id).hex, "\n", NULL));
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *digest(GPtrArray *lines, const char *default_branch)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_ptr_array_sort(lines, by_text);
    for (guint i = 0; i < lines->len; i++)
        g_checksum_update(sum, lines->pdata[i], -1);
    if (default_branch)
        g_checksum_update(sum, (const guchar *)default_branch, -1);
    return g_strdup(g_checksum_get_string(sum));
}

char *mb_digest_of_server(const char *url, const char *token, GError **error)
{
    g_autoptr(MbAddress) address = mb_address_parse(url, error);
    if (!address)
        return NULL;
    g_autoptr(MbTransport) transport = mb_transport_new_http(address, token, g_get_tmp_dir());
    MbRepo none = { 0 };
    g_autoptr(git_remote) connection =
        mb_transport_connect(transport, &none, GIT_DIRECTION_FETCH, (MbInterest){ 0 }, error);
    if (!connection)
        return NULL;
    const git_remote_head **heads = NULL;
    size_t count = 0;
    if (git_remote_ls(&heads, &count, connection) < 0) {
        mb_fail_git(error, "cannot list the remote's refs");
        return NULL;
    }
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    const char *default_branch = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *target = heads[i]->symref_target;
        add_ref(lines, heads[i]->name, &heads[i]->oid);
        if (g_str_equal(heads[i]->name, "HEAD") && target && g_str_has_prefix(target, HEADS))
            default_branch = target + strlen(HEADS);
    }
    return digest(lines, default_branch);
}

static int add_local_ref(git_reference *taken, void *lines)
{
    g_autoptr(git_reference) ref = taken;
    add_ref(lines, git_reference_name(ref), git_reference_target(ref));
    return 0;
}

char *mb_digest_of_fetched(MbRemote *remote, GError **error)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    if (git_reference_foreach(remote->repo->git, add_local_ref, lines) < 0) {
        mb_fail_git(error, "cannot list the mirror's refs");
        return NULL;
    }
    return digest(lines, remote->default_branch);
}
