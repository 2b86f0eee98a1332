/* Looks after the object files of a mirror. Every fetch adds a pack, and libgit2 never collects them. */
#include "bot/git/packs.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "bot/git/private.h"
#include "bot/sys/process.h"

enum {
    PACK_LIMIT = 40,
    GIT_PATIENCE_S = 30 * 60,
    LOOSE_SAMPLE_LIMIT = 8, /* in one of the 256 directories: about 2,000 in all */
};

static bool read_checksum(const char *path, long from_end, unsigned char checksum[GIT_OID_RAWSZ])
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool complete = fseek(file, -from_end, SEEK_END) == 0 && fread(checksum, GIT_OID_RAWSZ, 1, file) == 1;
    fclose(file);
    return complete;
}

/* A pack ends with its checksum, which its index repeats just before its own. */
static bool is_torn(const char *directory, const char *name)
{
    int stem = (int)strcspn(name, ".");
    g_autofree char *pack = g_strdup_printf("%s/%.*s.pack", directory, stem, name);
    g_autofree char *index = g_strdup_printf("%s/%.*s.idx", directory, stem, name);
    unsigned char of_pack[GIT_OID_RAWSZ];
    unsigned char in_index[GIT_OID_RAWSZ];
    return !read_checksum(pack, GIT_OID_RAWSZ, of_pack) || !read_checksum(index, 2L * GIT_OID_RAWSZ, in_index) ||
           memcmp(of_pack, in_index, GIT_OID_RAWSZ) != 0;
}

bool mb_packs_need_rewriting(const char *git_dir)
{
    g_autofree char *sample_path = g_build_filename(git_dir, "objects", "17", NULL);
    g_autoptr(GDir) sample = g_dir_open(sample_path, 0, NULL);
    for (int count = 1; sample && g_dir_read_name(sample); count++)
        if (count > LOOSE_SAMPLE_LIMIT)
            return true;

    g_autofree char *packs_path = g_build_filename(git_dir, "objects", "pack", NULL);
    g_autoptr(GDir) packs = g_dir_open(packs_path, 0, NULL);
    int count = 0;
    for (const char *name = NULL; packs && (name = g_dir_read_name(packs));)
        if (is_torn(packs_path, name) || (g_str_has_suffix(name, ".pack") && ++count > PACK_LIMIT))
            return true;
    return !packs;
}

/* Many times quicker than libgit2, because it copies deltas rather than finding them again. */
static bool pack_with_git(const char *git_dir, const char *destination)
{
    g_autofree char *stem = g_build_filename(destination, "pack", NULL);
    const char *argv[] = {
        "git",     "--git-dir", git_dir, "pack-objects", "--all", "--delta-base-offset", "--non-empty",
        "--quiet", stem,        NULL
    };
    const char *environment[] = { "GIT_CONFIG_NOSYSTEM=1", NULL };
    g_auto(MbProcess) git = { 0 };
    return mb_process_run(argv, environment, GIT_PATIENCE_S, &git, NULL) && git.exit_code == 0;
}

static bool pack_with_libgit2(const char *git_dir, const char *destination, GError **error)
{
    g_autoptr(MbRepo) repo = mb_repo_open(git_dir, error);
    if (!repo)
        return false;
    g_autoptr(git_packbuilder) builder = NULL;
    g_autoptr(git_revwalk) walk = NULL;
    g_auto(git_strarray) names = { 0 };
    bool ok = git_packbuilder_new(&builder, repo->git) == 0 && git_revwalk_new(&walk, repo->git) == 0 &&
              git_revwalk_push_glob(walk, "refs/*") == 0 && git_packbuilder_insert_walk(builder, walk) == 0 &&
              git_reference_list(&names, repo->git) == 0;
    /* The walk leaves out tag objects, and tags that lead to no commit. */
    for (size_t i = 0; ok && i < names.count; i++) {
        git_oid id;
        g_autoptr(git_object) object = NULL;
        ok = git_reference_name_to_id(&id, repo->git, names.strings[i]) == 0 &&
             git_object_lookup(&object, repo->git, &id, GIT_OBJECT_ANY) == 0;
        while (ok && git_object_type(object) == GIT_OBJECT_TAG) {
            g_autoptr(git_object) tag = g_steal_pointer(&object);
            ok = git_packbuilder_insert(builder, git_object_id(tag), NULL) == 0 &&
                 git_tag_target(&object, (git_tag *)tag) == 0;
        }
        if (ok && git_object_type(object) != GIT_OBJECT_COMMIT)
            ok = git_packbuilder_insert_recur(builder, git_object_id(object), NULL) == 0;
    }
    if (ok && git_packbuilder_object_count(builder) > 0)
        ok = git_packbuilder_write(builder, destination, 0, NULL, NULL) == 0;
    return ok || mb_fail_git(error, "cannot repack it");
}

/* The new pack is built aside and the directories are exchanged, so that a killed run never leaves a commit without
 * its files, and a git that outlives us deletes nothing. Between the renames the mirror is invalid, and so rebuilt. */
bool mb_packs_rewrite(const char *git_dir, const char *work, GError **error)
{
    g_autofree char *objects = g_build_filename(git_dir, "objects", NULL);
    g_autofree char *old = g_build_filename(work, "old", NULL);
    g_autofree char *fresh = g_build_filename(work, "new-XXXXXX", NULL);
    g_autofree char *packs = g_mkdtemp(fresh) ? g_build_filename(fresh, "pack", NULL) : NULL;
    if (!packs || g_mkdir(packs, 0700) < 0)
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot write in '%s': %s", work, g_strerror(errno));
    if (!pack_with_git(git_dir, packs) && !pack_with_libgit2(git_dir, packs, error))
        return false;
    return (g_rename(objects, old) == 0 && g_rename(fresh, objects) == 0) ||
           mb_fail(error, MB_ERROR_SYSTEM, "cannot replace '%s': %s", objects, g_strerror(errno));
}
