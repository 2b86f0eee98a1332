/* Observes a repository for rules/chain: which branches form the chain, and where one of them flows. */
#pragma once

#include "bot/git/repo.h"
#include "rules/config.h"

typedef struct {
    char *source;
    char *target;
    MbBranchState state; /* the target's */
    /* Why the source seems to hold a newer branch's work, as a sentence; or NULL. */
    char *swallowed;
} MbHop;

typedef struct {
    GPtrArray *hops;    /* of MbHop, in order; empty if the branch flows nowhere */
    GPtrArray *chain;   /* the names of all links that were found, oldest first */
    MbFlow flow;        /* MB_FLOW_DETECT if the route did not depend on it */
    GPtrArray *reasons; /* sentences: why this chain, this flow, this last link; what was passed over, and why */
} MbRoute;

/* Finds the way from @source to the end of the chain or, given @to, the one hop there. @default_branch may be NULL.
 * Fails with MB_ERROR_CONFIG, and the reason, where it has to refuse: a branch that is missing, a source that is no
 * link, a target older than its source, twins that cannot be told apart. */
MbRoute *mb_survey_route(MbRepo *repo, const MbConfig *config, const char *default_branch, const char *source,
                         const char *to, GError **error);
void mb_route_free(MbRoute *route);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRoute, mb_route_free)
