/* A cached bare repository on disk.
 *
 * 1. Only the holder of the lock touches it, so any lock file or temporary file found inside is a dead process's.
 * 2. It appears and disappears by a rename, and holds neither the remote's URL nor a credential.
 * 3. It is only a cache: whatever is wrong with it, an empty one is a correct replacement. */
#include "bot/git/mirror.h"

#include <errno.h>
#include <ftw.h>
#include <glib/gstdio.h>

#include "bot/git/directory.h"
#include "bot/git/packs.h"
#include "bot/sys/files.h"
#include "bot/sys/lock.h"
#include "bot/sys/log.h"

struct MbMirror {
    char *path;
    char *work;     /* beside it: where its replacement, or its new pack, is put together */
    char *distrust; /* a file inside it, whose presence asks for a full check */
    MbLock *lock;
};

static MbMirror *mirror_new(const char *path, MbLock *lock)
{
    MbMirror *mirror = g_new(MbMirror, 1);
    mirror->path = g_strdup(path);
    mirror->work = g_strconcat(path, ".work", NULL);
    mirror->distrust = g_build_filename(path, "distrusted", NULL);
    mirror->lock = lock;
    return mirror;
}

MbMirror *mb_mirror_lock(const char *directory, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(directory, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0700) < 0) {
        mb_fail(error, MB_ERROR_SYSTEM, "cannot make '%s': %s; point MERGEBOT_CACHE_DIR at a writable directory",
                parent, g_strerror(errno));
        return NULL;
    }
    g_autofree char *lock_path = g_strconcat(path, MB_MIRROR_LOCK_SUFFIX, NULL);
    MbLock *lock = mb_lock_take(lock_path, error);
    return lock ? mirror_new(path, lock) : NULL;
}

void mb_mirror_free(MbMirror *mirror)
{
    if (!mirror)
        return;
    mb_lock_release(mirror->lock);
    g_free(mirror->path);
    g_free(mirror->work);
    g_free(mirror->distrust);
    g_free(mirror);
}

const char *mb_mirror_get_path(const MbMirror *mirror)
{
    return mirror->path;
}

void mb_mirror_distrust(MbMirror *mirror)
{
    g_file_set_contents(mirror->distrust, "", 0, NULL);
}

static bool make_work_directory(const MbMirror *mirror, GError **error)
{
    mb_files_remove_tree(mirror->work);
    return g_mkdir(mirror->work, 0700) == 0 ||
           mb_fail(error, MB_ERROR_SYSTEM, "cannot make '%s': %s", mirror->work, g_strerror(errno));
}

static bool discard(const MbMirror *mirror, GError **error)
{
    mb_files_remove_tree(mirror->work);
    if (g_rename(mirror->path, mirror->work) < 0 && errno != ENOENT)
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot remove '%s': %s", mirror->path, g_strerror(errno));
    mb_files_remove_tree(mirror->work);
    return true;
}

bool mb_mirror_remove_if_idle(const char *directory)
{
    g_autofree char *lock_path = g_strconcat(directory, MB_MIRROR_LOCK_SUFFIX, NULL);
    MbLock *lock = NULL;
    if (!mb_lock_try(lock_path, &lock, NULL) || !lock)
        return false;
    MbMirror *mirror = mirror_new(directory, lock);
    bool is_gone = discard(mirror, NULL);
    mb_mirror_free(mirror);
    return is_gone;
}

static bool replace_by_empty(const MbMirror *mirror, GError **error)
{
    if (!discard(mirror, error) || !make_work_directory(mirror, error))
        return false;

    g_autoptr(git_repository) git = NULL;
    g_autoptr(git_config) config = NULL;
    if (git_repository_init(&git, mirror->work, true) < 0 || git_repository_config(&config, git) < 0 ||
        git_config_set_bool(config, "core.logAllRefUpdates", false) < 0)
        return mb_fail_git(error, "cannot make a mirror in '%s'", mirror->work);
    return (g_chmod(mirror->work, 0700) == 0 && g_rename(mirror->work, mirror->path) == 0) ||
           mb_fail(error, MB_ERROR_SYSTEM, "cannot make '%s': %s", mirror->path, g_strerror(errno));
}

static int remove_leftover(const char *path, G_GNUC_UNUSED const struct stat *status, int type, struct FTW *place)
{
    const char *name = path + place->base;
    g_autofree char *parent = g_strndup(path, (gsize)place->base);
    if (type == FTW_D) /* the directories of loose objects are many, and hold no leftovers */
        return place->level == 2 && strlen(name) == 2 && g_str_has_suffix(parent, "/objects/") ? FTW_SKIP_SUBTREE
                                                                                               : FTW_CONTINUE;
    bool in_packs = place->level == 3 && g_str_has_suffix(parent, "/objects/pack/");
    if (g_str_has_suffix(name, ".lock") || (place->level <= 2 && g_str_has_prefix(name, "tmp_")) ||
        (in_packs && !g_str_has_prefix(name, "pack-")))
        g_unlink(path);
    return FTW_CONTINUE;
}

static void remove_leftovers(const MbMirror *mirror)
{
    enum {
        OPEN_DIRECTORIES = 16
    };
    mb_files_remove_tree(mirror->work);
    nftw(mirror->path, remove_leftover, OPEN_DIRECTORIES, FTW_PHYS | FTW_ACTIONRETVAL);
}

/* The quick check of every run: each branch's last commit and its tree can be read. */
static bool check_tips(MbRepo *repo, GError **error)
{
    g_autofree char *head = mb_repo_head_branch(repo);
    if (!head) /* libgit2 would not mind, but git would see no repository here */
        return mb_fail(error, MB_ERROR_GIT, "its HEAD is unreadable");
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(repo, error);
    for (guint i = 0; branches && i < branches->len; i++) {
        g_auto(MbDirectory) top = { 0 };
        if (!mb_directory_open(repo, ((const MbRef *)branches->pdata[i])->commit, &top, error))
            return false;
    }
    return branches != NULL;
}

static MbRepo *open_existing(const MbMirror *mirror, GError **error)
{
    remove_leftovers(mirror);
    bool is_suspect = g_file_test(mirror->distrust, G_FILE_TEST_EXISTS) || mb_packs_are_torn(mirror->path);
    if (is_suspect || mb_packs_are_many(mirror->path)) {
        mb_log(MB_LOG_DEBUG, "repacking the mirror at '%s'", mirror->path);
        if (!make_work_directory(mirror, error) || !(is_suspect ? mb_packs_rewrite(mirror->path, mirror->work, error)
                                                                : mb_packs_join(mirror->path, mirror->work, error)))
            return NULL;
        mb_files_remove_tree(mirror->work);
        g_unlink(mirror->distrust);
    }
    g_autoptr(MbRepo) repo = mb_repo_open(mirror->path, error);
    return repo && check_tips(repo, error) ? g_steal_pointer(&repo) : NULL;
}

MbRepo *mb_mirror_rebuild(MbMirror *mirror, const GError *damage, GError **error)
{
    if (damage)
        mb_log(MB_LOG_WARNING, "rebuilding the mirror at '%s': %s", mirror->path, damage->message);
    return replace_by_empty(mirror, error) ? mb_repo_open(mirror->path, error) : NULL;
}

MbRepo *mb_mirror_open(MbMirror *mirror, GError **error)
{
    g_autoptr(GError) damage = NULL;
    MbRepo *repo = g_file_test(mirror->path, G_FILE_TEST_EXISTS) ? open_existing(mirror, &damage) : NULL;
    return repo ? repo : mb_mirror_rebuild(mirror, damage, error);
}
