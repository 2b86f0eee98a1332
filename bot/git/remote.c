/* Where the real branches live: chooses between a repository in place and a mirror with a transport. */
#include "bot/git/remote_private.h"

#include "bot/git/history.h"
#include "bot/git/tag.h"

MbRemote *mb_remote_new_in_place(MbRepo *repo)
{
    MbRemote *remote = g_new0(MbRemote, 1);
    remote->repo = repo;
    return remote;
}

static MbTransport *choose_transport(const MbAddress *address, const char *token, const char *directory)
{
    if (address->kind == MB_ADDRESS_HTTP)
        return mb_transport_new_http(address, token, directory);
    g_autofree char *git = g_find_program_in_path("git");
    return address->kind == MB_ADDRESS_SSH || git ? mb_transport_new_program(address, directory) : NULL;
}

MbRemote *mb_remote_new_mirrored(const char *url, const char *token, const char *directory, GError **error)
{
    g_autoptr(MbRemote) remote = g_new0(MbRemote, 1);
    remote->address = mb_address_parse(url, error);
    if (!remote->address)
        return NULL;
    remote->mirror = mb_mirror_lock(directory, error);
    if (!remote->mirror)
        return NULL;
    remote->repo = mb_mirror_open(remote->mirror, error);
    if (!remote->repo)
        return NULL;
    remote->transport = choose_transport(remote->address, token, mb_mirror_get_path(remote->mirror));
    return g_steal_pointer(&remote);
}

void mb_remote_free(MbRemote *remote)
{
    if (!remote)
        return;
    mb_transport_free(remote->transport);
    mb_repo_free(remote->repo);
    mb_mirror_free(remote->mirror);
    mb_address_free(remote->address);
    g_free(remote->default_branch);
    g_free(remote);
}

MbRepo *mb_remote_get_repo(MbRemote *remote)
{
    return remote->repo;
}

void mb_remote_note_failure(MbRemote *remote, const GError *error)
{
    if (remote->mirror && g_error_matches(error, MB_ERROR, MB_ERROR_GIT))
        mb_mirror_distrust(remote->mirror);
}

/* Puts an empty mirror behind the handle that callers already hold. */
static bool start_afresh(MbRemote *remote, const GError *damage, GError **error)
{
    g_autoptr(MbRepo) fresh = mb_mirror_rebuild(remote->mirror, damage, error);
    if (!fresh)
        return false;
    git_repository *stale = remote->repo->git;
    remote->repo->git = fresh->git;
    fresh->git = stale;
    return true;
}

bool mb_remote_fetch(MbRemote *remote, GError **error)
{
    if (!remote->mirror)
        return true;
    g_autoptr(GError) fault = NULL;
    /* Only the first fetch may rebuild: later, the mirror holds commits that the job has yet to push. */
    if (!mb_fetch_into_mirror(remote, &fault) && fault->code == MB_ERROR_GIT && !remote->has_fetched) {
        g_autoptr(GError) damage = g_steal_pointer(&fault);
        if (start_afresh(remote, damage, &fault))
            mb_fetch_into_mirror(remote, &fault);
    }
    if (fault) {
        g_propagate_prefixed_error(error, g_steal_pointer(&fault), "cannot fetch %s: ", remote->address->shown);
        return false;
    }
    remote->has_fetched = true;
    return true;
}

char *mb_remote_default_branch(MbRemote *remote)
{
    return remote->mirror ? g_strdup(remote->default_branch) : mb_in_place_default_branch(remote->repo);
}

void mb_push_clear(MbPush *push)
{
    g_clear_pointer(&push->reason, g_free);
}

void mb_remote_foresee_push(MbRemote *remote, const char *branch, MbPush *push)
{
    bool is_path = remote->mirror && remote->address->kind == MB_ADDRESS_LOCAL;
    g_autoptr(MbRepo) other = is_path ? mb_in_place_open(remote->address->path, NULL) : NULL;
    MbRepo *holder = remote->mirror ? other : remote->repo;
    char *reason = holder ? mb_in_place_explain_checkout(holder, branch) : NULL;
    *push = (MbPush){ .outcome = reason ? MB_PUSH_REFUSED : MB_PUSH_DONE, .reason = reason };
}

static bool check_move(MbRepo *repo, const MbMove *move, GError **error)
{
    if (!mb_branch_name_is_valid(move->name))
        return mb_fail(error, MB_ERROR_CONFIG, "'%s' is not a valid name for a branch", move->name);
    if (g_str_has_prefix(move->name, MB_BOT_BRANCH_PREFIX) || !mb_oid_is_set(move->expected))
        return true;
    bool grows = false;
    if (mb_oid_is_set(move->wanted) && !mb_history_contains(repo, move->wanted, move->expected, &grows, error))
        return false;
    return grows || mb_fail(error, MB_ERROR_GIT, "refusing to move '%s': it would lose commit %s", move->name,
                            move->expected.hex);
}

/* The push has happened whatever becomes of this, and the next fetch puts the mirror right. */
static void show_in_mirror(MbRemote *remote, const MbMove *move)
{
    git_oid wanted = mb_oid_to_git(move->wanted);
    g_autoptr(git_reference) ref = NULL;
    int rc = mb_oid_is_set(move->wanted) ? git_reference_create(&ref, remote->repo->git, move->ref, &wanted, true, NULL)
                                         : git_reference_remove(remote->repo->git, move->ref);
    if (rc < 0 && rc != GIT_ENOTFOUND)
        mb_remote_fetch(remote, NULL);
}

static bool make_move(MbRemote *remote, const MbMove *move, MbPush *push, GError **error)
{
    if (!remote->mirror)
        return mb_in_place_move(remote->repo, move, push, error);
    bool answered = remote->transport ? mb_push_to_server(remote, move, push, error)
                                      : mb_in_place_push(remote->repo, remote->address->path, move, push, error);
    if (!answered)
        g_prefix_error(error, "cannot push '%s' to %s: ", move->name, remote->address->shown);
    else if (push->outcome == MB_PUSH_DONE)
        show_in_mirror(remote, move);
    return answered;
}

bool mb_remote_push(MbRemote *remote, const char *branch, MbOid expected, MbOid wanted, MbPush *push, GError **error)
{
    g_autofree char *ref = g_strconcat("refs/heads/", branch, NULL);
    MbMove move = { .name = branch, .ref = ref, .expected = expected, .wanted = wanted };
    if (!check_move(remote->repo, &move, error))
        return false;
    /* git would refuse too, but advises lifting the guard, and can be configured to overwrite the work tree. */
    MbPush foreseen = { .outcome = MB_PUSH_DONE };
    if (remote->mirror)
        mb_remote_foresee_push(remote, branch, &foreseen);
    if (foreseen.outcome == MB_PUSH_REFUSED) {
        *push = foreseen;
        return true;
    }
    return make_move(remote, &move, push, error);
}

bool mb_remote_push_tag(MbRemote *remote, const char *name, MbOid id, MbPush *push, GError **error)
{
    g_autofree char *ref = g_strconcat("refs/tags/", name, NULL);
    return make_move(remote, &(MbMove){ .name = name, .ref = ref, .wanted = id, .is_tag = true }, push, error);
}
