/* Turns "this change should reach that branch" into pushes and a pull request. */
#pragma once

#include "bot/jobs/deliver/proposal.h"
#include "bot/jobs/result.h"
#include "rules/resolve/hunk.h"

typedef struct {
    MbCertainty certainty;
    bool is_resolved; /* it is not git's own merge, so CI must see it */
    const char *source;
    MbOid source_tip; /* a pull request that a person has closed stays closed until this moves */
    bool is_merge;    /* the source's tip is its second parent. Only then does the source's protection vouch for it. */
    MbOid tree;       /* what the target should hold, the commits that people added to the head included */
    const char *title;
    const char *body;
    const char *message; /* ends in a trailer */
    const char *reason;  /* for the result */
} MbChange;

/* Takes @change as far as it can go now, and sets @result: MB_STATUS_AGAIN if a branch has moved meanwhile. */
bool mb_deliver(MbProposal *proposal, const MbChange *change, MbResult *result, GError **error);
