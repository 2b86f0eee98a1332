/* Where a repository is and how to reach it. */
#include "bot/forge/place.h"

void mb_place_clear(MbPlace *place)
{
    mb_repo_free(place->in_place);
    g_free(place->url);
    g_free(place->remote_name);
    g_free(place->site);
    g_free(place->name);
    g_free(place->token);
    *place = (MbPlace){ 0 };
}
