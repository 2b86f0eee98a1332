/* Recognises a forge's rate limits and sits them out. */
#pragma once

#include "bot/forge/reply.h"

/* What one call has waited so far. Starts as all zero. */
typedef struct {
    int times;
    gint64 seconds;
} MbRateLimitWaits;

bool mb_rate_limit_is_hit(const MbReply *reply);

/* Waits as long as @reply asks. Fails at once with MB_ERROR_RATE_LIMIT, saying until when, if that is too long. */
bool mb_rate_limit_wait(const MbReply *reply, MbRateLimitWaits *waits, GError **error);
