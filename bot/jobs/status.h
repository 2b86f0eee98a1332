/* Finds how the chain stands: its live branches, and what has not gone forward. */
#pragma once

#include "bot/jobs/status/lag.h"

typedef struct {
    const MbLink *link;
    char *version; /* that its tree declares, or NULL */
    char *release; /* the tag of its last one, or NULL */
    guint commits_since_release;
    bool knows_ci;
    MbCi ci;
    GPtrArray *rules; /* the configuration's MbPinRules that cover it; borrowed */
    MbLag *lag;       /* NULL if it flows nowhere */
    char *doubt;      /* why it cannot be told where it flows; or NULL */
} MbLiveBranch;

typedef struct {
    MbChain *chain;
    GPtrArray *live;   /* of MbLiveBranch, oldest first */
    GPtrArray *closed; /* names, oldest first; borrowed */
    bool is_by_hand;   /* the project cherry-picks, so nothing is expected to flow */
    bool is_in_step;
} MbOverview;

/* Writes objects, and nothing else. A forge that fails is logged, and what only it knows is left out. */
MbOverview *mb_overview_observe(MbProject *project, GError **error);
void mb_overview_free(MbOverview *overview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbOverview, mb_overview_free)
