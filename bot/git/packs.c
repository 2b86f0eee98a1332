/* Looks after the object files of a mirror. Every fetch adds a pack, and libgit2 never collects them. */
#include "bot/git/packs.h"

#include <errno.h>
#include <git2/odb_backend.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "bot/git/private.h"
#include "bot/sys/process.h"

enum {
    PACK_LIMIT = 40,
    LARGE_PACK_LIMIT = PACK_LIMIT / 2,
    LARGE_PACK_BYTES = 512 * 1024,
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

bool mb_packs_are_torn(const char *git_dir)
{
    g_autofree char *path = g_build_filename(git_dir, "objects", "pack", NULL);
    g_autoptr(GDir) packs = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; packs && (name = g_dir_read_name(packs));)
        if (is_torn(path, name))
            return true;
    return !packs;
}

/* Returns the path of each pack, without its ending. */
static GPtrArray *list_packs(const char *git_dir)
{
    GPtrArray *stems = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_build_filename(git_dir, "objects", "pack", NULL);
    g_autoptr(GDir) packs = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; packs && (name = g_dir_read_name(packs));)
        if (g_str_has_suffix(name, ".pack"))
            g_ptr_array_add(stems, g_strdup_printf("%s/%.*s", path, (int)strcspn(name, "."), name));
    return stems;
}

bool mb_packs_are_many(const char *git_dir)
{
    g_autofree char *sample_path = g_build_filename(git_dir, "objects", "17", NULL);
    g_autoptr(GDir) sample = g_dir_open(sample_path, 0, NULL);
    for (int count = 1; sample && g_dir_read_name(sample); count++)
        if (count > LOOSE_SAMPLE_LIMIT)
            return true;
    g_autoptr(GPtrArray) packs = list_packs(git_dir);
    return packs->len > PACK_LIMIT;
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

/* Makes an object directory in @work, and returns its directory for packs. */
static char *begin_objects(const char *work, GError **error)
{
    g_autofree char *fresh = g_build_filename(work, "new-XXXXXX", NULL);
    g_autofree char *packs = g_mkdtemp(fresh) ? g_build_filename(fresh, "pack", NULL) : NULL;
    if (packs && g_mkdir(packs, 0700) == 0)
        return g_steal_pointer(&packs);
    mb_fail(error, MB_ERROR_SYSTEM, "cannot write in '%s': %s", work, g_strerror(errno));
    return NULL;
}

/* New packs are built aside and the directories are exchanged, so that a killed run never leaves a commit without
 * its files, and a git that outlives us deletes nothing. Between the renames the mirror is invalid, and so rebuilt. */
static bool exchange_objects(const char *git_dir, const char *work, const char *packs, GError **error)
{
    g_autofree char *objects = g_build_filename(git_dir, "objects", NULL);
    g_autofree char *old = g_build_filename(work, "old", NULL);
    g_autofree char *fresh = g_path_get_dirname(packs);
    return (g_rename(objects, old) == 0 && g_rename(fresh, objects) == 0) ||
           mb_fail(error, MB_ERROR_SYSTEM, "cannot replace '%s': %s", objects, g_strerror(errno));
}

bool mb_packs_rewrite(const char *git_dir, const char *work, GError **error)
{
    g_autofree char *packs = begin_objects(work, error);
    return packs && (pack_with_git(git_dir, packs) || pack_with_libgit2(git_dir, packs, error)) &&
           exchange_objects(git_dir, work, packs, error);
}

static bool link_into(const char *directory, const char *stem, const char *ending)
{
    g_autofree char *from = g_strconcat(stem, ending, NULL);
    g_autofree char *to = g_strconcat(directory, strrchr(from, '/'), NULL);
    return link(from, to) == 0;
}

static bool is_large(const char *stem)
{
    g_autofree char *path = g_strconcat(stem, ".pack", NULL);
    GStatBuf status;
    return g_stat(path, &status) == 0 && status.st_size >= LARGE_PACK_BYTES;
}

static int insert_object(const git_oid *id, void *builder)
{
    return git_packbuilder_insert(builder, id, NULL);
}

/* Packs every loose object, and every one in the packs at @stems. */
static bool pack_together(const char *git_dir, const GPtrArray *stems, const char *destination, GError **error)
{
    g_autoptr(MbRepo) repo = mb_repo_open(git_dir, error);
    if (!repo)
        return false;
    g_autofree char *objects = g_build_filename(git_dir, "objects", NULL);
    g_autoptr(git_odb) chosen = NULL;
    git_odb_backend *backend = NULL;
    bool ok = git_odb_new(&chosen) == 0 && git_odb_backend_loose(&backend, objects, 1, 0, 0, 0) == 0 &&
              git_odb_add_backend(chosen, backend, 1) == 0;
    for (guint i = 0; ok && i < stems->len; i++) {
        g_autofree char *index = g_strconcat(stems->pdata[i], ".idx", NULL);
        ok = git_odb_backend_one_pack(&backend, index) == 0 && git_odb_add_backend(chosen, backend, 1) == 0;
    }
    g_autoptr(git_packbuilder) builder = NULL;
    ok = ok && git_packbuilder_new(&builder, repo->git) == 0 && git_odb_foreach(chosen, insert_object, builder) == 0 &&
         git_packbuilder_write(builder, destination, 0, NULL, NULL) == 0;
    return ok || mb_fail_git(error, "cannot repack it");
}

bool mb_packs_join(const char *git_dir, const char *work, GError **error)
{
    g_autofree char *packs = begin_objects(work, error);
    if (!packs)
        return false;
    g_autoptr(GPtrArray) stems = list_packs(git_dir);
    g_autoptr(GPtrArray) small = g_ptr_array_new();
    for (guint i = 0; i < stems->len; i++) {
        if (!is_large(stems->pdata[i]))
            g_ptr_array_add(small, stems->pdata[i]);
        else if (!link_into(packs, stems->pdata[i], ".pack") || !link_into(packs, stems->pdata[i], ".idx"))
            return mb_packs_rewrite(git_dir, work, error);
    }
    guint large = stems->len - small->len;
    if (large == 0 || large > LARGE_PACK_LIMIT)
        return mb_packs_rewrite(git_dir, work, error);
    return pack_together(git_dir, small, packs, error) && exchange_objects(git_dir, work, packs, error);
}
