/* Looks up the version that a tree declares for its project. */
#pragma once

#include "bot/git/repo.h"

/* Stores the version as it is spelt (see rules/chain/declared.h), or NULL if none is found at or near the root. */
bool mb_tree_version(MbRepo *repo, MbOid treeish, char **version, GError **error);
