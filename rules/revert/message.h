/* What a commit's message says about where its change came from, and about what it undoes. */
#pragma once

#include "rules/objects.h"

/* Whether @message is that of a revert: git's, a forge's or mergebot's, also as squashed or as the merge of one. */
bool mb_revert_is_revert(const char *message);
