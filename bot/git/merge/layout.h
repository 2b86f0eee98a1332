/* Checks on the directories of a merge, which no single path shows. */
#pragma once

#include "bot/git/merge/changes.h"

/* Notes a risk if a side added a path to a directory that the other may have moved. Call it before renames are
 * followed, since a moved file is an added path too. */
void mb_layout_check_vanished(MbChanges *changes);

/* Marks a clash at each result that is in the way of a directory of other results. */
void mb_layout_check_results(MbChanges *changes);
