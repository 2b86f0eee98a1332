/* Drops what has been kept long enough. */
#include "bot/store/private.h"

enum {
    DAY = 24 * 60 * 60,
    FORMER_REPO_DAYS = 30,
    DELIVERY_DAYS = 7, /* the longest that GitHub offers to send one again */
    PRUNED_AT_ONCE = 500,
};

/* A row may be written again meanwhile, so its time is checked once more as it is deleted. */
#define DROP_OLD(table, key)                                                                                           \
    "DELETE FROM " table " WHERE time < $1 AND (" key ") IN (SELECT " key " FROM " table " WHERE time < $1 LIMIT $2)"

/* In small steps, so that deliveries get their turns in between. */
static bool drop_old(MbStore *store, const char *statement, int days, GError **error)
{
    int64_t before = mb_store_now() - (int64_t)days * DAY;
    for (int64_t dropped = PRUNED_AT_ONCE; dropped == PRUNED_AT_ONCE;) {
        MbSql *sql = mb_store_begin_write(store, NULL, MB_NO_REPOSITORIES, error);
        if (!sql)
            return false;
        dropped = mb_sql_run(sql, MB_SQL(statement, MB_INT(before), MB_INT(PRUNED_AT_ONCE)));
        if (!mb_sql_end(sql, error))
            return false;
    }
    return true;
}

bool mb_store_prune(MbStore *store, int audit_days, GError **error)
{
    return drop_old(store, DROP_OLD("audit", "id"), audit_days, error) &&
           drop_old(store, DROP_OLD("former_repos", "repo_key"), FORMER_REPO_DAYS, error) &&
           drop_old(store, DROP_OLD("notes", "repo_key, name"), MB_NOTE_DAYS, error) &&
           drop_old(store, DROP_OLD("deliveries", "id"), DELIVERY_DAYS, error);
}
