/* Follows files that one side moved and the other touched. */
#pragma once

#include "bot/git/merge/changes.h"

/* Brings the three versions of each such file together at its new path, or marks a layout clash. Notes a risk where
 * git might pair the files otherwise. Reads blobs only if a side deleted what the other touched, and added files. */
void mb_renames_follow(MbRepo *repo, MbChanges *changes);
