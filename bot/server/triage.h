/* The server's side of CI triage. */
#pragma once

#include "bot/server/server.h"

/* Looks into the runs of the commit that is its subject; its hint says that a check has failed. Without a subject it
 * makes up for lost deliveries. */
#define MB_JOB_TRIAGE "triage"
#define MB_HINT_FAILED "failed"

/* Asks only the store. */
bool mb_triage_is_due(MbServer *server, const MbJob *job, bool *is_due, GError **error);

bool mb_visit_triage(const MbVisit *visit, GError **error);
