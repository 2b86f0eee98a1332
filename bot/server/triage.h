/* The server's side of CI triage. */
#pragma once

#include "bot/server/server.h"

/* Looks into the runs of the commit that is its subject; its hint says that a check has failed. Without a subject it
 * makes up for lost deliveries. */
#define MB_JOB_TRIAGE "triage"
#define MB_HINT_FAILED "failed"

/* Asks only the store. */
MbVisitCheck mb_triage_is_due;

MbVisitor mb_visit_triage;
