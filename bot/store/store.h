/* The server's durable state: the queue, the repositories that it serves, and the audit log.
 *
 * 1. A write that has returned is on disk.
 * 2. Of one repository, at most one job runs. Of one kind and subject there, at most one waits.
 * 3. Only the holder of a job's present lease can end it, or write for it.
 *
 * Any thread may call. Times are seconds since the epoch. Repository names match in any case. A failure is
 * MB_ERROR_SYSTEM, and leaves the store usable: a full disk or a database that is down passes. It changes nothing,
 * unless the connection broke during the commit. */
#pragma once

#include "rules/error.h"

typedef struct MbStore MbStore;

/* Opens an SQLite file or a postgresql:// URL, and migrates it. One written by a later release fails with
 * MB_ERROR_CONFIG, and so does one that does not exist, unless @as_server. On SQLite a second server is refused, and so
 * the leases that a dead one held lapse at once. On PostgreSQL a server opens it even while it is down. */
MbStore *mb_store_open(const char *location, bool as_server, GError **error);
void mb_store_free(MbStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbStore, mb_store_free)

/* For messages. Unlike its location, it holds no password. */
const char *mb_store_get_name(const MbStore *store);

/* Whether it can be reached and the last attempt to write succeeded; if that did not, tries one. */
bool mb_store_is_writable(MbStore *store);

typedef struct {
    char *from; /* the stores' names, which the caller frees */
    char *to;
    int64_t rows;
} MbStoreCopy;

/* Copies everything or nothing. Fails with MB_ERROR_CONFIG if a server uses either store, or @to is not empty. */
bool mb_store_copy(const char *from, const char *to, bool dry_run, MbStoreCopy *copy, GError **error);

/* --- The queue --- */

typedef struct {
    const char *repository; /* "" for work that belongs to none */
    int64_t installation;   /* 0 keeps what is known */
    const char *kind;
    const char *subject; /* may be "" */
    const char *hint;    /* one line, added to the job's set of them (up to 200); may be NULL */
    const char *cause;   /* a delivery's id, or a word such as "reconcile" */
    bool is_background;  /* it yields to jobs that are not */
} MbOrder;

/* Queues a job, or joins the like one that waits, which keeps its place. A hint ends its backoff. */
bool mb_store_enqueue(MbStore *store, const MbOrder *orders, size_t count, GError **error);

/* The same together with the @delivery's id, all or nothing. One that was seen before stores false in *is_new and
 * queues nothing. Concurrent calls share one sync to disk. */
bool mb_store_accept(MbStore *store, const char *delivery, const MbOrder *orders, size_t count, bool *is_new,
                     GError **error);

typedef enum {
    MB_JOB_QUEUED,
    MB_JOB_RUNNING,
    MB_JOB_PARKED,
} MbJobState;

typedef struct {
    int64_t id;
    MbJobState state;
    char *repository;
    int64_t installation;
    char *kind;
    char *subject;
    GStrv hints;  /* never NULL */
    GStrv causes; /* the latest few; never NULL */
    bool is_background;
    int attempts; /* this one included */
    int crashes;  /* how many of its runs in a row never ended */
    int64_t lease;
    int64_t queued_at;
    int64_t due_at;
    int64_t due_us;   /* the same in microseconds */
    char *last_error; /* may be NULL */
} MbJob;

void mb_job_free(MbJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbJob, mb_job_free)

/* Returns the MbJobs that are queued, running or parked: parked ones first, then by age. */
GPtrArray *mb_store_list_jobs(MbStore *store, size_t limit, GError **error);

/* Makes the parked or backing-off job @id, or for 0 every such job, due now with all its attempts before it. Returns
 * those MbJobs. With @dry_run it changes nothing. */
GPtrArray *mb_store_retry_jobs(MbStore *store, int64_t id, bool dry_run, GError **error);

typedef struct {
    int64_t jobs[MB_JOB_PARKED + 1]; /* by state */
    int64_t oldest_due_at;           /* of the queued ones that are due; 0 if none is */
    int64_t paused_installations;
} MbQueueCounts;

bool mb_store_count_jobs(MbStore *store, MbQueueCounts *counts, GError **error);

/* --- Repositories --- */

typedef struct {
    char *name;
    int64_t installation;
    char *state; /* JSON, as bot/server/standing.h writes it; NULL before the first job */
} MbStoredRepo;

void mb_stored_repo_free(MbStoredRepo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbStoredRepo, mb_stored_repo_free)

/* Queueing a job for a repository makes it known. Stores NULL if it is not. */
bool mb_store_find_repo(MbStore *store, const char *name, MbStoredRepo **repo, GError **error);

/* Returns up to @limit MbStoredRepos whose names come after @after ("" for the first), in order. */
GPtrArray *mb_store_list_repos(MbStore *store, const char *after, size_t limit, GError **error);

/* Saves the state of @job's repository, unless that was forgotten. Fails if the job has lost its lease. */
bool mb_store_save_state(MbStore *store, const MbJob *job, const char *state, GError **error);

/* Forgets one repository or, with a NULL @name, all of an @installation; their waiting and parked jobs too. One that
 * comes back within 30 days has its state again. */
bool mb_store_forget_repos(MbStore *store, const char *name, int64_t installation, GError **error);

/* Forgets @name, and hands its state to @new_name. */
bool mb_store_rename_repo(MbStore *store, const char *name, const char *new_name, GError **error);

/* --- Notes: what jobs remember of a repository, by name. One lasts for MB_NOTE_DAYS after it was last written. --- */

#define MB_NOTE_DAYS 400

/* Stores NULL if there is none. */
bool mb_store_read_note(MbStore *store, const char *repository, const char *name, char **value, GError **error);

/* Returns the names that open with @prefix, in order. */
GPtrArray *mb_store_list_notes(MbStore *store, const char *repository, const char *prefix, GError **error);

/* Writes a note of @job's repository or, for a NULL @value, drops it. Fails if the job has lost its lease. */
bool mb_store_write_note(MbStore *store, const MbJob *job, const char *name, const char *value, GError **error);

/* --- The audit log --- */

typedef struct {
    int64_t time;
    int64_t job;
    char *repository;
    char *cause;   /* the job's latest */
    char *what;    /* "forward branch-25.10 to branch-25.12", or the job's kind */
    char *outcome; /* a word: a result's status, "retry", "parked", … */
    char *reason;
    char *url; /* of a pull request; may be NULL */
} MbAuditEntry;

/* Fails if the job has lost its lease. */
bool mb_store_audit(MbStore *store, const MbJob *job, const char *what, const char *outcome, const char *reason,
                    const char *url, GError **error);

/* Returns the latest MbAuditEntries, newest first: of one @repository or, for NULL, of all. */
GPtrArray *mb_store_list_audit(MbStore *store, const char *repository, size_t limit, GError **error);

/* Drops audit entries older than @audit_days, and the ids of deliveries that can no longer be sent again. */
bool mb_store_prune(MbStore *store, int audit_days, GError **error);
