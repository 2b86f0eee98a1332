/* Where the changes of a branch go next, without anyone copying them. */
#include "bot/jobs/change/flow.h"

#include "rules/chain/route.h"

bool mb_flow_is_by_hand(const MbChain *chain, const MbConfig *config)
{
    return chain->cherry_picks && config->branches.flow == MB_FLOW_DETECT;
}

const MbLink *mb_flow_find_target(const MbChain *chain, const MbConfig *config, const char *source, GError **error)
{
    g_autoptr(MbRoute) route = mb_flow_is_by_hand(chain, config) ? NULL : mb_route_through(chain, source, error);
    if (!route || route->hops->len == 0)
        return NULL;
    return chain->links->pdata[mb_chain_find(chain, ((const MbHop *)route->hops->pdata[0])->target)];
}
