/* Holds our merge against git's. */
#pragma once

#include "bot/git/merge/content.h"
#include "bot/git/merge/opinion.h"

/* Whether a merge is of a kind to ask git about: both sides touched one path, or one may have moved a file. Call it
 * before renames are followed. */
bool mb_review_is_due(const MbChanges *changes);

/* Adds the clashes that only git sees to the changes of @merge. Stores the first other disagreement, as a sentence,
 * in *doubt, which must be NULL. */
bool mb_review(const MbContentMerge *merge, MbOid target, const MbOpinion *opinion, char **doubt, GError **error);
