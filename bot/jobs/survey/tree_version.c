/* Looks up the version that a tree declares for its project. */
#include "bot/jobs/survey/tree_version.h"

#include "bot/git/tree.h"
#include "rules/chain/declared.h"

#define FILE_SIZE_LIMIT (1024 * 1024)

/* Where projects keep the package itself when the root holds several languages. */
static const char *const near_root[] = { "python", "cpp", "java", "jvm", "src", "lib", "core", "build_tools" };

static MbEntry entry_named(const GPtrArray *files, const char *name)
{
    for (unsigned i = 0; i < files->len; i++) {
        const MbFile *file = files->pdata[i];
        if (g_str_equal(file->path, name))
            return file->entry;
    }
    return (MbEntry){ 0 };
}

static bool read_among(MbRepo *repo, const GPtrArray *files, char **version, GError **error)
{
    for (size_t i = 0; !*version && mb_declared_file(i); i++) {
        MbEntry entry = entry_named(files, mb_declared_file(i));
        if (!mb_entry_is_file(entry))
            continue;
        g_autoptr(GError) failure = NULL;
        g_autoptr(GBytes) text = mb_blob_read(repo, entry.id, FILE_SIZE_LIMIT, &failure);
        if (text) {
            *version =
                mb_declared_version(mb_declared_file(i), g_bytes_get_size(text) ? g_bytes_get_data(text, NULL) : "");
        } else if (failure->code != MB_ERROR_CONFIG) { /* one that is too large declares nothing */
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    return true;
}

bool mb_tree_version(MbRepo *repo, MbOid treeish, char **version, GError **error)
{
    char *found = NULL;
    g_autoptr(GPtrArray) root = mb_tree_list(repo, treeish, error);
    if (!root || !read_among(repo, root, &found, error))
        return false;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(near_root); i++) {
        MbEntry entry = entry_named(root, near_root[i]);
        if (entry.mode != MB_MODE_TREE)
            continue;
        g_autoptr(GPtrArray) files = mb_tree_list(repo, entry.id, error);
        if (!files || !read_among(repo, files, &found, error))
            return false;
    }
    *version = found;
    return true;
}
