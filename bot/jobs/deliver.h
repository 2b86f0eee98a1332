/* Turns "this change should reach that branch" into pushes and a pull request. */
#pragma once

#include "bot/jobs/proposal.h"
#include "bot/jobs/result.h"
#include "rules/resolve/hunk.h"

typedef struct {
    MbCertainty certainty;
    const char *source;
    MbOid source_tip;
    MbOid tree; /* what the target should hold, the commits that people added to the head included */
    const char *title;
    const char *body;
    const char *message; /* ends in a trailer */
    const char *reason;  /* for the result */
} MbChange;

/* Takes @change as far as it can go now, and sets @result: MB_STATUS_AGAIN if a branch has moved meanwhile. */
bool mb_deliver(MbProposal *proposal, const MbChange *change, MbResult *result, GError **error);
