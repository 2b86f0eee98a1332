/* The repositories that the server knows. */
#include "bot/store/private.h"

#define REPO_SELECT "SELECT name, installation, state FROM repos "

void mb_stored_repo_free(MbStoredRepo *repo)
{
    if (!repo)
        return;
    g_free(repo->name);
    g_free(repo->state);
    g_free(repo);
}

static void *read_repo(MbRow *row)
{
    MbStoredRepo *repo = g_new0(MbStoredRepo, 1);
    repo->name = mb_row_take_text(row);
    repo->installation = mb_row_take_number(row);
    repo->state = mb_row_take_text(row);
    return repo;
}

int64_t mb_repos_note(MbSql *sql, const char *name, int64_t installation)
{
    if (!*name)
        return installation;
    if (mb_sql_run(sql, MB_SQL("INSERT INTO repos VALUES (LOWER($1), $1, $2,"
                               " (SELECT state FROM former_repos WHERE repo_key = LOWER($1))) ON CONFLICT (repo_key) "
                               "DO UPDATE SET installation = $2 WHERE $2 NOT IN (0, repos.installation)",
                               MB_TEXT(name), MB_INT(installation))))
        mb_sql_run(sql, MB_SQL("UPDATE jobs SET installation = $2 WHERE repo_key = LOWER($1)", MB_TEXT(name),
                               MB_INT(installation)));
    if (installation)
        return installation;
    return mb_sql_number(sql, MB_SQL("SELECT installation FROM repos WHERE repo_key = LOWER($1)", MB_TEXT(name)));
}

bool mb_repos_is_known(MbSql *sql, const char *name)
{
    return mb_sql_number(sql, MB_SQL("SELECT 1 FROM repos WHERE repo_key = LOWER($1)", MB_TEXT(name)));
}

bool mb_store_find_repo(MbStore *store, const char *name, MbStoredRepo **repo, GError **error)
{
    MbSql *sql = mb_sql_begin_read(store->database);
    g_autoptr(MbStoredRepo) found =
        mb_sql_first(sql, read_repo, MB_SQL(REPO_SELECT "WHERE repo_key = LOWER($1)", MB_TEXT(name)));
    if (!mb_sql_end(sql, error))
        return false;
    *repo = g_steal_pointer(&found);
    return true;
}

GPtrArray *mb_store_list_repos(MbStore *store, const char *after, size_t limit, GError **error)
{
    MbSql *sql = mb_sql_begin_read(store->database);
    GPtrArray *repos = mb_sql_list(sql, read_repo, (GDestroyNotify)mb_stored_repo_free,
                                   MB_SQL(REPO_SELECT "WHERE repo_key > LOWER($1) ORDER BY repo_key LIMIT $2",
                                          MB_TEXT(after), MB_INT(MIN(limit, G_MAXINT))));
    return mb_store_end_list(sql, repos, error);
}

bool mb_store_save_state(MbStore *store, const MbJob *job, const char *state, GError **error)
{
    MbSql *sql = mb_store_begin_write(store, job, MB_NO_REPOSITORIES, error);
    if (!sql)
        return false;
    mb_sql_run(sql, MB_SQL("UPDATE repos SET state = $1 WHERE repo_key = LOWER($2)", MB_TEXT(state),
                           MB_TEXT(job->repository)));
    return mb_sql_end(sql, error);
}

#define KEEP_STATE " AND state IS NOT NULL ON CONFLICT (repo_key) DO UPDATE SET state = excluded.state, time = $2"

/* Keeps its state for whichever repository next turns up as @heir. */
static void forget(MbSql *sql, const char *name, const char *heir)
{
    mb_sql_run(
        sql,
        MB_SQL("INSERT INTO former_repos SELECT LOWER($3), state, $2 FROM repos WHERE repo_key = LOWER($1)" KEEP_STATE,
               MB_TEXT(name), MB_INT(mb_store_now()), MB_TEXT(heir)));
    mb_sql_run(sql, MB_SQL("DELETE FROM jobs WHERE repo_key = LOWER($1) AND state <> $2", MB_TEXT(name),
                           MB_INT(MB_JOB_RUNNING)));
    mb_sql_run(sql, MB_SQL("DELETE FROM repos WHERE repo_key = LOWER($1)", MB_TEXT(name)));
}

bool mb_store_forget_repos(MbStore *store, const char *name, int64_t installation, GError **error)
{
    MbSql *sql = mb_store_begin_write(store, NULL, name ? MB_REPOSITORIES(name) : MB_ALL_REPOSITORIES, error);
    if (!sql)
        return false;
    if (name) {
        forget(sql, name, name);
    } else {
        mb_sql_run(
            sql,
            MB_SQL("INSERT INTO former_repos SELECT repo_key, state, $2 FROM repos WHERE installation = $1" KEEP_STATE,
                   MB_INT(installation), MB_INT(mb_store_now())));
        mb_sql_run(sql, MB_SQL("DELETE FROM jobs WHERE installation = $1 AND repo_key <> '' AND state <> $2",
                               MB_INT(installation), MB_INT(MB_JOB_RUNNING)));
        mb_sql_run(sql, MB_SQL("DELETE FROM repos WHERE installation = $1", MB_INT(installation)));
    }
    return mb_sql_end(sql, error);
}

bool mb_store_rename_repo(MbStore *store, const char *name, const char *new_name, GError **error)
{
    MbSql *sql = mb_store_begin_write(store, NULL, MB_REPOSITORIES(name, new_name), error);
    if (!sql)
        return false;
    /* The new name may have had a first look already, and have taken news for backlog. */
    mb_sql_run(
        sql,
        MB_SQL(
            "UPDATE repos SET state = COALESCE((SELECT state FROM repos AS old WHERE old.repo_key = LOWER($1)), state)"
            " WHERE repo_key = LOWER($2)",
            MB_TEXT(name), MB_TEXT(new_name)));
    mb_sql_run(sql, MB_SQL("UPDATE notes SET repo_key = LOWER($2) WHERE repo_key = LOWER($1)"
                           " AND name NOT IN (SELECT name FROM notes WHERE repo_key = LOWER($2))",
                           MB_TEXT(name), MB_TEXT(new_name)));
    forget(sql, name, new_name);
    return mb_sql_end(sql, error);
}
