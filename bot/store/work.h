/* The store as the workers and the scheduler use it. A name ending in _us is in microseconds.
 *
 *     order -> QUEUED -- claim --> RUNNING -- done --> gone, and the like parked job with it
 *                ^ ^                | |
 *                | +-- retry, pause-+ +-- park --> PARKED
 *                +--------- a person's retry ---------+
 *
 * An order for a parked job queues a copy of it. The parked one stays in sight until that copy has ended. */
#pragma once

#include "bot/store/store.h"
#include "rules/cron.h"

/* Whether other replicas may be using the store. */
bool mb_store_is_shared(const MbStore *store);

/* Returns true as soon as any replica may have queued a job, or false after @milliseconds at most. For a shared store,
 * and one thread. */
bool mb_store_await_news(MbStore *store, int milliseconds);

/* Makes every write of this thread fail once @job has lost its lease. Borrows it until it is called with NULL. */
void mb_store_act_for(const MbJob *job);

/* Starts the job whose turn it is, leased for @lease_us by the database's clock. Stores NULL if none is due.
 * Repositories take turns, and background jobs get one turn in five while others wait. */
bool mb_store_claim(MbStore *store, int64_t lease_us, MbJob **job, GError **error);

/* The same, but background jobs are passed over. */
bool mb_store_claim_foreground(MbStore *store, int64_t lease_us, MbJob **job, GError **error);

/* Starts the lease afresh if @job still holds it, lapsed or not. */
bool mb_store_renew(MbStore *store, const MbJob *job, int64_t lease_us, GError **error);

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

/* Ends a run, and audits any that is not done. Stores false and does nothing if @job has lost its lease, so a repeat is
 * safe; and for a crash, if its lease has been renewed after all. */
bool mb_store_end_job(MbStore *store, const MbJob *job, const MbEnding *ending, bool *has_ended, GError **error);

/* Queues a schedule's job if it is due by the database's clock, and stores the seconds until it next is. However many
 * replicas call, it fires once. A schedule that is new to the store counts from now. */
bool mb_store_tend_schedule(MbStore *store, const char *kind, const MbCron *cron, int64_t *wait, GError **error);
