/* What jobs remember of a repository. */
#include "bot/store/private.h"

static void *read_text(MbRow *row)
{
    return mb_row_take_text(row);
}

bool mb_store_read_note(MbStore *store, const char *repository, const char *name, char **value, GError **error)
{
    MbSql *sql = mb_sql_begin_read(store->database);
    g_autofree char *found = mb_sql_first(
        sql, read_text,
        MB_SQL("SELECT value FROM notes WHERE repo_key = LOWER($1) AND name = $2", MB_TEXT(repository), MB_TEXT(name)));
    if (!mb_sql_end(sql, error))
        return false;
    *value = g_steal_pointer(&found);
    return true;
}

GPtrArray *mb_store_list_notes(MbStore *store, const char *repository, const char *prefix, GError **error)
{
    MbSql *sql = mb_sql_begin_read(store->database);
    GPtrArray *names = mb_sql_list(
        sql, read_text, g_free,
        MB_SQL("SELECT name FROM notes WHERE repo_key = LOWER($1) AND SUBSTR(name, 1, LENGTH($2)) = $2 ORDER BY name",
               MB_TEXT(repository), MB_TEXT(prefix)));
    return mb_store_end_list(sql, names, error);
}

bool mb_store_write_note(MbStore *store, const MbJob *job, const char *name, const char *value, GError **error)
{
    MbSql *sql = mb_store_begin_write(store, job, MB_NO_REPOSITORIES, error);
    if (!sql)
        return false;
    if (value)
        mb_sql_run(sql, MB_SQL("INSERT INTO notes VALUES (LOWER($1), $2, $3, $4) ON CONFLICT (repo_key, name)"
                               " DO UPDATE SET value = $3, time = $4",
                               MB_TEXT(job->repository), MB_TEXT(name), MB_TEXT(value), MB_INT(mb_store_now())));
    else
        mb_sql_run(sql, MB_SQL("DELETE FROM notes WHERE repo_key = LOWER($1) AND name = $2", MB_TEXT(job->repository),
                               MB_TEXT(name)));
    return mb_sql_end(sql, error);
}
