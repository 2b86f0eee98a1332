/* Walks three trees in step. git_merge_trees would load every path of all three. */
#include "bot/git/merge/changes.h"

#include "bot/git/private.h"

enum {
    BASE = MB_SIDES, /* in arrays of three, the base follows the sides */
    TREES,
    DEPTH_LIMIT = 1024,
};

static void change_free(void *data)
{
    MbPathChange *change = data;
    g_free(change->path);
    g_free(change);
}

void mb_changes_free(MbChanges *changes)
{
    if (!changes)
        return;
    g_hash_table_unref(changes->by_path);
    g_ptr_array_unref(changes->list);
    for (MbSide side = 0; side < MB_SIDES; side++)
        g_hash_table_unref(changes->vanished[side]);
    g_free(changes->risk);
    g_free(changes);
}

MbPathChange *mb_changes_get(MbChanges *changes, const char *path)
{
    MbPathChange *change = g_hash_table_lookup(changes->by_path, path);
    if (change)
        return change;
    change = g_new0(MbPathChange, 1);
    change->path = g_strdup(path);
    g_ptr_array_add(changes->list, change);
    g_hash_table_insert(changes->by_path, change->path, change);
    return change;
}

void mb_changes_note_risk(MbChanges *changes, const char *format, ...)
{
    if (changes->risk)
        return;
    va_list args;
    va_start(args, format);
    changes->risk = g_strdup_vprintf(format, args);
    va_end(args);
}

void mb_change_clash(MbPathChange *change, MbClashKind kind, const char *reason)
{
    change->clash = reason;
    change->clash_kind = kind;
    change->result = change->sides[MB_SIDE_TARGET];
}

typedef struct {
    git_tree *trees[TREES]; /* NULL where the directory does not exist */
    size_t next[TREES];
} Cursor;

static void cursor_clear(Cursor *cursor)
{
    for (int i = 0; i < TREES; i++)
        git_tree_free(cursor->trees[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cursor, cursor_clear)

/* Steps over the next name, and stores each tree's entry for it or NULL. Returns one of those; NULL at the end. */
static const git_tree_entry *cursor_step(Cursor *cursor, const git_tree_entry *entries[TREES])
{
    const git_tree_entry *first = NULL;
    for (int i = 0; i < TREES; i++) {
        entries[i] = cursor->trees[i] ? git_tree_entry_byindex(cursor->trees[i], cursor->next[i]) : NULL;
        if (entries[i] && (!first || git_tree_entry_cmp(entries[i], first) < 0))
            first = entries[i];
    }
    for (int i = 0; i < TREES; i++) {
        if (entries[i] && (entries[i] == first || git_tree_entry_cmp(entries[i], first) == 0))
            cursor->next[i]++;
        else
            entries[i] = NULL;
    }
    return first;
}

static bool same_entry(const git_tree_entry *a, const git_tree_entry *b)
{
    return a && b && git_oid_equal(git_tree_entry_id(a), git_tree_entry_id(b)) &&
           git_tree_entry_filemode_raw(a) == git_tree_entry_filemode_raw(b);
}

static bool add_file(MbChanges *changes, const char *path, const git_tree_entry *entries[TREES], GError **error)
{
    if (g_hash_table_contains(changes->by_path, path))
        return mb_fail(error, MB_ERROR_GIT, "a tree lists '%s' twice or out of order; check it with git fsck", path);
    MbPathChange *change = mb_changes_get(changes, path);
    change->base = mb_entry_from_git(entries[BASE]);
    for (MbSide side = 0; side < MB_SIDES; side++)
        change->sides[side] = mb_entry_from_git(entries[side]);
    change->before = change->sides[MB_SIDE_TARGET];
    return true;
}

/* @directory is "" for the top, and otherwise ends in a slash. */
static bool walk(MbRepo *repo, MbChanges *changes, const char *directory, int depth, const MbOid ids[TREES],
                 GError **error)
{
    if (depth > DEPTH_LIMIT)
        return mb_fail(error, MB_ERROR_GIT, "directories nest more than %d deep at '%.100s'", DEPTH_LIMIT, directory);
    g_auto(Cursor) cursor = { 0 };
    for (int i = 0; i < TREES; i++) {
        if (mb_oid_is_set(ids[i]) && !(cursor.trees[i] = mb_repo_lookup_tree(repo, ids[i], error)))
            return false;
        if (depth > 0 && cursor.trees[i] && git_tree_entrycount(cursor.trees[i]) == 0)
            mb_changes_note_risk(changes, "'%s' is a directory with nothing in it", directory);
    }
    for (MbSide side = 0; side < MB_SIDES; side++)
        if (cursor.trees[BASE] && !cursor.trees[side])
            g_hash_table_add(changes->vanished[side], g_strndup(directory, strlen(directory) - 1));

    const git_tree_entry *entries[TREES];
    for (const git_tree_entry *entry; (entry = cursor_step(&cursor, entries));) {
        if (same_entry(entries[BASE], entries[MB_SIDE_TARGET]) && same_entry(entries[BASE], entries[MB_SIDE_SOURCE]))
            continue;
        const char *name = git_tree_entry_name(entry);
        bool is_directory = git_tree_entry_type(entry) == GIT_OBJECT_TREE;
        g_autofree char *path = g_strconcat(directory, name, is_directory ? "/" : "", NULL);
        if (strchr(name, '/') || g_str_equal(name, ".") || g_str_equal(name, ".."))
            return mb_fail(error, MB_ERROR_GIT, "a tree holds the invalid path '%s'; check it with git fsck", path);

        MbOid children[TREES];
        for (int i = 0; i < TREES; i++)
            children[i] = mb_entry_from_git(entries[i]).id;
        if (is_directory ? !walk(repo, changes, path, depth + 1, children, error)
                         : !add_file(changes, path, entries, error))
            return false;
    }
    return true;
}

MbChanges *mb_changes_collect(MbRepo *repo, MbOid base, MbOid target, MbOid source, GError **error)
{
    g_autoptr(MbChanges) changes = g_new0(MbChanges, 1);
    changes->list = g_ptr_array_new_with_free_func(change_free);
    changes->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    for (MbSide side = 0; side < MB_SIDES; side++)
        changes->vanished[side] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const MbOid ids[TREES] = { [MB_SIDE_TARGET] = target, [MB_SIDE_SOURCE] = source, [BASE] = base };
    return walk(repo, changes, "", 0, ids, error) ? g_steal_pointer(&changes) : NULL;
}
