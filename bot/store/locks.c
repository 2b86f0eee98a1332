/* How writers keep out of each other's way, and how one that has lost its lease is kept out.
 *
 * SQLite has one writer at a time. PostgreSQL has many, so there:
 * 1. Whoever writes what belongs to a repository first locks that repository's row of table `locks`.
 * 2. A transaction waits for locks once, at its start, and in the order of the rows. So none can deadlock.
 * 3. What it read before it had the lock does not count. */
#include "bot/store/private.h"

static _Thread_local const MbJob *thread_job;

void mb_store_act_for(const MbJob *job)
{
    thread_job = job;
}

static void add_element(GString *array, const char *text)
{
    g_string_append(array, array->len > 1 ? ",\"" : "\"");
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(array, '\\');
        g_string_append_c(array, *text);
    }
    g_string_append_c(array, '"');
}

static void lock(MbSql *sql, const MbJob *holder, const char *const *repositories)
{
    if (repositories == MB_ALL_REPOSITORIES) {
        mb_sql_run(sql, MB_SQL("SELECT FROM locks ORDER BY slot FOR UPDATE"));
        return;
    }
    g_autoptr(GString) names = g_string_new("{");
    if (holder)
        add_element(names, holder->repository);
    for (; *repositories; repositories++)
        add_element(names, *repositories);
    g_string_append_c(names, '}');
    mb_sql_run(sql, MB_SQL("SELECT FROM locks WHERE slot = ANY (ARRAY(SELECT " MB_LOCK_SLOT(
                               "name") " FROM unnest(LOWER($1)::text[]) AS name)) ORDER BY slot FOR UPDATE",
                           MB_TEXT(names->str)));
}

MbSql *mb_store_begin_write(MbStore *store, const MbJob *holder, const char *const *repositories, GError **error)
{
    holder = holder ? holder : thread_job;
    MbSql *sql = mb_sql_begin_write(store->database);
    if (mb_sql_is_shared(sql))
        lock(sql, holder, repositories);
    if (!holder || mb_sql_number(sql, MB_SQL("SELECT 1 FROM jobs WHERE id = $1 AND lease = $2 AND state = $3",
                                             MB_INT(holder->id), MB_INT(holder->lease), MB_INT(MB_JOB_RUNNING))))
        return sql;
    if (mb_sql_end(sql, error))
        mb_fail(error, MB_ERROR_SYSTEM, "another worker has taken the job over");
    return NULL;
}
