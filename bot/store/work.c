/* A job's run, from its claim to its end. */
#include "bot/store/private.h"

enum {
    BACKGROUND_TURN = 5
};

#define MAY_START                                                                                                      \
    " WHERE state = $1 AND is_background = $2 AND due_us <= $3"                                                        \
    " AND NOT EXISTS (SELECT 1 FROM jobs WHERE repo_key = job.repo_key AND state = $4)"                                \
    " AND NOT EXISTS (SELECT 1 FROM pauses WHERE installation = job.installation AND until_us > $3)"

static MbJob *find_next(MbSql *sql, bool is_background)
{
    static const char alone[] = "SELECT id FROM jobs AS job" MAY_START " ORDER BY due_us, id LIMIT 1";
    static const char shared[] = "SELECT id FROM jobs AS job JOIN locks ON slot = " MB_LOCK_SLOT("repo_key") MAY_START
        " ORDER BY due_us, id LIMIT 1 FOR UPDATE OF locks SKIP LOCKED";
    MbSqlValue values[] = {
        { 0 }, MB_INT(MB_JOB_QUEUED), MB_INT(is_background), MB_INT(g_get_real_time()), MB_INT(MB_JOB_RUNNING), { 0 },
    };
    MbSqlValue *id = &values[5];
    /* Between the search and the lock another replica may have started a job there, so the find is read again. */
    MbJob *job = NULL;
    while (!job && (id->number = mb_sql_number(sql, (MbStatement){ mb_sql_is_shared(sql) ? shared : alone, values })))
        job = mb_sql_first(sql, mb_job_read, (MbStatement){ MB_JOB_SELECT "AS job" MAY_START " AND id = $5", values });
    return job;
}

static bool claim(MbStore *store, bool takes_background, int64_t lease_us, MbJob **job, GError **error)
{
    MbSql *sql = mb_sql_begin_write(store->database);
    bool prefers_background =
        takes_background && (unsigned)g_atomic_int_get(&store->claims) % BACKGROUND_TURN == BACKGROUND_TURN - 1;
    g_autoptr(MbJob) next = find_next(sql, prefers_background);
    if (!next && takes_background)
        next = find_next(sql, !prefers_background);
    if (next) {
        g_atomic_int_inc(&store->claims);
        next->state = MB_JOB_RUNNING;
        next->attempts++;
        next->lease++;
        mb_sql_run(sql,
                   MB_SQL("UPDATE jobs SET state = $2, attempts = $3, lease = $4, leased_until_us = $5 WHERE id = $1",
                          MB_INT(next->id), MB_INT(next->state), MB_INT(next->attempts), MB_INT(next->lease),
                          MB_INT(mb_sql_read_clock(sql) + lease_us)));
    }
    if (!mb_sql_end(sql, error))
        return false;
    *job = g_steal_pointer(&next);
    return true;
}

bool mb_store_claim(MbStore *store, int64_t lease_us, MbJob **job, GError **error)
{
    return claim(store, true, lease_us, job, error);
}

bool mb_store_claim_foreground(MbStore *store, int64_t lease_us, MbJob **job, GError **error)
{
    return claim(store, false, lease_us, job, error);
}

bool mb_store_renew(MbStore *store, const MbJob *job, int64_t lease_us, GError **error)
{
    MbSql *sql = mb_store_begin_write(store, NULL, MB_REPOSITORIES(job->repository), error);
    if (!sql)
        return false;
    mb_sql_run(sql, MB_SQL("UPDATE jobs SET leased_until_us = $3 WHERE id = $1 AND lease = $2", MB_INT(job->id),
                           MB_INT(job->lease), MB_INT(mb_sql_read_clock(sql) + lease_us)));
    return mb_sql_end(sql, error);
}

GPtrArray *mb_store_list_lapsed(MbStore *store, GError **error)
{
    MbSql *sql = mb_sql_begin_read(store->database);
    GPtrArray *jobs = mb_sql_list(sql, mb_job_read, (GDestroyNotify)mb_job_free,
                                  MB_SQL(MB_JOB_SELECT "WHERE state = $1 AND leased_until_us < $2",
                                         MB_INT(MB_JOB_RUNNING), MB_INT(mb_sql_read_clock(sql))));
    return mb_store_end_list(sql, jobs, error);
}

const char *mb_end_kind_name(MbEndKind kind)
{
    static const char *const names[] = {
        [MB_END_DONE] = "done",
        [MB_END_RETRY] = "retry",
        [MB_END_PAUSED] = "paused",
        [MB_END_PARKED] = "parked",
    };
    return names[kind];
}

static void finish(MbSql *sql, const MbJob *job)
{
    g_autoptr(MbJob) parked = mb_job_find_like(sql, job, MB_JOB_PARKED);
    if (parked)
        mb_audit_add(sql, job, job->kind, "recovered", "the job that was parked has now succeeded", NULL);
    mb_job_delete(sql, parked);
    mb_job_delete(sql, job);
}

static void pause_installation(MbSql *sql, int64_t installation, int64_t until_us)
{
    mb_sql_run(sql, MB_SQL("INSERT INTO pauses VALUES ($1, $2) ON CONFLICT (installation) "
                           "DO UPDATE SET until_us = $2 WHERE pauses.until_us < $2",
                           MB_INT(installation), MB_INT(until_us)));
    /* Claims then need not step over them, and people see why they wait. */
    mb_sql_run(sql, MB_SQL("UPDATE jobs SET due_us = $2 WHERE state = $3 AND installation = $1 AND due_us < $2",
                           MB_INT(installation), MB_INT(until_us), MB_INT(MB_JOB_QUEUED)));
}

static void park(MbSql *sql, MbJob *job, int64_t until_us)
{
    /* The job that this one revived keeps its id and its age, so that people see how long it has been failing. */
    g_autoptr(MbJob) earlier = mb_job_find_like(sql, job, MB_JOB_PARKED);
    if (earlier) {
        mb_job_delete(sql, job);
        job->id = earlier->id;
        job->attempts += earlier->attempts;
    }
    job->state = MB_JOB_PARKED;
    job->due_us = until_us;
    mb_job_save(sql, job);

    g_autoptr(MbJob) waiting = mb_job_find_like(sql, job, MB_JOB_QUEUED);
    if (waiting) {
        mb_job_revive(sql, waiting);
        mb_job_save(sql, waiting);
    }
}

static void end(MbSql *sql, MbJob *job, const MbEnding *ending)
{
    /* The repository has had its turn: its other jobs go to the back of the line. */
    mb_sql_run(sql, MB_SQL("UPDATE jobs SET due_us = $3 WHERE id IN "
                           "(SELECT id FROM jobs WHERE repo_key = LOWER($1) AND state = $2) AND due_us < $3",
                           MB_TEXT(job->repository), MB_INT(MB_JOB_QUEUED), MB_INT(g_get_real_time())));
    if (ending->kind == MB_END_DONE) {
        finish(sql, job);
        return;
    }

    mb_audit_add(sql, job, job->kind, mb_end_kind_name(ending->kind), ending->reason, NULL);
    if (ending->kind == MB_END_PAUSED)
        pause_installation(sql, job->installation, ending->until_us);
    if (ending->kind == MB_END_PAUSED || ending->is_crash)
        job->attempts--;
    job->crashes = ending->is_crash ? job->crashes + 1 : 0;
    g_free(job->last_error);
    job->last_error = g_strdup(ending->reason);

    if (*job->repository && !mb_repos_is_known(sql, job->repository))
        mb_job_delete(sql, job);
    else if (ending->kind == MB_END_PARKED)
        park(sql, job, ending->until_us);
    else
        mb_job_requeue(sql, job, ending->until_us);
}

bool mb_store_end_job(MbStore *store, const MbJob *job, const MbEnding *ending, bool *has_ended, GError **error)
{
    MbSql *sql = mb_store_begin_write(
        store, NULL, ending->kind == MB_END_PAUSED ? MB_ALL_REPOSITORIES : MB_REPOSITORIES(job->repository), error);
    if (!sql)
        return false;
    int64_t lapsed_by_us = ending->is_crash ? mb_sql_read_clock(sql) : G_MAXINT64;
    g_autoptr(MbJob) held =
        mb_sql_first(sql, mb_job_read,
                     MB_SQL(MB_JOB_SELECT "WHERE id = $1 AND lease = $2 AND state = $3 AND leased_until_us < $4",
                            MB_INT(job->id), MB_INT(job->lease), MB_INT(MB_JOB_RUNNING), MB_INT(lapsed_by_us)));
    if (held)
        end(sql, held, ending);
    if (!mb_sql_end(sql, error))
        return false;
    *has_ended = held != NULL;
    return true;
}
