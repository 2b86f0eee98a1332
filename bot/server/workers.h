/* Threads that take jobs from the store, run them, and decide what follows a failure. */
#pragma once

#include "bot/store/store.h"

typedef struct MbWorkers MbWorkers;

/* Does one job. MB_ERROR_RATE_LIMIT pauses its installation, MB_ERROR_CONFIG parks it, and any other error has it tried
 * again later, until it is parked too. */
typedef bool MbJobRunner(const MbJob *job, void *data, GError **error);

/* Of two or more, one is kept free of background jobs. A job is taken from a server that has been silent for
 * @lease_seconds. */
MbWorkers *mb_workers_start(MbStore *store, int count, int lease_seconds, MbJobRunner *run, void *data);

/* Says that there may be a new job. Cheap. */
void mb_workers_wake(MbWorkers *workers);

/* Starts no more jobs, and waits up to @seconds for those that run. Returns true, and frees it, if they all ended;
 * otherwise the process has to exit without freeing what they use. */
bool mb_workers_stop(MbWorkers *workers, int seconds);
