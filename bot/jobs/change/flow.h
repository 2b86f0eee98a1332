/* Where the changes of a branch go next, without anyone copying them. */
#pragma once

#include "rules/chain/chain.h"

/* Whether the project copies changes between its branches instead, so that nothing flows. */
bool mb_flow_is_by_hand(const MbChain *chain, const MbConfig *config);

/* Lends the link that @source is merged into, or NULL. Where the way is in doubt, that sets MB_ERROR_CONFIG. */
const MbLink *mb_flow_find_target(const MbChain *chain, const MbConfig *config, const char *source, GError **error);
