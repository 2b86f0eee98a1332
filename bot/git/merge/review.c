/* Holds our merge against git's, path by path. */
#include "bot/git/merge/review.h"

#include "bot/git/tree.h"

bool mb_review_is_due(const MbChanges *changes)
{
    bool adds[MB_SIDES] = { 0 };
    bool deletes[MB_SIDES] = { 0 };
    for (guint i = 0; i < changes->list->len; i++) {
        const MbPathChange *change = changes->list->pdata[i];
        if (mb_change_touches(change, MB_SIDE_TARGET) && mb_change_touches(change, MB_SIDE_SOURCE))
            return true;
        for (MbSide side = 0; side < MB_SIDES; side++) {
            adds[side] |= mb_change_adds(change, side);
            deletes[side] |= mb_change_deletes(change, side);
            if (adds[side] && deletes[side])
                return true;
        }
    }
    return false;
}

static bool has_layout_clash(const MbChanges *changes)
{
    for (guint i = 0; i < changes->list->len; i++) {
        const MbPathChange *change = changes->list->pdata[i];
        if (change->clash && change->clash_kind == MB_CLASH_LAYOUT)
            return true;
    }
    return false;
}

static void adopt_clash(MbPathChange *change, const MbUnmerged *unmerged)
{
    bool same_sides = mb_entry_equal(change->sides[MB_SIDE_TARGET], unmerged->sides[MB_SIDE_TARGET]) &&
                      mb_entry_equal(change->sides[MB_SIDE_SOURCE], unmerged->sides[MB_SIDE_SOURCE]);
    if (unmerged->kind != MB_CLASH_LAYOUT && !same_sides)
        mb_change_clash(change, MB_CLASH_LAYOUT, "changed on both sides, and it is unclear which file moved here");
    else if (unmerged->kind == MB_CLASH_LAYOUT || unmerged->kind == MB_CLASH_BINARY || !change->clash)
        mb_change_clash(change, unmerged->kind, unmerged->reason);
}

static void adopt_clashes(MbChanges *changes, const MbOpinion *opinion)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, opinion->unmerged);
    for (void *path, *value; g_hash_table_iter_next(&iterator, &path, &value);) {
        const MbUnmerged *unmerged = value;
        /* git sets a file that is in the way aside as PATH~COMMIT, a name that neither side has. */
        const char *tilde = strrchr(path, '~');
        bool set_aside = tilde && mb_oid_is_set(mb_oid_parse(tilde + 1));
        g_autofree char *original = set_aside ? g_strndup(path, (size_t)(tilde - (char *)path)) : g_strdup(path);
        MbPathChange *change = mb_changes_get(changes, original);
        if (!change->clash || change->clash_kind != MB_CLASH_LAYOUT)
            adopt_clash(change, unmerged);
    }
}

/* Returns git's version, as an MbEntry in @edits, of each path that it changes in the target; and gives each such path
 * a change, so that one pass over the changes meets every difference. */
static GHashTable *index_edits(MbChanges *changes, const GPtrArray *edits)
{
    GHashTable *entries = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < edits->len; i++) {
        MbFile *file = edits->pdata[i];
        g_hash_table_insert(entries, mb_changes_get(changes, file->path), &file->entry);
    }
    return entries;
}

bool mb_review(const MbContentMerge *merge, MbOid target, const MbOpinion *opinion, char **doubt, GError **error)
{
    MbChanges *changes = merge->changes;
    adopt_clashes(changes, opinion);
    if (!opinion->clean && g_hash_table_size(opinion->unmerged) == 0)
        *doubt = g_strdup("git finds a conflict, and names no file for it.");
    if (*doubt || has_layout_clash(changes))
        return true; /* there is no tree to compare */

    MbRepo *sandbox = mb_sandbox_get_repo(merge->sandbox, error);
    g_autoptr(GPtrArray) edits = sandbox ? mb_tree_diff(sandbox, target, opinion->tree, error) : NULL;
    if (!edits)
        return false;
    g_autoptr(GHashTable) entries = index_edits(changes, edits);
    for (guint i = 0; i < changes->list->len; i++) {
        MbPathChange *change = changes->list->pdata[i];
        if (g_hash_table_contains(opinion->unmerged, change->path))
            continue;
        const MbEntry *edited = g_hash_table_lookup(entries, change);
        MbEntry wanted = edited ? *edited : change->before;
        if ((change->clash || !mb_entry_equal(change->result, wanted)) &&
            !mb_content_try_to_match(merge, change, wanted, error))
            return false;
        bool differs = change->clash || !mb_entry_equal(change->result, wanted) ||
                       (edited && mb_entry_equal(change->before, wanted));
        if (differs && !*doubt)
            *doubt = g_strdup_printf("git and mergebot merge '%s' differently.", change->path);
    }
    return true;
}
