/* Where a repository is and how to reach it. */
#pragma once

#include "bot/forge/kind.h"
#include "bot/git/repo.h"

typedef struct {
    MbRepo *in_place;  /* a repository that is its own remote; then the rest is unset */
    char *url;         /* may hold credentials: never show it */
    char *remote_name; /* what people's clones call it */
    char *site;        /* the forge's web address; NULL for plain git */
    MbForgeKind kind;  /* of that forge; if unknown, it is found out on opening */
    char *name;        /* OWNER/NAME on the forge */
    char *token;
    int64_t installation; /* the App's, which gave the token; or 0 */
} MbPlace;

void mb_place_clear(MbPlace *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbPlace, mb_place_clear)
