/* Opens and closes the store. */
#include "bot/store/private.h"

#include <errno.h>
#include <stdlib.h>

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

MbStore *mb_store_open(const char *path, bool as_server, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    if (g_mkdir_with_parents(directory, 0700) != 0) {
        mb_fail(error, MB_ERROR_SYSTEM, "cannot make the store's directory '%s': %s; check MERGEBOT_STORE", directory,
                g_strerror(errno));
        return NULL;
    }
    g_autoptr(MbStore) store = g_new0(MbStore, 1);
    if (as_server && !lock_out_other_servers(store, path, error))
        return NULL;
    store->database = mb_database_open(path, error);
    if (!store->database || !mb_schema_migrate(store->database, path, error))
        return NULL;
    if (as_server && !lapse_leases(store, error))
        return NULL;
    return g_steal_pointer(&store);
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
        return true;
    /* As much as a delivery writes: a smaller write might fit where that does not. It leaves nothing behind. */
    MbSql *sql = mb_sql_begin_write(store->database);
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
