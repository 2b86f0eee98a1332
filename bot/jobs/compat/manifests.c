/* Finds and reads the manifests and lock files of trees. */
#include "bot/jobs/compat/manifests.h"

#include "bot/git/tree.h"

enum {
    MANIFEST_SIZE_LIMIT = 2 * 1024 * 1024,
    LOCK_SIZE_LIMIT = 16 * 1024 * 1024,
    DEPTH_LIMIT = 100,
    FILE_LIMIT = 50000,
    DIRECTORY_LIMIT = 1000000, /* a tiny repository can name one tree a billion times */
};

static void manifest_free(void *data)
{
    MbManifest *file = data;
    g_free(file->path);
    g_free(file->text);
    g_ptr_array_unref(file->dependencies);
    g_free(file->fault);
    g_free(file);
}

MbManifests *mb_manifests_new(MbRepo *repo, const MbConfig *config)
{
    MbManifests *manifests = g_new(MbManifests, 1);
    *manifests = (MbManifests){
        repo,
        config,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, manifest_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return manifests;
}

void mb_manifests_free(MbManifests *manifests)
{
    if (!manifests)
        return;
    g_hash_table_unref(manifests->trees);
    g_hash_table_unref(manifests->files);
    g_hash_table_unref(manifests->exclusions);
    g_free(manifests);
}

const char *mb_manifests_read_as(const MbConfig *config, const char *path)
{
    for (guint i = 0; i < config->compat.ignore->len; i++)
        if (mb_pattern_test(config->compat.ignore->pdata[i], path))
            return NULL;
    if (g_strcmp0(path, config->compat.constraints) == 0)
        return MB_CONSTRAINTS_FILE;
    return mb_manifest_has_name(path) || mb_lock_get_command(path, NULL) ? path : NULL;
}

const MbManifest *mb_manifests_get(MbManifests *manifests, const char *path, MbEntry entry, GError **error)
{
    g_autofree char *key = g_strdup_printf("%s %o %s", entry.id.hex, entry.mode, path);
    MbManifest *file = g_hash_table_lookup(manifests->files, key);
    if (file)
        return file;

    g_autoptr(GError) fault = NULL;
    size_t limit = mb_lock_get_command(path, NULL) ? LOCK_SIZE_LIMIT : MANIFEST_SIZE_LIMIT;
    char *text = mb_text_file_read(manifests->repo, entry, limit, &fault);
    if (!text && fault->code != MB_ERROR_CONFIG) {
        g_propagate_prefixed_error(error, g_steal_pointer(&fault), "%s: ", path);
        return NULL;
    }
    file = g_new(MbManifest, 1);
    *file = (MbManifest){ .path = g_strdup(path), .entry = entry, .text = text };
    file->read_as = g_strcmp0(path, manifests->config->compat.constraints) == 0 ? MB_CONSTRAINTS_FILE : file->path;
    file->refresh = mb_lock_get_command(path, text);
    if (text && !file->refresh)
        file->dependencies = mb_manifest_read(file->read_as, text, &fault);
    if (!file->dependencies)
        file->dependencies = g_ptr_array_new();
    file->fault = fault ? g_strdup(fault->message) : NULL;
    g_hash_table_insert(manifests->files, g_steal_pointer(&key), file);
    return file;
}

/* Lends the MbManifests below @prefix, which is "" or ends in a slash. */
static GPtrArray *list_directory(MbManifests *manifests, const char *prefix, int depth, MbOid tree, GError **error)
{
    g_autofree char *key = g_strconcat(tree.hex, prefix, NULL);
    GPtrArray *known = g_hash_table_lookup(manifests->trees, key);
    if (known)
        return known;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GPtrArray) children = mb_tree_list(manifests->repo, tree, error);
    if (!children)
        return NULL;
    for (guint i = 0; i < children->len; i++) {
        const MbFile *child = children->pdata[i];
        bool is_directory = child->entry.mode == MB_MODE_TREE;
        g_autofree char *path = g_strconcat(prefix, child->path, is_directory ? "/" : "", NULL);
        if (depth > DEPTH_LIMIT || found->len > FILE_LIMIT || g_hash_table_size(manifests->trees) > DIRECTORY_LIMIT) {
            mb_fail(error, MB_ERROR_GIT, "the tree is too deep or too large to search for manifests, at '%.100s'",
                    path);
            return NULL;
        }
        if (is_directory) {
            GPtrArray *below = list_directory(manifests, path, depth + 1, child->entry.id, error);
            if (!below)
                return NULL;
            g_ptr_array_extend(found, below, NULL, NULL);
        } else if (mb_entry_is_file(child->entry) && mb_manifests_read_as(manifests->config, path)) {
            const MbManifest *file = mb_manifests_get(manifests, path, child->entry, error);
            if (!file)
                return NULL;
            g_ptr_array_add(found, (void *)file);
        }
    }
    g_hash_table_insert(manifests->trees, g_steal_pointer(&key), found);
    return g_steal_pointer(&found);
}

GPtrArray *mb_manifests_list(MbManifests *manifests, MbOid treeish, GError **error)
{
    GPtrArray *files = list_directory(manifests, "", 0, treeish, error);
    return files ? g_ptr_array_copy(files, NULL, NULL) : NULL;
}

char *mb_manifests_exclude(MbManifests *manifests, const MbBan *ban, const MbDependency *dependency, GError **error)
{
    g_autofree char *key = g_strdup_printf("%d\n%s\n%s", (int)dependency->dialect, ban->text, dependency->range);
    char *range = g_hash_table_lookup(manifests->exclusions, key);
    if (!range && (range = mb_ban_exclude(ban, dependency->dialect, dependency->range, error)))
        g_hash_table_insert(manifests->exclusions, g_steal_pointer(&key), range);
    return g_strdup(range);
}
