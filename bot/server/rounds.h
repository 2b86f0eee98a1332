/* The jobs that go round all repositories, and queue a job for each. */
#pragma once

#include "bot/server/server.h"

/* Queues a sync for each repository that is known or that an owner has. An owner that cannot be listed holds up neither
 * the known repositories nor the other owners. */
bool mb_rounds_reconcile(MbServer *server, GError **error);

/* Queues a sweep for each repository that has rules on releases. */
bool mb_rounds_sweep(MbServer *server, GError **error);
