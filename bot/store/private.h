/* What the store's own files share. */
#pragma once

#include "bot/store/sql.h"
#include "bot/store/work.h"
#include "bot/sys/lock.h"

struct MbStore {
    MbDatabase *database;
    MbLock *server_lock;
    int claims; /* atomic */
};

/* In seconds since the epoch. */
int64_t mb_store_now(void);

typedef enum {
    MB_STORE_MAKE = 1,   /* it need not exist yet */
    MB_STORE_ALONE = 2,  /* no server may be using it */
    MB_STORE_SERVER = 4, /* alone in SQLite; among replicas in PostgreSQL, which may be down */
} MbStoreUse;

/* @use is a set of MbStoreUses. */
MbStore *mb_store_open_for(const char *location, unsigned use, GError **error);

/* MbSqlSetups that bring the tables to this release's format. The second refuses a database that has none. */
bool mb_schema_migrate(MbSql *sql, const char *name, GError **error);
bool mb_schema_migrate_existing(MbSql *sql, const char *name, GError **error);

/* PostgreSQL's table `locks` has a row for each slot, and a repository's key decides its slot. */
#define MB_LOCK_SLOTS "1024"
#define MB_LOCK_SLOT(key) "hashtext(" key ") & (" MB_LOCK_SLOTS " - 1)"

#define MB_REPOSITORIES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define MB_NO_REPOSITORIES ((const char *const[]){ NULL })
#define MB_ALL_REPOSITORIES NULL

/* Begins a write that has @repositories to itself, and that of @holder too. Returns NULL if @holder has lost its lease.
 * A NULL @holder stands for the job that the thread acts for, if there is one. */
MbSql *mb_store_begin_write(MbStore *store, const MbJob *holder, const char *const *repositories, GError **error);

/* Ends the transaction in which @list was read. Returns it, or frees it and returns NULL. */
GPtrArray *mb_store_end_list(MbSql *sql, GPtrArray *list, GError **error);

/* Makes a repository known. Returns its installation: the one given or, for 0, the one that is known. */
int64_t mb_repos_note(MbSql *sql, const char *name, int64_t installation);
bool mb_repos_is_known(MbSql *sql, const char *name);

void mb_audit_add(MbSql *sql, const MbJob *job, const char *what, const char *outcome, const char *reason,
                  const char *url);

/* The columns of table `jobs` that mb_job_read takes. */
#define MB_JOB_SELECT                                                                                                  \
    "SELECT id, state, repository, installation, kind, subject, hints, causes, is_background, attempts, crashes, "     \
    "lease, queued_at, due_us, last_error FROM jobs "

void *mb_job_read(MbRow *row);

/* Returns the job in @state that has the repository, kind and subject of @job; or NULL. */
MbJob *mb_job_find_like(MbSql *sql, const MbJob *job, MbJobState state);

/* Gives @job the hints and causes of a @later one too. */
void mb_job_absorb(MbJob *job, const MbJob *later);

/* Writes what can change of a job. One whose id is 0 is added. */
void mb_job_save(MbSql *sql, const MbJob *job);
void mb_job_delete(MbSql *sql, const MbJob *job);

/* Has a job that waits take up the work of the like one that is parked, if there is one. */
void mb_job_revive(MbSql *sql, MbJob *job);

/* Queues @job again, in one with the like job that waits, if there is one. */
void mb_job_requeue(MbSql *sql, MbJob *job, int64_t due_us);

void mb_queue_place(MbSql *sql, const MbOrder *order);
