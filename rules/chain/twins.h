/* Which of several branches with the same number (branch-25.12, release/25.12) is the link. */
#pragma once

#include "rules/chain/chain.h"

/* What the next link holds of one twin. */
typedef struct {
    bool whole; /* its tip */
    bool own;   /* some commit of it that its twins lack */
} MbTwinFacts;

/* Returns how many links from @first on have the same number as it. */
unsigned mb_chain_count_twins(const MbChain *chain, unsigned first);

/* Keeps one of the twins that start at @first and sets the others aside; in doubt, leaves them all marked as twins.
 * @facts has an entry for each. @next, the link that they speak of, is NULL if there is none. */
void mb_chain_settle_twins(MbChain *chain, unsigned first, const MbTwinFacts *facts, const char *next,
                           const char *default_branch);
