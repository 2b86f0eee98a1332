/* Finds the past forward merges on the links' trails. */
#pragma once

#include "rules/chain/chain.h"

/* Fills chain->forwards: by the branches that a merge's message names or, where it names no version branch, by the
 * trail that its second parent lies on. Forwards that cherry-picks have long since replaced are left out. */
void mb_chain_find_forwards(MbChain *chain, const MbConfig *config);

/* A branch that a past merge involves. */
typedef struct {
    const char *name; /* borrowed; NULL if it is neither a link nor named like one */
    int index;        /* -1 if it is no link */
    MbNumber number;
} MbParty;

/* A name that is no link's counts if it is built like one, or if it is a link's bare number ("Merge 1.2 into 1.3").
 * @name may be NULL. */
MbParty mb_party_named(const MbChain *chain, const MbConfig *config, const char *name);

/* Whether a merge of @source into @target goes forward. */
bool mb_party_precedes(MbParty source, MbParty target);
