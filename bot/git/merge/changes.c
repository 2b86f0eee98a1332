/* Walks three trees in step. git_merge_trees would load every path of all three. */
#include "bot/git/merge/changes.h"

#include "bot/git/comparison.h"

enum {
    BASE = MB_SIDES, /* in arrays of three, the base follows the sides */
    TREES,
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

static bool add_file(MbChanges *changes, const char *path, const MbItem items[TREES], GError **error)
{
    if (g_hash_table_contains(changes->by_path, path))
        return mb_fail(error, MB_ERROR_GIT, "a tree lists '%s' twice or out of order; check it with git fsck", path);
    MbPathChange *change = mb_changes_get(changes, path);
    change->base = mb_item_to_entry(items[BASE]);
    for (MbSide side = 0; side < MB_SIDES; side++)
        change->sides[side] = mb_item_to_entry(items[side]);
    change->before = change->sides[MB_SIDE_TARGET];
    return true;
}

/* @directory is "" for the top, and otherwise ends in a slash. */
static bool walk(MbRepo *repo, MbChanges *changes, const char *directory, const MbOid ids[TREES], GError **error)
{
    g_auto(MbComparison) comparison = { .count = TREES };
    if (!mb_comparison_open(repo, ids, &comparison, error))
        return false;
    for (int i = 0; i < TREES; i++)
        if (*directory && mb_oid_is_set(ids[i]) && comparison.directories[i].item.mode == MB_MODE_ABSENT)
            mb_changes_note_risk(changes, "'%s' is a directory with nothing in it", directory);
    for (MbSide side = 0; side < MB_SIDES; side++)
        if (mb_oid_is_set(ids[BASE]) && !mb_oid_is_set(ids[side]))
            g_hash_table_add(changes->vanished[side], g_strndup(directory, strlen(directory) - 1));

    for (const MbItem *item; (item = mb_comparison_next(&comparison));) {
        const char *name = item->name;
        bool is_directory = item->mode == MB_MODE_TREE;
        g_autofree char *path = g_strconcat(directory, name, is_directory ? "/" : "", NULL);
        if (strchr(name, '/') || g_str_equal(name, ".") || g_str_equal(name, ".."))
            return mb_fail(error, MB_ERROR_GIT, "a tree holds the invalid path '%s'; check it with git fsck", path);

        MbOid children[TREES];
        for (int i = 0; i < TREES; i++)
            children[i] = mb_item_to_entry(comparison.items[i]).id;
        if (is_directory ? !walk(repo, changes, path, children, error)
                         : !add_file(changes, path, comparison.items, error))
            return false;
    }
    return mb_comparison_check(&comparison, error);
}

MbChanges *mb_changes_collect(MbRepo *repo, MbOid base, MbOid target, MbOid source, GError **error)
{
    g_autoptr(MbChanges) changes = g_new0(MbChanges, 1);
    changes->list = g_ptr_array_new_with_free_func(change_free);
    changes->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    for (MbSide side = 0; side < MB_SIDES; side++)
        changes->vanished[side] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const MbOid ids[TREES] = { [MB_SIDE_TARGET] = target, [MB_SIDE_SOURCE] = source, [BASE] = base };
    bool is_listed = mb_comparison_check_extent(repo, ids, TREES, error) && walk(repo, changes, "", ids, error);
    return is_listed ? g_steal_pointer(&changes) : NULL;
}
