/* Reads trees, and reads and writes the files in them. */
#include "bot/git/tree.h"

#include "bot/git/comparison.h"

static bool find_in_directory(MbRepo *repo, MbOid treeish, const char *name, size_t length, MbEntry *entry,
                              GError **error)
{
    g_auto(MbDirectory) directory = { 0 };
    if (!mb_directory_open(repo, treeish, &directory, error))
        return false;
    const MbItem *item = &directory.item;
    while (item->mode != MB_MODE_ABSENT && (item->name_length != length || memcmp(item->name, name, length) != 0))
        mb_directory_step(&directory);
    *entry = mb_item_to_entry(*item);
    return mb_directory_check(&directory, error);
}

bool mb_tree_find(MbRepo *repo, MbOid treeish, const char *path, MbEntry *entry, GError **error)
{
    MbEntry found = { MB_MODE_TREE, treeish };
    const char *rest = path;
    do {
        size_t length = strcspn(rest, "/");
        if (!find_in_directory(repo, found.id, rest, length, &found, error))
            return false;
        rest += length;
    } while (found.mode == MB_MODE_TREE && *rest && *++rest);
    *entry = *rest ? (MbEntry){ 0 } : found;
    return true;
}

GPtrArray *mb_tree_list(MbRepo *repo, MbOid treeish, GError **error)
{
    g_auto(MbDirectory) directory = { 0 };
    if (!mb_directory_open(repo, treeish, &directory, error))
        return NULL;
    g_autoptr(GPtrArray) files = mb_files_new();
    for (; directory.item.mode != MB_MODE_ABSENT; mb_directory_step(&directory))
        mb_files_add(files, directory.item.name, mb_item_to_entry(directory.item));
    return mb_directory_check(&directory, error) ? g_steal_pointer(&files) : NULL;
}

/* Either tree may be none. */
static bool diff_directory(MbRepo *repo, const char *prefix, MbOid before, MbOid after, GPtrArray *files,
                           GError **error)
{
    g_auto(MbComparison) comparison = { .count = 2 };
    if (!mb_comparison_open(repo, (const MbOid[]){ before, after }, &comparison, error))
        return false;
    for (const MbItem *item; (item = mb_comparison_next(&comparison));) {
        MbEntry was = mb_item_to_entry(comparison.items[0]);
        MbEntry now = mb_item_to_entry(comparison.items[1]);
        g_autofree char *path = g_strconcat(prefix, item->name, item->mode == MB_MODE_TREE ? "/" : "", NULL);
        if (item->mode != MB_MODE_TREE)
            mb_files_add(files, path, now);
        else if (!diff_directory(repo, path, was.id, now.id, files, error))
            return false;
    }
    return mb_comparison_check(&comparison, error);
}

GPtrArray *mb_tree_diff(MbRepo *repo, MbOid before, MbOid after, GError **error)
{
    g_autoptr(GPtrArray) files = mb_files_new();
    bool is_listed = mb_comparison_check_extent(repo, (const MbOid[]){ before, after }, 2, error) &&
                     diff_directory(repo, "", before, after, files, error);
    return is_listed ? g_steal_pointer(&files) : NULL;
}

GBytes *mb_blob_read(MbRepo *repo, MbOid blob, size_t limit, GError **error)
{
    git_oid id = mb_oid_to_git(blob);
    g_autoptr(git_odb) odb = NULL;
    git_odb_object *object = NULL;
    size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    if (git_repository_odb(&odb, repo->git) < 0 || git_odb_read_header(&size, &type, odb, &id) < 0 ||
        (size <= limit && git_odb_read(&object, odb, &id) < 0)) {
        mb_fail_git(error, "cannot read the file %s", blob.hex);
        return NULL;
    }
    if (size > limit) {
        mb_fail(error, MB_ERROR_CONFIG, "the file has %zu bytes, and the limit is %zu", size, limit);
        return NULL;
    }
    char *copy = g_malloc(size + 1);
    memcpy(copy, git_odb_object_data(object), size);
    copy[size] = '\0';
    git_odb_object_free(object);
    return g_bytes_new_take(copy, size);
}

char *mb_text_file_read(MbRepo *repo, MbEntry entry, size_t limit, GError **error)
{
    g_autoptr(GBytes) content = NULL;
    if (mb_entry_is_file(entry) && !(content = mb_blob_read(repo, entry.id, limit, error)))
        return NULL;
    size_t size = 0;
    if (content && strlen(g_bytes_get_data(content, &size)) == g_bytes_get_size(content))
        return g_bytes_unref_to_data(g_steal_pointer(&content), &size);
    mb_fail(error, MB_ERROR_CONFIG, "it is not a text file");
    return NULL;
}

char *mb_text_file_find(MbRepo *repo, MbOid treeish, const char *path, size_t limit)
{
    MbEntry entry;
    return mb_tree_find(repo, treeish, path, &entry, NULL) ? mb_text_file_read(repo, entry, limit, NULL) : NULL;
}

bool mb_text_file_write(MbRepo *repo, const char *text, MbOid *blob, GError **error)
{
    return mb_object_write(repo, GIT_OBJECT_BLOB, text, strlen(text), blob) ||
           mb_fail_git(error, "cannot write a file");
}
