/* The server's side of the merge gate: its notes, and which pull requests are worth a look. */
#pragma once

#include "bot/server/server.h"

/* The hint of a gate job that a command or a label has called for. Any other looks only at a pull request that waits.
 */
#define MB_GATE_ASKED "asked"

/* Asks only the store. A job whose subject is a commit is never due: it orders one for each pull request that waits at
 * that head. */
MbVisitCheck mb_gate_is_due;
MbVisitor mb_visit_gate;

/* Orders a look at each pull request of the repository that waits: at @head or, for none, anywhere. */
bool mb_gate_order_waiting(const MbVisit *visit, MbOid head, GError **error);

/* Stores whether the gate has seen a hold on pull request @number. Asks only the store. */
bool mb_gate_is_held(const MbVisit *visit, int64_t number, bool *is_held, GError **error);
