/* A throwaway repository that borrows a real one's objects. */
#include "bot/git/merge/sandbox.h"

#include <errno.h>
#include <git2/odb_backend.h>
#include <git2/sys/repository.h>

#include "bot/git/private.h"
#include "bot/git/tree.h"
#include "bot/sys/environment.h"
#include "bot/sys/files.h"

enum {
    OWN_OBJECTS_PRIORITY = 1000,
    ATTRIBUTES_LIMIT = 100 * 1024 * 1024, /* git's own */
    DEFAULT_GIT_SECONDS = 300,
    PRIVATE_DIRECTORY = 0700,
    PRIVATE_FILE = 0600,
};

struct MbSandbox {
    MbRepo *real;
    MbOid target;
    char *root; /* holds git/ and work/; NULL until needed */
    bool is_on_disk;
    MbRepo own;          /* its handle is NULL until it is ready */
    GHashTable *visited; /* the paths of the attribute files that were looked for */
    bool has_attributes; /* one of them was there */
};

MbSandbox *mb_sandbox_new(MbRepo *repo, MbOid target)
{
    MbSandbox *sandbox = g_new0(MbSandbox, 1);
    sandbox->real = repo;
    sandbox->target = target;
    sandbox->visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return sandbox;
}

void mb_sandbox_free(MbSandbox *sandbox)
{
    if (!sandbox)
        return;
    git_repository_free(sandbox->own.git);
    if (sandbox->root)
        mb_files_remove_tree(sandbox->root);
    g_free(sandbox->root);
    g_hash_table_unref(sandbox->visited);
    g_free(sandbox);
}

/* Writes @path, which is relative to the root. With NULL for @content, makes only the directories above it. */
static bool put(const MbSandbox *sandbox, const char *path, const char *content, gssize length, GError **error)
{
    g_autofree char *file = g_strconcat(sandbox->root, "/", path, NULL);
    g_autofree char *directory = g_path_get_dirname(file);
    g_autoptr(GError) cause = NULL;
    if (g_mkdir_with_parents(directory, PRIVATE_DIRECTORY) < 0)
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot make '%s': %s", directory, g_strerror(errno));
    if (content && !g_file_set_contents_full(file, content, length, G_FILE_SET_CONTENTS_NONE, PRIVATE_FILE, &cause))
        return mb_fail(error, MB_ERROR_SYSTEM, "%s; point TMPDIR at a directory with room", cause->message);
    return true;
}

static bool lay_out(const MbSandbox *sandbox, GError **error)
{
    g_auto(GStrv) borrowed = mb_repo_object_directories(sandbox->real);
    g_autoptr(GString) alternates = g_string_new(NULL);
    for (GStrv directory = borrowed; *directory; directory++) {
        g_autofree char *absolute = g_canonicalize_filename(*directory, NULL);
        g_autofree char *escaped = g_strescape(absolute, NULL);
        g_string_append_printf(alternates, "\"%s\"\n", escaped);
    }
    /* Without the list of where a shallow history ends, git would look for the missing parents. */
    g_autofree char *shallow_path = g_build_filename(mb_repo_get_path(sandbox->real), "shallow", NULL);
    g_autofree char *shallow = NULL;
    g_file_get_contents(shallow_path, &shallow, NULL, NULL);

    return put(sandbox, "git/HEAD", "ref: refs/heads/none\n", -1, error) &&
           put(sandbox, "git/config", "[core]\n\tattributesFile = /dev/null\n", -1, error) &&
           put(sandbox, "git/objects/info/alternates", alternates->str, -1, error) &&
           put(sandbox, "git/shallow", shallow, -1, error) && put(sandbox, "git/refs/", NULL, 0, error) &&
           put(sandbox, "work/", NULL, 0, error);
}

static bool make_on_disk(MbSandbox *sandbox, GError **error)
{
    if (!sandbox->root && !(sandbox->root = mb_files_make_temporary_directory(error)))
        return false;
    sandbox->is_on_disk = sandbox->is_on_disk || lay_out(sandbox, error);
    return sandbox->is_on_disk;
}

/* Not through the alternates file: libgit2 would then ignore the real repository's own relative alternates. */
static bool attach_objects(git_repository *git, GStrv borrowed)
{
    g_autofree char *own = g_build_filename(git_repository_path(git), "objects", NULL);
    g_autoptr(git_odb) odb = NULL;
    git_odb_backend *loose = NULL;
    if (git_odb_open(&odb, borrowed[0]) < 0)
        return false;
    for (GStrv directory = borrowed + 1; *directory; directory++)
        if (git_odb_add_disk_alternate(odb, *directory) < 0)
            return false;
    return git_odb_backend_loose(&loose, own, 1, 0, 0, 0) == 0 &&
           git_odb_add_backend(odb, loose, OWN_OBJECTS_PRIORITY) == 0 && git_repository_set_odb(git, odb) == 0;
}

MbRepo *mb_sandbox_get_repo(MbSandbox *sandbox, GError **error)
{
    if (sandbox->own.git)
        return &sandbox->own;
    if (!make_on_disk(sandbox, error))
        return NULL;

    g_auto(GStrv) borrowed = mb_repo_object_directories(sandbox->real);
    g_autofree char *git_dir = g_build_filename(sandbox->root, "git", NULL);
    g_autofree char *config_path = g_build_filename(git_dir, "config", NULL);
    g_autofree char *work_tree = g_build_filename(sandbox->root, "work", NULL);
    g_autoptr(git_repository) git = NULL;
    g_autoptr(git_config) config = NULL;
    if (git_repository_open_bare(&git, git_dir) < 0 || git_config_open_ondisk(&config, config_path) < 0 ||
        git_repository_set_config(git, config) < 0 || git_repository_set_workdir(git, work_tree, false) < 0 ||
        !attach_objects(git, borrowed)) {
        mb_fail_git(error, "cannot set up a repository in '%s'", sandbox->root);
        return NULL;
    }
    sandbox->own.git = g_steal_pointer(&git);
    return &sandbox->own;
}

static bool copy_attribute_file(MbSandbox *sandbox, const char *path, GError **error)
{
    MbEntry entry = { 0 };
    if (!g_hash_table_add(sandbox->visited, g_strdup(path)))
        return true;
    if (!mb_tree_find(sandbox->real, sandbox->target, path, &entry, error))
        return false;
    if (!mb_entry_is_file(entry))
        return true;
    g_autoptr(GBytes) content = mb_blob_read(sandbox->real, entry.id, ATTRIBUTES_LIMIT, error);
    if (!content) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    g_autofree char *copy = g_strconcat("work/", path, NULL);
    sandbox->has_attributes = true;
    return make_on_disk(sandbox, error) &&
           put(sandbox, copy, g_bytes_get_data(content, NULL), (gssize)g_bytes_get_size(content), error);
}

/* Copies the attribute file of each directory from the top down to @path. */
static bool copy_attributes(MbSandbox *sandbox, const char *path, GError **error)
{
    for (const char *rest = path;;) {
        g_autofree char *file = g_strdup_printf("%.*s.gitattributes", (int)(rest - path), path);
        if (!copy_attribute_file(sandbox, file, error))
            return false;
        const char *slash = strchr(rest, '/');
        if (!slash)
            return true;
        rest = slash + 1;
    }
}

bool mb_sandbox_find_driver(MbSandbox *sandbox, const char *path, MbDriver *driver, GError **error)
{
    if (!copy_attributes(sandbox, path, error))
        return false;
    if (!sandbox->has_attributes) {
        *driver = MB_DRIVER_TEXT;
        return true;
    }
    MbRepo *own = mb_sandbox_get_repo(sandbox, error);
    if (!own)
        return false;
    const char *value = NULL;
    if (git_attr_get(&value, own->git, GIT_ATTR_CHECK_NO_SYSTEM, path, "merge") < 0)
        return mb_fail_git(error, "cannot read the attributes of '%s'", path);

    const char *name = GIT_ATTR_HAS_VALUE(value) ? value : "";
    if (GIT_ATTR_IS_FALSE(value) || g_str_equal(name, "binary"))
        *driver = MB_DRIVER_BINARY;
    else
        *driver = g_str_equal(name, "union") ? MB_DRIVER_UNION : MB_DRIVER_TEXT;
    return true;
}

bool mb_sandbox_run_git(MbSandbox *sandbox, const char *const *arguments, MbProcess *process, GError **error)
{
    static const char *const environment[] = {
        "GIT_DIR=../git",
        "GIT_WORK_TREE=.",
        "GIT_CONFIG_NOSYSTEM=1",
        "GIT_CONFIG_GLOBAL=/dev/null",
        "GIT_ATTR_NOSYSTEM=1",
        "LC_ALL=C",
        NULL,
    };
    if (!make_on_disk(sandbox, error))
        return false;
    g_autofree char *work_tree = g_build_filename(sandbox->root, "work", NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "git", "-C", work_tree, NULL);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    int seconds = (int)mb_environment_get_number("MERGEBOT_MERGE_TIMEOUT", 1, G_MAXINT, DEFAULT_GIT_SECONDS);
    return mb_process_run((const char *const *)argv, environment, seconds, process, error);
}
