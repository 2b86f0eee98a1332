/* The queue from outside: putting jobs in, and seeing what is there. */
#include "bot/store/private.h"

static GStrv one_line(const char *text)
{
    GStrv lines = g_new0(char *, 2);
    if (text && *text)
        lines[0] = g_strdelimit(g_strdup(text), "\n", ' ');
    return lines;
}

/* Most deliveries come this way, so it leaves the indexes alone where it can: each is another page to sync. */
static void join(MbSql *sql, MbJob *waiting, const MbJob *later)
{
    if (waiting->is_background && !later->is_background)
        mb_sql_run(sql, MB_SQL("UPDATE jobs SET is_background = 0 WHERE id = $1", MB_INT(waiting->id)));
    /* One hop that keeps failing must not hold up a push to another branch. A crash or a rate limit does. */
    if (later->hints[0] && waiting->attempts > 0 && waiting->crashes == 0 && waiting->due_us > g_get_real_time())
        mb_sql_run(sql, MB_SQL("UPDATE jobs SET due_us = $2 WHERE id = $1 AND NOT EXISTS"
                               " (SELECT 1 FROM pauses WHERE installation = jobs.installation AND until_us > $2)",
                               MB_INT(waiting->id), MB_INT(g_get_real_time())));
    mb_job_absorb(waiting, later);
    g_autofree char *hints = g_strjoinv("\n", waiting->hints);
    g_autofree char *causes = g_strjoinv("\n", waiting->causes);
    mb_sql_run(sql, MB_SQL("UPDATE jobs SET hints = $2, causes = $3 WHERE id = $1", MB_INT(waiting->id), MB_TEXT(hints),
                           MB_TEXT(causes)));
}

void mb_queue_place(MbSql *sql, const MbOrder *order)
{
    g_autoptr(MbJob) job = g_new0(MbJob, 1);
    job->repository = g_strdup(order->repository);
    job->installation = mb_repos_note(sql, order->repository, order->installation);
    job->kind = g_strdup(order->kind);
    job->subject = g_strdup(order->subject ? order->subject : "");
    job->hints = one_line(order->hint);
    job->causes = one_line(order->cause);
    job->is_background = order->is_background;

    g_autoptr(MbJob) waiting = mb_job_find_like(sql, job, MB_JOB_QUEUED);
    if (waiting) {
        join(sql, waiting, job);
        return;
    }
    int64_t now_us = g_get_real_time();
    int64_t paused_until_us =
        mb_sql_number(sql, MB_SQL("SELECT until_us FROM pauses WHERE installation = $1", MB_INT(job->installation)));
    job->state = MB_JOB_QUEUED;
    job->queued_at = now_us / G_USEC_PER_SEC;
    job->due_us = MAX(now_us, paused_until_us);
    mb_job_revive(sql, job);
    mb_job_save(sql, job);
}

static MbSql *begin_placing(MbStore *store, const MbOrder *orders, size_t count, GError **error)
{
    g_autofree const char **repositories = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        repositories[i] = orders[i].repository;
    return mb_store_begin_write(store, NULL, repositories, error);
}

bool mb_store_enqueue(MbStore *store, const MbOrder *orders, size_t count, GError **error)
{
    MbSql *sql = begin_placing(store, orders, count, error);
    if (!sql)
        return false;
    for (size_t i = 0; i < count; i++)
        mb_queue_place(sql, &orders[i]);
    return mb_sql_end(sql, error);
}

bool mb_store_accept(MbStore *store, const char *delivery, const MbOrder *orders, size_t count, bool *is_new,
                     GError **error)
{
    MbSql *sql = begin_placing(store, orders, count, error);
    if (!sql)
        return false;
    bool was_added = mb_sql_run(sql, MB_SQL("INSERT INTO deliveries VALUES ($1, $2) ON CONFLICT DO NOTHING",
                                            MB_TEXT(delivery), MB_INT(mb_store_now()))) > 0;
    for (size_t i = 0; was_added && i < count; i++)
        mb_queue_place(sql, &orders[i]);
    if (!mb_sql_end(sql, error))
        return false;
    *is_new = was_added;
    return true;
}

bool mb_store_tend_schedule(MbStore *store, const char *kind, const MbCron *cron, int64_t *wait, GError **error)
{
    const MbOrder order = { .repository = "", .kind = kind, .subject = "", .cause = "schedule", .is_background = true };
    MbSql *sql = begin_placing(store, &order, 1, error);
    if (!sql)
        return false;
    int64_t now = mb_sql_read_clock(sql) / G_USEC_PER_SEC;
    /* A time in the future means that the clock was set back. */
    mb_sql_run(sql, MB_SQL("INSERT INTO schedules VALUES ($1, $2) ON CONFLICT (kind) "
                           "DO UPDATE SET fired_at = $2 WHERE schedules.fired_at > $2",
                           MB_TEXT(kind), MB_INT(now)));
    int64_t fired_at = mb_sql_number(sql, MB_SQL("SELECT fired_at FROM schedules WHERE kind = $1", MB_TEXT(kind)));
    if (mb_cron_next(cron, fired_at) <= now) {
        fired_at = now;
        mb_sql_run(sql, MB_SQL("UPDATE schedules SET fired_at = $2 WHERE kind = $1", MB_TEXT(kind), MB_INT(now)));
        mb_queue_place(sql, &order);
    }
    if (!mb_sql_end(sql, error))
        return false;
    *wait = mb_cron_next(cron, fired_at) - now;
    return true;
}

GPtrArray *mb_store_list_jobs(MbStore *store, size_t limit, GError **error)
{
    MbSql *sql = mb_sql_begin_read(store->database);
    GPtrArray *jobs = mb_sql_list(sql, mb_job_read, (GDestroyNotify)mb_job_free,
                                  MB_SQL(MB_JOB_SELECT "ORDER BY state = $1 DESC, id LIMIT $2", MB_INT(MB_JOB_PARKED),
                                         MB_INT(MIN(limit, G_MAXINT))));
    return mb_store_end_list(sql, jobs, error);
}

GPtrArray *mb_store_retry_jobs(MbStore *store, int64_t id, bool dry_run, GError **error)
{
    MbSql *sql = mb_store_begin_write(store, NULL, MB_ALL_REPOSITORIES, error);
    if (!sql)
        return NULL;
    int64_t now_us = g_get_real_time();
    GPtrArray *jobs = mb_sql_list(
        sql, mb_job_read, (GDestroyNotify)mb_job_free,
        MB_SQL(MB_JOB_SELECT "WHERE $1 IN (0, id) AND (state = $2 OR state = $3 AND due_us > $4) ORDER BY id",
               MB_INT(id), MB_INT(MB_JOB_PARKED), MB_INT(MB_JOB_QUEUED), MB_INT(now_us)));
    for (guint i = 0; !dry_run && i < jobs->len;) {
        MbJob *job = jobs->pdata[i];
        /* The copy of a parked job has just become one with it. */
        if (!mb_sql_number(sql, MB_SQL("SELECT id FROM jobs WHERE id = $1", MB_INT(job->id)))) {
            g_ptr_array_remove_index(jobs, i);
            continue;
        }
        job->attempts = job->crashes = 0;
        mb_job_requeue(sql, job, now_us);
        mb_audit_add(sql, job, job->kind, "requeued", "an operator asked for another try", NULL);
        i++;
    }
    return mb_store_end_list(sql, jobs, error);
}

bool mb_store_count_jobs(MbStore *store, MbQueueCounts *counts, GError **error)
{
    MbQueueCounts found = { 0 };
    int64_t now_us = g_get_real_time();
    MbSql *sql = mb_sql_begin_read(store->database);
    for (size_t state = 0; state < G_N_ELEMENTS(found.jobs); state++)
        found.jobs[state] = mb_sql_number(sql, MB_SQL("SELECT COUNT(*) FROM jobs WHERE state = $1", MB_INT(state)));
    int64_t oldest_us = mb_sql_number(sql, MB_SQL("SELECT MIN(due_us) FROM jobs WHERE state = $1 AND due_us <= $2",
                                                  MB_INT(MB_JOB_QUEUED), MB_INT(now_us)));
    found.oldest_due_at = oldest_us / G_USEC_PER_SEC;
    found.paused_installations =
        mb_sql_number(sql, MB_SQL("SELECT COUNT(*) FROM pauses WHERE until_us > $1", MB_INT(now_us)));
    if (!mb_sql_end(sql, error))
        return false;
    *counts = found;
    return true;
}
