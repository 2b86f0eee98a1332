/* Finds the past forward merges on the links' trails. */
#pragma once

#include "rules/chain/chain.h"

/* Fills chain->forwards: by the branches that a merge's message names or, where it names no version branch, by the
 * trail that its second parent lies on. */
void mb_chain_find_forwards(MbChain *chain, const MbConfig *config);

/* Whether the version branches' own commits are copies of other branches' commits. */
bool mb_chain_cherry_picks(const MbChain *chain);
