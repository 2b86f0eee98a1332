/* Reads and writes trees and the files in them. */
#include "bot/git/tree.h"

#include "bot/git/private.h"

enum {
    DEPTH_LIMIT = 1024
};

MbEntry mb_entry_from_git(const git_tree_entry *entry)
{
    if (!entry)
        return (MbEntry){ 0 };
    return (MbEntry){ (MbMode)git_tree_entry_filemode(entry), mb_oid_from_git(git_tree_entry_id(entry)) };
}

git_tree *mb_repo_lookup_tree(MbRepo *repo, MbOid treeish, GError **error)
{
    git_oid id = mb_oid_to_git(treeish);
    g_autoptr(git_object) object = NULL;
    git_object *tree = NULL;
    if (git_object_lookup(&object, repo->git, &id, GIT_OBJECT_ANY) < 0 ||
        git_object_peel(&tree, object, GIT_OBJECT_TREE) < 0)
        mb_fail_git(error, "cannot read the tree of %s", treeish.hex);
    return (git_tree *)tree;
}

bool mb_tree_find(MbRepo *repo, MbOid treeish, const char *path, MbEntry *entry, GError **error)
{
    g_autoptr(git_tree) tree = mb_repo_lookup_tree(repo, treeish, error);
    if (!tree)
        return false;
    g_autoptr(git_tree_entry) found = NULL;
    int rc = git_tree_entry_bypath(&found, tree, path);
    if (rc < 0 && rc != GIT_ENOTFOUND)
        return mb_fail_git(error, "cannot look for '%s' in %s", path, treeish.hex);
    *entry = mb_entry_from_git(found);
    return true;
}

GPtrArray *mb_tree_list(MbRepo *repo, MbOid treeish, GError **error)
{
    g_autoptr(git_tree) tree = mb_repo_lookup_tree(repo, treeish, error);
    if (!tree)
        return NULL;
    GPtrArray *files = mb_files_new();
    for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
        const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
        mb_files_add(files, git_tree_entry_name(entry), mb_entry_from_git(entry));
    }
    return files;
}

static const git_tree_entry *entry_at(const git_tree *tree, size_t index)
{
    return tree ? git_tree_entry_byindex(tree, index) : NULL;
}

/* Either tree may be none. git_diff_tree_to_tree would visit every path of both. */
static bool diff_directory(MbRepo *repo, const char *prefix, int depth, MbOid before, MbOid after, GPtrArray *files,
                           GError **error)
{
    if (depth > DEPTH_LIMIT)
        return mb_fail(error, MB_ERROR_GIT, "directories nest more than %d deep at '%.100s'", DEPTH_LIMIT, prefix);
    g_autoptr(git_tree) old_tree = NULL;
    g_autoptr(git_tree) new_tree = NULL;
    if ((mb_oid_is_set(before) && !(old_tree = mb_repo_lookup_tree(repo, before, error))) ||
        (mb_oid_is_set(after) && !(new_tree = mb_repo_lookup_tree(repo, after, error))))
        return false;

    for (size_t i = 0, j = 0; entry_at(old_tree, i) || entry_at(new_tree, j);) {
        const git_tree_entry *a = entry_at(old_tree, i);
        const git_tree_entry *b = entry_at(new_tree, j);
        int order = !a ? 1 : !b ? -1 : git_tree_entry_cmp(a, b);
        i += order <= 0;
        j += order >= 0;
        if (order == 0 && git_oid_equal(git_tree_entry_id(a), git_tree_entry_id(b)) &&
            git_tree_entry_filemode(a) == git_tree_entry_filemode(b))
            continue;

        MbEntry was = mb_entry_from_git(order <= 0 ? a : NULL);
        MbEntry now = mb_entry_from_git(order >= 0 ? b : NULL);
        bool is_directory = was.mode == MB_MODE_TREE || now.mode == MB_MODE_TREE;
        g_autofree char *path =
            g_strconcat(prefix, git_tree_entry_name(order <= 0 ? a : b), is_directory ? "/" : "", NULL);
        if (!is_directory)
            mb_files_add(files, path, now);
        else if (!diff_directory(repo, path, depth + 1, was.id, now.id, files, error))
            return false;
    }
    return true;
}

GPtrArray *mb_tree_diff(MbRepo *repo, MbOid before, MbOid after, GError **error)
{
    g_autoptr(GPtrArray) files = mb_files_new();
    return diff_directory(repo, "", 0, before, after, files, error) ? g_steal_pointer(&files) : NULL;
}

static bool apply_edits(MbRepo *repo, MbOid *tree, const GPtrArray *edits, git_tree_update_t action, GError **error)
{
    g_autoptr(git_tree) baseline = mb_repo_lookup_tree(repo, *tree, error);
    if (!baseline)
        return false;
    g_autoptr(GArray) updates = g_array_new(false, false, sizeof(git_tree_update));
    for (guint i = 0; i < edits->len; i++) {
        const MbFile *file = edits->pdata[i];
        git_tree_update update = { action, mb_oid_to_git(file->entry.id), (git_filemode_t)file->entry.mode,
                                   file->path };
        g_autoptr(git_tree_entry) present = NULL;
        bool removes = action == GIT_TREE_UPDATE_REMOVE;
        if ((file->entry.mode == MB_MODE_ABSENT) == removes &&
            (!removes || git_tree_entry_bypath(&present, baseline, file->path) != GIT_ENOTFOUND))
            g_array_append_val(updates, update);
    }
    git_oid id = *git_tree_id(baseline);
    if (updates->len > 0 &&
        git_tree_create_updated(&id, repo->git, baseline, updates->len, (git_tree_update *)updates->data) < 0)
        return mb_fail_git(error, "cannot write a tree");
    *tree = mb_oid_from_git(&id);
    return true;
}

bool mb_tree_edit(MbRepo *repo, MbOid treeish, const GPtrArray *edits, MbOid *tree, GError **error)
{
    /* In one call, libgit2 fails where a file becomes a directory or the reverse. */
    if (!apply_edits(repo, &treeish, edits, GIT_TREE_UPDATE_REMOVE, error) ||
        !apply_edits(repo, &treeish, edits, GIT_TREE_UPDATE_UPSERT, error))
        return false;
    *tree = treeish;
    return true;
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
    git_oid id;
    if (git_blob_create_from_buffer(&id, repo->git, text, strlen(text)) < 0)
        return mb_fail_git(error, "cannot write a file");
    *blob = mb_oid_from_git(&id);
    return true;
}
