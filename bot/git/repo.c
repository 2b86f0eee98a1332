/* A local repository, and its branches and tags. */
#include "bot/git/private.h"

#include <git2/odb_backend.h>

#include "bot/sys/files.h"

enum {
    SCRATCH_PRIORITY = 1000
};

static const char *last_message(void)
{
    const git_error *last = git_error_last();
    return last && last->message ? last->message : "libgit2 gave no reason";
}

bool mb_fail_git(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    bool is_missing = strstr(last_message(), "object not found");
    return mb_fail(error, MB_ERROR_GIT, "%s: %s%s", what, last_message(),
                   is_missing ? "; if the repository is shallow, run `git fetch --unshallow`" : "");
}

MbOid mb_oid_from_git(const git_oid *id)
{
    MbOid result = { 0 };
    if (!git_oid_is_zero(id))
        git_oid_tostr(result.hex, sizeof result.hex, id);
    return result;
}

git_oid mb_oid_to_git(MbOid id)
{
    git_oid result = { 0 };
    if (mb_oid_is_set(id))
        git_oid_fromstr(&result, id.hex);
    return result;
}

GArray *mb_oids_from_git(const git_oidarray *ids)
{
    GArray *result = g_array_new(false, false, sizeof(MbOid));
    for (size_t i = 0; i < ids->count; i++) {
        MbOid id = mb_oid_from_git(&ids->ids[i]);
        g_array_append_val(result, id);
    }
    return result;
}

git_merge_file_input mb_text_to_git(const char *text)
{
    return (git_merge_file_input){ .version = GIT_MERGE_FILE_INPUT_VERSION, .ptr = text, .size = strlen(text) };
}

bool mb_object_exists(MbRepo *repo, MbOid id)
{
    const git_oid wanted = mb_oid_to_git(id);
    g_autoptr(git_odb) odb = NULL;
    return git_repository_odb(&odb, repo->git) == 0 && git_odb_exists(odb, &wanted);
}

bool mb_object_write(MbRepo *repo, git_object_t type, const void *data, size_t size, MbOid *id)
{
    g_autoptr(git_odb) odb = NULL;
    git_oid written;
    if (git_repository_odb(&odb, repo->git) < 0 || git_odb_write(&written, odb, size > 0 ? data : "", size, type) < 0)
        return false;
    *id = mb_oid_from_git(&written);
    return true;
}

static MbRepo *wrap(git_repository *git)
{
    MbRepo *repo = g_new0(MbRepo, 1);
    repo->git = git;
    return repo;
}

MbRepo *mb_repo_discover(const char *directory, GError **error)
{
    git_repository *git = NULL;
    int rc = git_repository_open_ext(&git, directory, 0, NULL);
    if (rc == 0)
        return wrap(git);
    if (strstr(last_message(), "safe.directory") || rc == GIT_EOWNER)
        mb_fail(error, MB_ERROR_CONFIG,
                "the repository at '%s' belongs to another user; run as its owner, or add it to git's safe.directory",
                directory);
    else if (rc == GIT_ENOTFOUND)
        mb_fail(error, MB_ERROR_CONFIG, "'%s' is not in a git repository; name a clone with -C, or use --repo",
                directory);
    else
        mb_fail(error, MB_ERROR_CONFIG,
                "cannot read the repository at '%s' (%s); SHA-256 is not supported, and for a clone in "
                "another format, use --repo",
                directory, last_message());
    return NULL;
}

MbRepo *mb_repo_open(const char *git_dir, GError **error)
{
    git_repository *git = NULL;
    if (git_repository_open_bare(&git, git_dir) == 0)
        return wrap(git);
    mb_fail_git(error, "cannot open the repository at '%s'", git_dir);
    return NULL;
}

void mb_repo_free(MbRepo *repo)
{
    if (!repo)
        return;
    git_repository_free(repo->git);
    if (repo->scratch)
        mb_files_remove_tree(repo->scratch);
    g_free(repo->scratch);
    g_free(repo);
}

const char *mb_repo_get_path(const MbRepo *repo)
{
    return git_repository_commondir(repo->git);
}

bool mb_repo_use_scratch(MbRepo *repo, GError **error)
{
    g_assert(!repo->scratch);
    repo->scratch = mb_files_make_temporary_directory(error);
    if (!repo->scratch)
        return false;

    g_autoptr(git_odb) odb = NULL;
    git_odb_backend *loose = NULL;
    if (git_repository_odb(&odb, repo->git) < 0 || git_odb_backend_loose(&loose, repo->scratch, 1, 0, 0, 0) < 0 ||
        git_odb_add_backend(odb, loose, SCRATCH_PRIORITY) < 0)
        return mb_fail_git(error, "cannot keep new objects in '%s'", repo->scratch);
    return true;
}

GStrv mb_repo_object_directories(const MbRepo *repo)
{
    GStrv directories = g_new0(char *, 3);
    directories[0] = g_build_filename(mb_repo_get_path(repo), "objects", NULL);
    directories[1] = g_strdup(repo->scratch);
    return directories;
}

bool mb_repo_branch_tip(MbRepo *repo, const char *branch, MbOid *tip, GError **error)
{
    g_autofree char *name = g_strconcat("refs/heads/", branch, NULL);
    git_oid id = { 0 };
    int rc = git_reference_name_to_id(&id, repo->git, name);
    if (rc < 0 && rc != GIT_ENOTFOUND && rc != GIT_EINVALIDSPEC)
        return mb_fail_git(error, "cannot read branch '%s'", branch);
    *tip = rc < 0 ? MB_NO_OID : mb_oid_from_git(&id);
    return true;
}

static MbOid peel_to_commit(const git_reference *ref)
{
    if (git_reference_type(ref) != GIT_REFERENCE_DIRECT) /* an alias for another branch is no branch of its own */
        return MB_NO_OID;
    if (git_reference_is_branch(ref))
        return mb_oid_from_git(git_reference_target(ref));
    g_autoptr(git_object) commit = NULL;
    return git_reference_peel(&commit, ref, GIT_OBJECT_COMMIT) < 0 ? MB_NO_OID : mb_oid_from_git(git_object_id(commit));
}

static GPtrArray *list_refs(MbRepo *repo, const char *prefix, GError **error)
{
    g_autofree char *glob = g_strconcat(prefix, "*", NULL);
    g_autoptr(GPtrArray) refs = mb_refs_new();
    g_autoptr(git_reference_iterator) iterator = NULL;
    int rc = git_reference_iterator_glob_new(&iterator, repo->git, glob);
    while (rc == 0) {
        g_autoptr(git_reference) ref = NULL;
        rc = git_reference_next(&ref, iterator);
        MbOid commit = rc == 0 ? peel_to_commit(ref) : MB_NO_OID;
        if (mb_oid_is_set(commit))
            mb_refs_add(refs, git_reference_name(ref) + strlen(prefix), commit);
    }
    if (rc == GIT_ITEROVER)
        return g_steal_pointer(&refs);
    mb_fail_git(error, "cannot list %s", glob);
    return NULL;
}

GPtrArray *mb_repo_list_branches(MbRepo *repo, GError **error)
{
    return list_refs(repo, "refs/heads/", error);
}

GPtrArray *mb_repo_list_tags(MbRepo *repo, GError **error)
{
    return list_refs(repo, "refs/tags/", error);
}

char *mb_repo_head_branch(MbRepo *repo)
{
    g_autoptr(git_reference) head = NULL;
    if (git_reference_lookup(&head, repo->git, "HEAD") < 0)
        return NULL;
    const char *target = git_reference_symbolic_target(head);
    return target && g_str_has_prefix(target, "refs/heads/") ? g_strdup(target + strlen("refs/heads/")) : NULL;
}

bool mb_branch_name_is_valid(const char *name)
{
    int valid = 0;
    return git_branch_name_is_valid(&valid, name) == 0 && valid;
}
