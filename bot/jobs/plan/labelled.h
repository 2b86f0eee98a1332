/* Asks the forge which commits came with a pull request that is labelled release-only. */
#pragma once

#include "bot/jobs/project.h"

/* Returns the set of their ids in hex, among what @source has and @target lacks. A revert that mergebot made for one
 * branch alone counts as labelled. Asks nothing unless a label is set or one of the commits is a revert. */
GHashTable *mb_labelled_find(MbProject *project, MbTip target, MbTip source, GError **error);
