/* Looks for a conflict that people have committed unresolved. */
#pragma once

#include "bot/git/repo.h"

/* Stores the first path at which @tree has more conflict markers than @target and @source together, or NULL. */
bool mb_leftover_find(MbRepo *repo, MbOid tree, MbOid target, MbOid source, char **path, GError **error);
