/* The store's tables, as the steps that built them. A step that was released never changes: add another. */
#include "bot/store/private.h"

/* A `repo_key` is a repository's name in lower case. A job's `state` is an MbJobState, and its `hints` and `causes`
 * hold one to a line. Times are in seconds, or in microseconds where the name ends in _us. copy.c lists the tables too.
 */
static const char *const migrations[] = {
    "CREATE TABLE repos (repo_key TEXT PRIMARY KEY, name TEXT NOT NULL, installation BIGINT NOT NULL, state TEXT);"
    "CREATE TABLE former_repos (repo_key TEXT PRIMARY KEY, state TEXT NOT NULL, time BIGINT NOT NULL);"

    "CREATE TABLE notes (repo_key TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, time BIGINT NOT NULL,"
    "  PRIMARY KEY (repo_key, name));"

    "CREATE TABLE jobs (id " MB_SQL_SERIAL_KEY ", state INTEGER NOT NULL, repo_key TEXT NOT NULL,"
    "  repository TEXT NOT NULL, installation BIGINT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,"
    "  is_background INTEGER NOT NULL, attempts INTEGER NOT NULL, crashes INTEGER NOT NULL,"
    "  lease BIGINT NOT NULL DEFAULT 0, leased_until_us BIGINT NOT NULL DEFAULT 0, queued_at BIGINT NOT NULL,"
    "  due_us BIGINT NOT NULL, last_error TEXT, causes TEXT NOT NULL, hints TEXT NOT NULL);"
    "CREATE UNIQUE INDEX jobs_by_repo ON jobs (repo_key, state, kind, subject);"
    "CREATE INDEX jobs_by_turn ON jobs (state, is_background, due_us, id, repo_key, installation);"

    "CREATE TABLE pauses (installation BIGINT PRIMARY KEY, until_us BIGINT NOT NULL);"
    "CREATE TABLE schedules (kind TEXT PRIMARY KEY, fired_at BIGINT NOT NULL);"

    "CREATE TABLE deliveries (id TEXT PRIMARY KEY, time BIGINT NOT NULL);"
    "CREATE INDEX deliveries_by_time ON deliveries (time);"

    "CREATE TABLE audit (id " MB_SQL_SERIAL_KEY ", time BIGINT NOT NULL, job BIGINT NOT NULL, repo_key TEXT NOT NULL,"
    "  repository TEXT NOT NULL, cause TEXT NOT NULL, what TEXT NOT NULL, outcome TEXT NOT NULL,"
    "  reason TEXT NOT NULL, url TEXT);"
    "CREATE INDEX audit_by_repo ON audit (repo_key, id);"
    "CREATE INDEX audit_by_time ON audit (time);",
};

bool mb_schema_migrate(MbSql *sql, const char *name, GError **error)
{
    const int64_t latest = G_N_ELEMENTS(migrations);
    /* Replicas that start together take turns. There may be no row to lock yet. */
    if (mb_sql_is_shared(sql))
        mb_sql_script(sql, "SELECT pg_advisory_xact_lock(hashtext('mergebot migrations'))");
    mb_sql_script(sql, "CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY, time BIGINT NOT NULL)");
    int64_t found = mb_sql_number(sql, MB_SQL("SELECT MAX(version) FROM migrations WHERE version > 0"));
    if (found == 0 && mb_sql_is_shared(sql))
        mb_sql_script(sql, "CREATE TABLE locks (slot INTEGER PRIMARY KEY);"
                           "INSERT INTO locks SELECT generate_series(0, " MB_LOCK_SLOTS " - 1)");
    for (int64_t version = found; version < latest; version++) {
        mb_sql_script(sql, migrations[version]);
        mb_sql_run(sql, MB_SQL("INSERT INTO migrations VALUES ($1, $2)", MB_INT(version + 1), MB_INT(mb_store_now())));
    }
    if (found > latest)
        return mb_fail(error, MB_ERROR_CONFIG,
                       "the store '%s' has format %" G_GINT64_FORMAT ", and this mergebot knows only up to "
                       "%" G_GINT64_FORMAT "; run a later release, or restore a backup from before the upgrade",
                       name, found, latest);
    return true;
}

bool mb_schema_migrate_existing(MbSql *sql, const char *name, GError **error)
{
    const char *count = mb_sql_is_shared(sql) ? "SELECT COUNT(to_regclass('migrations'))"
                                              : "SELECT COUNT(*) FROM sqlite_master WHERE name = 'migrations'";
    if (!mb_sql_number(sql, MB_SQL(count)))
        return mb_fail(error, MB_ERROR_CONFIG,
                       "cannot open the store '%s': no server has used that database; name the server's store", name);
    return mb_schema_migrate(sql, name, error);
}
