/* Opens and closes the store. */
#include "bot/store/private.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The lock lies beside the file itself, so that a symbolic link is no way round it. */
static bool lock_out_other_servers(MbStore *store, const char *path, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *lock_path = g_strconcat(real ? real : path, ".lock", NULL);
    if (!mb_lock_try(lock_path, &store->server_lock, error))
        return false;
    if (!store->server_lock)
        return mb_fail(error, MB_ERROR_CONFIG,
                       "another server is using the store '%s'; stop it, or give this one its own MERGEBOT_STORE",
                       path);
    return true;
}

static bool lapse_leases(MbStore *store, GError **error)
{
    MbSql *sql = mb_sql_begin_write(store->database);
    mb_sql_run(sql, MB_SQL("UPDATE jobs SET leased_until_us = 0 WHERE state = $1", MB_INT(MB_JOB_RUNNING)));
    return mb_sql_end(sql, error);
}

static MbSqlSetup *choose_setup(unsigned use)
{
    return use & MB_STORE_MAKE ? mb_schema_migrate : mb_schema_migrate_existing;
}

static bool open_file(MbStore *store, const char *path, unsigned use, GError **error)
{
    if (!(use & MB_STORE_MAKE) && access(path, R_OK | W_OK) != 0)
        return mb_fail(
            error, MB_ERROR_CONFIG,
            "cannot open the store '%s': %s; run this as the server's user, with its MERGEBOT_STORE or --settings",
            path, g_strerror(errno));
    g_autofree char *directory = g_path_get_dirname(path);
    if (g_mkdir_with_parents(directory, 0700) != 0)
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot make the store's directory '%s': %s; check MERGEBOT_STORE",
                       directory, g_strerror(errno));
    if ((use & (MB_STORE_ALONE | MB_STORE_SERVER)) && !lock_out_other_servers(store, path, error))
        return false;
    store->database = mb_sqlite_open(path, choose_setup(use), error);
    return store->database && (!(use & MB_STORE_SERVER) || lapse_leases(store, error));
}

static bool check_no_replica(MbStore *store, GError **error)
{
    MbSql *sql = mb_sql_begin_read(store->database);
    int64_t connections = mb_sql_number(
        sql,
        MB_SQL("SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1",
               MB_TEXT(MB_SQL_SERVER_NAME)));
    return mb_sql_end(sql, error) &&
           (connections == 0 || mb_fail(error, MB_ERROR_CONFIG, "a server is using the store '%s'; stop every replica",
                                        mb_store_get_name(store)));
}

static bool open_url(MbStore *store, const char *url, unsigned use, GError **error)
{
    store->database = mb_postgres_open(url, choose_setup(use), use & MB_STORE_SERVER, error);
    return store->database && (!(use & MB_STORE_ALONE) || check_no_replica(store, error));
}

/* A mistyped URL must not pass for a file: messages would quote its password, and each replica would make its own. */
static bool is_url(const char *location)
{
    static const char pattern[] = "://|^\\W*postgres(ql)?:|password\\s*="
                                  "|^[^/]+@.*/|^[^/]*:.*@"                               /* without its scheme */
                                  "|^\\W*(host|hostaddr|port|dbname|user|service)\\s*="; /* libpq's other form */
    return g_regex_match_simple(pattern, location, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

MbStore *mb_store_open_for(const char *location, unsigned use, GError **error)
{
    g_autoptr(MbStore) store = g_new0(MbStore, 1);
    bool is_open = (is_url(location) ? open_url : open_file)(store, location, use, error);
    return is_open ? g_steal_pointer(&store) : NULL;
}

MbStore *mb_store_open(const char *location, bool as_server, GError **error)
{
    return mb_store_open_for(location, as_server ? MB_STORE_SERVER | MB_STORE_MAKE : 0, error);
}

const char *mb_store_get_name(const MbStore *store)
{
    return mb_database_get_name(store->database);
}

bool mb_store_is_shared(const MbStore *store)
{
    return mb_database_is_shared(store->database);
}

bool mb_store_await_news(MbStore *store, int milliseconds)
{
    return mb_database_await_news(store->database, milliseconds);
}

void mb_store_free(MbStore *store)
{
    if (!store)
        return;
    mb_database_free(store->database);
    mb_lock_release(store->server_lock);
    g_free(store);
}

bool mb_store_is_writable(MbStore *store)
{
    if (!mb_database_is_failing(store->database))
        return !mb_store_is_shared(store) || mb_sql_end(mb_sql_begin_write(store->database), NULL);
    /* As much as a delivery writes: a smaller write might fit where that does not. It leaves nothing behind. */
    MbSql *sql = mb_store_begin_write(store, NULL, MB_REPOSITORIES("\n"), NULL);
    if (!sql)
        return false;
    mb_sql_run(sql, MB_SQL("INSERT INTO deliveries VALUES ('\n', 0)"));
    mb_queue_place(sql, &(MbOrder){ .repository = "\n", .kind = "", .subject = "", .cause = "" });
    mb_sql_script(sql, "DELETE FROM deliveries WHERE id = '\n'; DELETE FROM jobs WHERE repo_key = '\n';"
                       "DELETE FROM repos WHERE repo_key = '\n'");
    return mb_sql_end(sql, NULL);
}

int64_t mb_store_now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

GPtrArray *mb_store_end_list(MbSql *sql, GPtrArray *list, GError **error)
{
    if (!mb_sql_end(sql, error))
        g_clear_pointer(&list, g_ptr_array_unref);
    return list;
}
