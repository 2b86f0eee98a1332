/* The server's side of the merge gate: its notes, and which pull requests are worth a look. */
#pragma once

#include "bot/server/server.h"

/* The hint of a gate job that a command or a label has called for. Any other looks only at a pull request that waits.
 */
#define MB_GATE_ASKED "asked"

/* Stores whether @job has a pull request to look at. Asks only the store. A job whose subject is a commit has none: it
 * orders one for each pull request that waits at that head. */
bool mb_gate_is_due(MbServer *server, const MbJob *job, bool *is_due, GError **error);
bool mb_visit_gate(const MbVisit *visit, GError **error);

/* Orders a look at each pull request of @job's repository that waits: at @head or, for none, anywhere. */
bool mb_gate_order_waiting(MbServer *server, const MbJob *job, MbOid head, GError **error);

/* Stores whether the gate has seen a hold on pull request @number. Asks only the store. */
bool mb_gate_is_held(const MbVisit *visit, int64_t number, bool *is_held, GError **error);
