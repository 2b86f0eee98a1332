/* What releases and past forward merges say: which links are live, and where they flow. */
#pragma once

#include "rules/chain/chain.h"

/* Sets each link's state. @releases holds MbReleases. */
void mb_chain_decide_states(MbChain *chain, const MbConfig *config, const GPtrArray *releases);

/* Sets the flow and its reason; the states come first. */
void mb_chain_decide_flow(MbChain *chain, const MbConfig *config);
