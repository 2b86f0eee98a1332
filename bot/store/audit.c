/* The record of what happened. */
#include "bot/store/private.h"

#define AUDIT_SELECT "SELECT time, job, repository, cause, what, outcome, reason, url FROM audit "

void mb_audit_add(MbSql *sql, const MbJob *job, const char *what, const char *outcome, const char *reason,
                  const char *url)
{
    guint causes = g_strv_length(job->causes);
    mb_sql_run(sql, MB_SQL("INSERT INTO audit (time, job, repo_key, repository, cause, what, outcome, reason, url) "
                           "VALUES ($1, $2, LOWER($3), $3, $4, $5, $6, $7, $8)",
                           MB_INT(mb_store_now()), MB_INT(job->id), MB_TEXT(job->repository),
                           MB_TEXT(causes > 0 ? job->causes[causes - 1] : ""), MB_TEXT(what), MB_TEXT(outcome),
                           MB_TEXT(reason ? reason : ""), MB_TEXT(url)));
}

bool mb_store_audit(MbStore *store, const MbJob *job, const char *what, const char *outcome, const char *reason,
                    const char *url, GError **error)
{
    MbSql *sql = mb_store_begin_write(store, job, MB_NO_REPOSITORIES, error);
    if (!sql)
        return false;
    mb_audit_add(sql, job, what, outcome, reason, url);
    return mb_sql_end(sql, error);
}

static void *read_entry(MbRow *row)
{
    MbAuditEntry *entry = g_new0(MbAuditEntry, 1);
    entry->time = mb_row_take_number(row);
    entry->job = mb_row_take_number(row);
    entry->repository = mb_row_take_text(row);
    entry->cause = mb_row_take_text(row);
    entry->what = mb_row_take_text(row);
    entry->outcome = mb_row_take_text(row);
    entry->reason = mb_row_take_text(row);
    entry->url = mb_row_take_text(row);
    return entry;
}

static void free_entry(void *data)
{
    MbAuditEntry *entry = data;
    g_free(entry->repository);
    g_free(entry->cause);
    g_free(entry->what);
    g_free(entry->outcome);
    g_free(entry->reason);
    g_free(entry->url);
    g_free(entry);
}

GPtrArray *mb_store_list_audit(MbStore *store, const char *repository, size_t limit, GError **error)
{
    const char *query = repository ? AUDIT_SELECT "WHERE repo_key = LOWER($2) ORDER BY id DESC LIMIT $1"
                                   : AUDIT_SELECT "ORDER BY id DESC LIMIT $1";
    MbSql *sql = mb_sql_begin_read(store->database);
    GPtrArray *entries =
        mb_sql_list(sql, read_entry, free_entry, MB_SQL(query, MB_INT(MIN(limit, G_MAXINT)), MB_TEXT(repository)));
    return mb_store_end_list(sql, entries, error);
}
