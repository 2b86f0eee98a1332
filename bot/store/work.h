/* The store as the workers and the scheduler use it. A name ending in _us is in microseconds since the epoch.
 *
 *     order -> QUEUED -- claim --> RUNNING -- done --> gone, and the like parked job with it
 *                ^ ^                | |
 *                | +-- retry, pause-+ +-- park --> PARKED
 *                +--------- a person's retry ---------+
 *
 * An order for a parked job queues a copy of it. The parked one stays in sight until that copy has ended. */
#pragma once

#include "bot/store/store.h"

/* Starts the job whose turn it is, leased until @until_us. Stores NULL if none is due. Repositories take turns, and
 * background jobs get one turn in five while others wait. */
bool mb_store_claim(MbStore *store, int64_t until_us, MbJob **job, GError **error);

/* Extends the leases that these MbJobs still hold, lapsed or not. */
bool mb_store_renew(MbStore *store, const GPtrArray *jobs, int64_t until_us, GError **error);

/* Returns the running MbJobs whose leases have lapsed, for the caller to end. */
GPtrArray *mb_store_list_lapsed(MbStore *store, GError **error);

typedef enum {
    MB_END_DONE,
    MB_END_RETRY,
    MB_END_PAUSED, /* all of its installation waits with it; costs no attempt */
    MB_END_PARKED,
} MbEndKind;

typedef struct {
    MbEndKind kind;
    bool is_crash;      /* counts as that, and not as an attempt */
    int64_t until_us;   /* it does not run again by itself before then */
    const char *reason; /* NULL if it is done */
} MbEnding;

/* The word for the audit log and the metrics. */
const char *mb_end_kind_name(MbEndKind kind);

/* Ends a run, and audits any that is not done. Does nothing if @job has lost its lease, so a repeat is safe. */
bool mb_store_end_job(MbStore *store, const MbJob *job, const MbEnding *ending, GError **error);

/* Stores when a schedule last fired. One that is new to the store counts from @now. */
bool mb_store_read_schedule(MbStore *store, const char *kind, int64_t now, int64_t *fired_at, GError **error);

/* Queues a schedule's job and records the time, all or nothing. */
bool mb_store_fire_schedule(MbStore *store, const char *kind, int64_t now, GError **error);
