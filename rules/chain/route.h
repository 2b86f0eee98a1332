/* The way that one branch takes: through the chain, or in one hop to a named target. */
#pragma once

#include "rules/chain/chain.h"

typedef struct {
    char *source;
    char *target;
    MbBranchState state; /* the target's: open or frozen */
} MbHop;

typedef struct {
    GPtrArray *hops;    /* of MbHop, in order; empty if the branch flows nowhere */
    GPtrArray *chain;   /* the names of all links that were found, oldest first; for a named target, the two ends */
    MbFlow flow;        /* MB_FLOW_DETECT if the route did not depend on it */
    GPtrArray *reasons; /* sentences: why this chain, this flow, this last link; what was passed over, and why */
} MbRoute;

void mb_route_free(MbRoute *route);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRoute, mb_route_free)

/* Refuses, with MB_ERROR_CONFIG, a source that is no link and a way that depends on something in doubt. */
MbRoute *mb_route_through(const MbChain *chain, const char *source, GError **error);

/* One end of a hop. */
typedef struct {
    const char *name;
    MbNumber number;     /* from its name */
    const char *version; /* that its tree declares; or NULL */
} MbEnd;

/* Refuses, with MB_ERROR_CONFIG, a target that anything shows to be older. @default_branch may be NULL. */
MbRoute *mb_route_direct(const MbConfig *config, const char *default_branch, MbEnd source, MbEnd target,
                         GError **error);
