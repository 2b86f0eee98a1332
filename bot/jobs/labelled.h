/* Asks the forge which commits came with a pull request that is labelled release-only. */
#pragma once

#include "bot/jobs/project.h"

/* Returns the set of their ids in hex, among what @source has and @target lacks. Asks nothing unless a label is set. */
GHashTable *mb_labelled_find(MbProject *project, MbTip target, MbTip source, GError **error);
