/* Finds the past forward merges on the links' trails. */
#pragma once

#include "rules/chain/chain.h"

/* Fills chain->forwards: by the branches that a merge's message names or, where it names no version branch, by the
 * trail that its second parent lies on. Forwards that cherry-picks have long since replaced are left out. */
void mb_chain_find_forwards(MbChain *chain, const MbConfig *config);
