/* Reads versions of one directory in step, to find where they differ. */
#pragma once

#include "bot/git/directory.h"

#define MB_COMPARISON_LIMIT 3

typedef struct {
    size_t count;
    MbDirectory directories[MB_COMPARISON_LIMIT];
    MbItem items[MB_COMPARISON_LIMIT]; /* what each has by the current name */
} MbComparison;

/* Opens as many @treeishes as the comparison counts. None stands for a directory that does not exist. */
bool mb_comparison_open(MbRepo *repo, const MbOid *treeishes, MbComparison *comparison, GError **error);
void mb_comparison_clear(MbComparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbComparison, mb_comparison_clear)

/* Goes to the next name at which they differ. Returns one of the items that is there; NULL at the end. */
const MbItem *mb_comparison_next(MbComparison *comparison);

/* As mb_directory_check(). */
bool mb_comparison_check(const MbComparison *comparison, GError **error);

/* Call it before a walk through all that differs in @count trees: fails with MB_ERROR_CONFIG if that goes too deep, or
 * meets too many paths. A few small trees that list each other many times over can hold billions. */
bool mb_comparison_check_extent(MbRepo *repo, const MbOid *treeishes, size_t count, GError **error);
