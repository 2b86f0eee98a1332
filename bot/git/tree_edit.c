/* Writes an edited tree. git_tree_create_updated would hash and sort every name of each directory on the way. */
#include "bot/git/directory.h"
#include "bot/git/tree.h"

/* All that the edits do to one name in a directory. Removals count first. */
typedef struct {
    char *name;
    MbEntry entry; /* what the directory has there, and then what it is to have */
    bool is_removed;
    const MbFile *put;
    GPtrArray *below; /* the MbFiles that lie under it */
} Slot;

static void slot_free(void *data)
{
    Slot *slot = data;
    g_free(slot->name);
    g_ptr_array_unref(slot->below);
    g_free(slot);
}

/* Returns Slots by name. @offset is where the directory's own names begin in each path. */
static GHashTable *group(const GPtrArray *edits, size_t offset, GError **error)
{
    g_autoptr(GHashTable) slots = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, slot_free);
    for (guint i = 0; i < edits->len; i++) {
        MbFile *file = edits->pdata[i];
        size_t length = strcspn(file->path + offset, "/");
        g_autofree char *name = g_strndup(file->path + offset, length);
        Slot *slot = g_hash_table_lookup(slots, name);
        if (!slot) {
            slot = g_new(Slot, 1);
            *slot = (Slot){ .name = g_steal_pointer(&name), .below = g_ptr_array_new() };
            g_hash_table_insert(slots, slot->name, slot);
        }
        if (file->path[offset + length] == '/') {
            g_ptr_array_add(slot->below, file);
        } else if (file->entry.mode == MB_MODE_ABSENT) {
            slot->is_removed = true;
        } else if (!slot->put) {
            slot->put = file;
        } else {
            mb_fail(error, MB_ERROR_GIT, "cannot write a tree: '%s' is given twice", file->path);
            return NULL;
        }
    }
    return g_steal_pointer(&slots);
}

/* Stores what @directory has in each slot, and returns its other MbItems. */
static GArray *take_stock(MbDirectory *directory, GHashTable *slots, GError **error)
{
    g_autoptr(GArray) others = g_array_new(false, false, sizeof(MbItem));
    for (MbItem last = { 0 }; directory->item.mode != MB_MODE_ABSENT; mb_directory_step(directory)) {
        MbItem item = directory->item;
        Slot *slot = g_hash_table_lookup(slots, item.name);
        if ((last.name && mb_item_compare(last, item) >= 0) || (slot && slot->entry.mode != MB_MODE_ABSENT)) {
            mb_fail(error, MB_ERROR_GIT, "a tree lists '%s' twice or out of order; check it with git fsck", item.name);
            return NULL;
        }
        if (slot)
            slot->entry = mb_item_to_entry(item);
        else
            g_array_append_val(others, item);
        last = item;
    }
    return mb_directory_check(directory, error) ? g_steal_pointer(&others) : NULL;
}

static bool edit_directory(MbRepo *repo, MbOid treeish, const GPtrArray *edits, size_t offset, int depth, MbOid *tree,
                           GError **error);

/* Nothing gives way unless an edit removes it: a file takes no directory's place, nor the reverse. */
static bool edit_slot(MbRepo *repo, Slot *slot, size_t offset, int depth, GError **error)
{
    if (slot->is_removed)
        slot->entry = (MbEntry){ 0 };
    if (slot->below->len > 0) {
        const char *path = ((const MbFile *)slot->below->pdata[0])->path;
        bool is_directory = slot->entry.mode == MB_MODE_TREE;
        MbOid tree = MB_NO_OID;
        if (depth == MB_DEPTH_LIMIT)
            return mb_fail(error, MB_ERROR_CONFIG, "directories nest more than %d deep at '%.100s'", depth, path);
        if (!edit_directory(repo, is_directory ? slot->entry.id : MB_NO_OID, slot->below,
                            offset + strlen(slot->name) + 1, depth + 1, &tree, error))
            return false;
        if (mb_oid_is_set(tree) && !is_directory && slot->entry.mode != MB_MODE_ABSENT)
            return mb_fail(error, MB_ERROR_GIT, "cannot write a tree: a file is in the way of '%s'", path);
        if (mb_oid_is_set(tree) || is_directory)
            slot->entry = (MbEntry){ mb_oid_is_set(tree) ? MB_MODE_TREE : MB_MODE_ABSENT, tree };
    }
    if (slot->put && slot->entry.mode == MB_MODE_TREE)
        return mb_fail(error, MB_ERROR_GIT, "cannot write a tree: a directory is in the way of '%s'", slot->put->path);
    if (slot->put)
        slot->entry = slot->put->entry;
    return true;
}

/* libgit2 knows the names that a checkout must never meet, such as ".git" in each of its spellings. */
static bool check_name(MbRepo *repo, const Slot *slot, GError **error)
{
    git_oid id = mb_oid_to_git(slot->entry.id);
    g_autoptr(git_treebuilder) builder = NULL;
    return (git_treebuilder_new(&builder, repo->git, NULL) == 0 &&
            git_treebuilder_insert(NULL, builder, slot->name, &id, (git_filemode_t)slot->entry.mode) == 0) ||
           mb_fail_git(error, "cannot write a tree");
}

static MbItem item_of(const Slot *slot)
{
    return (MbItem){ slot->entry.mode, slot->name, strlen(slot->name) };
}

static int compare_slots(const void *a, const void *b)
{
    return mb_item_compare(item_of(a), item_of(b));
}

static void append_item(GString *object, MbItem item, const void *id)
{
    char mode[] = "000000 ";
    char *digit = strchr(mode, ' ');
    for (unsigned rest = item.mode; rest > 0; rest /= 8)
        *--digit = (char)('0' + rest % 8);
    g_string_append(object, digit);
    g_string_append_len(object, item.name, (gssize)item.name_length + 1);
    g_string_append_len(object, id, GIT_OID_RAWSZ);
}

/* Returns the bytes of a tree. Both @slots and @others are in its order. */
static GString *interleave(const GList *slots, const GArray *others)
{
    GString *object = g_string_new(NULL);
    for (guint i = 0; slots || i < others->len;) {
        const MbItem *other = i < others->len ? &g_array_index(others, MbItem, i) : NULL;
        if (other && (!slots || mb_item_compare(*other, item_of(slots->data)) < 0)) {
            append_item(object, *other, other->name + other->name_length + 1);
            i++;
        } else if (slots) {
            const Slot *slot = slots->data;
            git_oid id = mb_oid_to_git(slot->entry.id);
            if (slot->entry.mode != MB_MODE_ABSENT)
                append_item(object, item_of(slot), id.id);
            slots = slots->next;
        }
    }
    return object;
}

/* Below the top, none stands for a directory that is new, or that ends up empty. */
static bool edit_directory(MbRepo *repo, MbOid treeish, const GPtrArray *edits, size_t offset, int depth, MbOid *tree,
                           GError **error)
{
    g_auto(MbDirectory) directory = { 0 };
    g_autoptr(GHashTable) by_name = group(edits, offset, error);
    if (!by_name || ((depth == 0 || mb_oid_is_set(treeish)) && !mb_directory_open(repo, treeish, &directory, error)))
        return false;
    g_autoptr(GArray) others = take_stock(&directory, by_name, error);
    if (!others)
        return false;
    g_autoptr(GList) slots = g_hash_table_get_values(by_name);
    bool has_changed = false;
    for (const GList *link = slots; link; link = link->next) {
        Slot *slot = link->data;
        MbEntry before = slot->entry;
        if (!edit_slot(repo, slot, offset, depth, error) ||
            (slot->entry.mode != MB_MODE_ABSENT && !check_name(repo, slot, error)))
            return false;
        has_changed |= !mb_entry_equal(before, slot->entry);
    }
    if (!has_changed) {
        *tree = directory.object ? mb_oid_from_git(git_odb_object_id(directory.object)) : MB_NO_OID;
        return true;
    }
    slots = g_list_sort(slots, compare_slots);
    g_autoptr(GString) object = interleave(slots, others);
    *tree = MB_NO_OID;
    return (object->len == 0 && depth > 0) || mb_object_write(repo, GIT_OBJECT_TREE, object->str, object->len, tree) ||
           mb_fail_git(error, "cannot write a tree");
}

bool mb_tree_edit(MbRepo *repo, MbOid treeish, const GPtrArray *edits, MbOid *tree, GError **error)
{
    MbOid edited = MB_NO_OID;
    if (!edit_directory(repo, treeish, edits, 0, 0, &edited, error))
        return false;
    *tree = edited;
    return true;
}
