/* Reads versions of one directory in step. libgit2's own comparisons visit every path of each tree. */
#include "bot/git/comparison.h"

enum {
    PATH_LIMIT = 2 * 1000 * 1000
};

bool mb_comparison_open(MbRepo *repo, const MbOid *treeishes, MbComparison *comparison, GError **error)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (mb_oid_is_set(treeishes[i]) && !mb_directory_open(repo, treeishes[i], &comparison->directories[i], error))
            return false;
    return true;
}

void mb_comparison_clear(MbComparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++)
        mb_directory_clear(&comparison->directories[i]);
}

bool mb_comparison_check(const MbComparison *comparison, GError **error)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (!mb_directory_check(&comparison->directories[i], error))
            return false;
    return true;
}

static bool are_all_equal(const MbDirectory *directories, size_t count)
{
    const MbItem *first = &directories[0].item;
    for (size_t i = 1; i < count; i++) {
        const MbItem *other = &directories[i].item;
        if (first->mode == MB_MODE_ABSENT || other->mode != first->mode || other->name_length != first->name_length ||
            memcmp(other->name, first->name, first->name_length + 1 + GIT_OID_RAWSZ) != 0)
            return false;
    }
    return true;
}

const MbItem *mb_comparison_next(MbComparison *comparison)
{
    MbDirectory *directories = comparison->directories;
    MbItem *items = comparison->items;
    size_t count = comparison->count;
    while (are_all_equal(directories, count))
        for (size_t i = 0; i < count; i++)
            mb_directory_step(&directories[i]);

    const MbItem *first = NULL;
    for (size_t i = 0; i < count; i++) {
        items[i] = directories[i].item;
        if (items[i].mode != MB_MODE_ABSENT && (!first || mb_item_compare(items[i], *first) < 0))
            first = &items[i];
    }
    for (size_t i = 0; first && i < count; i++) {
        if (items[i].mode != MB_MODE_ABSENT && mb_item_compare(items[i], *first) == 0)
            mb_directory_step(&directories[i]);
        else
            items[i] = (MbItem){ 0 };
    }
    return first;
}

static bool count_paths(MbRepo *repo, const MbOid *treeishes, size_t count, int depth, int *paths, GError **error)
{
    if (depth > MB_DEPTH_LIMIT)
        return mb_fail(error, MB_ERROR_CONFIG, "directories nest more than %d deep; take them out with git",
                       MB_DEPTH_LIMIT);
    g_auto(MbComparison) comparison = { .count = count };
    if (!mb_comparison_open(repo, treeishes, &comparison, error))
        return false;
    for (const MbItem *item; (item = mb_comparison_next(&comparison));) {
        if (++*paths > PATH_LIMIT)
            return mb_fail(error, MB_ERROR_CONFIG,
                           "more than %d paths differ, which is past the limit; do this with git", PATH_LIMIT);
        if (item->mode != MB_MODE_TREE)
            continue;
        MbOid children[MB_COMPARISON_LIMIT] = { 0 };
        for (size_t i = 0; i < count; i++)
            children[i] = mb_item_to_entry(comparison.items[i]).id;
        if (!count_paths(repo, children, count, depth + 1, paths, error))
            return false;
    }
    return true;
}

bool mb_comparison_check_extent(MbRepo *repo, const MbOid *treeishes, size_t count, GError **error)
{
    int paths = 0;
    return count_paths(repo, treeishes, count, 0, &paths, error);
}
