/* How far a branch is ahead of the one that it flows into, and what keeps it so. */
#pragma once

#include "bot/jobs/status/inquiry.h"
#include "rules/chain/chain.h"

typedef enum {
    MB_LAG_UP_TO_DATE,
    MB_LAG_BEHIND,   /* no pull request is known, and the merge can be made */
    MB_LAG_WAITING,  /* its pull request waits for checks, reviews or a queue */
    MB_LAG_PROPOSED, /* only a person merges its pull request */
    MB_LAG_CONFLICT,
} MbLagState;

typedef struct {
    char *source;
    char *target;
    MbLagState state;
    guint commits;        /* that the target lacks */
    int64_t since;        /* when the oldest of them came to the source; 0 for none */
    int64_t pull_number;  /* 0 for none */
    char *pull_url;       /* or NULL */
    char *reason;         /* a phrase; NULL if it is up to date */
    GPtrArray *conflicts; /* the paths that no rule settles */
} MbLag;

/* Writes objects, and nothing else. */
MbLag *mb_lag_observe(MbInquiry *inquiry, const MbLink *source, const MbLink *target, GError **error);
void mb_lag_free(MbLag *lag);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbLag, mb_lag_free)
