/* One job as a row: reading it, writing it, and making one of two. */
#include "bot/store/private.h"

enum {
    MOST_HINTS = 200,
    MOST_CAUSES = 5,
};

void mb_job_free(MbJob *job)
{
    if (!job)
        return;
    g_free(job->repository);
    g_free(job->kind);
    g_free(job->subject);
    g_strfreev(job->hints);
    g_strfreev(job->causes);
    g_free(job->last_error);
    g_free(job);
}

static GStrv take_lines(MbRow *row)
{
    g_autofree char *text = mb_row_take_text(row);
    return g_strsplit(text, "\n", -1);
}

void *mb_job_read(MbRow *row)
{
    MbJob *job = g_new0(MbJob, 1);
    job->id = mb_row_take_number(row);
    job->state = (MbJobState)mb_row_take_number(row);
    job->repository = mb_row_take_text(row);
    job->installation = mb_row_take_number(row);
    job->kind = mb_row_take_text(row);
    job->subject = mb_row_take_text(row);
    job->hints = take_lines(row);
    job->causes = take_lines(row);
    job->is_background = mb_row_take_number(row);
    job->attempts = (int)mb_row_take_number(row);
    job->crashes = (int)mb_row_take_number(row);
    job->lease = mb_row_take_number(row);
    job->queued_at = mb_row_take_number(row);
    job->due_us = mb_row_take_number(row);
    job->due_at = job->due_us / G_USEC_PER_SEC;
    job->last_error = mb_row_take_text(row);
    return job;
}

MbJob *mb_job_find_like(MbSql *sql, const MbJob *job, MbJobState state)
{
    return mb_sql_first(sql, mb_job_read,
                        MB_SQL(MB_JOB_SELECT "WHERE repo_key = LOWER($1) AND state = $2 AND kind = $3 AND subject = $4",
                               MB_TEXT(job->repository), MB_INT(state), MB_TEXT(job->kind), MB_TEXT(job->subject)));
}

/* Returns the last @limit different lines of both lists. A line that comes again moves to the end. */
static GStrv unite(GStrv earlier, GStrv later, guint limit)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    for (char **line = earlier; *line; line++)
        if (!g_strv_contains((const char *const *)later, *line))
            g_ptr_array_add(lines, *line);
    for (char **line = later; *line; line++)
        g_ptr_array_add(lines, *line);
    guint dropped = lines->len > limit ? lines->len - limit : 0;
    g_ptr_array_add(lines, NULL);
    return g_strdupv((char **)lines->pdata + dropped);
}

static void replace_lines(GStrv *lines, GStrv others)
{
    g_strfreev(*lines);
    *lines = others;
}

void mb_job_absorb(MbJob *job, const MbJob *later)
{
    replace_lines(&job->hints, unite(job->hints, later->hints, MOST_HINTS));
    replace_lines(&job->causes, unite(job->causes, later->causes, MOST_CAUSES));
    job->is_background = job->is_background && later->is_background;
}

void mb_job_save(MbSql *sql, const MbJob *job)
{
    static const char insert[] =
        "INSERT INTO jobs (state, hints, causes, is_background, attempts, crashes, due_us, last_error, queued_at,"
        "  repo_key, repository, installation, kind, subject) "
        "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, LOWER($10), $10, $11, $12, $13)";
    static const char update[] = "UPDATE jobs SET state = $1, hints = $2, causes = $3, is_background = $4,"
                                 "  attempts = $5, crashes = $6, due_us = $7, last_error = $8 WHERE id = $14";
    g_autofree char *hints = g_strjoinv("\n", job->hints);
    g_autofree char *causes = g_strjoinv("\n", job->causes);
    mb_sql_run(sql, MB_SQL(job->id ? update : insert, MB_INT(job->state), MB_TEXT(hints), MB_TEXT(causes),
                           MB_INT(job->is_background), MB_INT(job->attempts), MB_INT(job->crashes), MB_INT(job->due_us),
                           MB_TEXT(job->last_error), MB_INT(job->queued_at), MB_TEXT(job->repository),
                           MB_INT(job->installation), MB_TEXT(job->kind), MB_TEXT(job->subject), MB_INT(job->id)));
    if (job->state == MB_JOB_QUEUED)
        mb_sql_announce(sql);
}

void mb_job_delete(MbSql *sql, const MbJob *job)
{
    if (job)
        mb_sql_run(sql, MB_SQL("DELETE FROM jobs WHERE id = $1", MB_INT(job->id)));
}

void mb_job_revive(MbSql *sql, MbJob *job)
{
    g_autoptr(MbJob) parked = mb_job_find_like(sql, job, MB_JOB_PARKED);
    if (!parked)
        return;
    replace_lines(&job->hints, unite(parked->hints, job->hints, MOST_HINTS));
    replace_lines(&job->causes, unite(parked->causes, job->causes, MOST_CAUSES));
    /* A job that kills the process must not get a clean slate from the reconcile that follows each start. */
    job->crashes = parked->crashes;
    job->due_us = MAX(job->due_us, parked->due_us);
}

void mb_job_requeue(MbSql *sql, MbJob *job, int64_t due_us)
{
    g_autoptr(MbJob) waiting = mb_job_find_like(sql, job, MB_JOB_QUEUED);
    if (waiting && waiting->id != job->id) {
        mb_job_absorb(job, waiting);
        mb_job_delete(sql, waiting);
    }
    job->state = MB_JOB_QUEUED;
    job->due_us = due_us;
    job->due_at = due_us / G_USEC_PER_SEC;
    mb_job_save(sql, job);
}
