/* The driver for SQLite: one connection that writes, with group commit, and one that reads. */
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include "bot/store/driver.h"

enum {
    BUSY_WAIT_MS = 5000, /* for another process; well under the 10 seconds that a forge waits */
    LARGEST_GROUP = 64,
};

/* The transactions that share one commit. Each of them holds a reference. */
typedef struct {
    int members;
    int changes_before;
    char *failure;
    /* Members wait here, and not on the connection's mutex, which the next group holds while it syncs. */
    GMutex mutex;
    GCond ended;
    bool has_ended;
} Group;

typedef struct {
    MbSql base;
    sqlite3 *handle;
    GHashTable *prepared; /* by the address of the statement's text */
    GMutex mutex;
    Group *group; /* the open one, or NULL */
    int joiners;  /* atomic: writers that wait for the mutex */
} Connection;

typedef struct {
    MbDatabase base;
    Connection writer;
    Connection reader;
} Database;

typedef struct {
    MbRow base;
    sqlite3_stmt *statement;
} Row;

static const MbDriver driver;

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static bool open_connection(Connection *sql, MbDatabase *database, GError **error)
{
    static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -1024;"
                                   "PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY";
    const char *path = database->name;
    sql->base.database = database;
    sql->prepared = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    g_mutex_init(&sql->mutex);
    if (sqlite3_open_v2(path, &sql->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(sql->handle, BUSY_WAIT_MS) != SQLITE_OK ||
        sqlite3_exec(sql->handle, settings, NULL, NULL, NULL) != SQLITE_OK)
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot open the store '%s': %s; check MERGEBOT_STORE", path,
                       sqlite3_errmsg(sql->handle));
    return true;
}

static void close_connection(Connection *sql)
{
    if (!sql->prepared)
        return;
    g_hash_table_unref(sql->prepared);
    sqlite3_close(sql->handle);
    g_mutex_clear(&sql->mutex);
}

static void free_database(MbDatabase *base)
{
    Database *database = (Database *)base;
    close_connection(&database->reader);
    close_connection(&database->writer);
    g_free(base->name);
    g_free(database);
}

/* --- Statements --- */

static void note_failure(Connection *sql)
{
    sql->group->failure = g_strdup(sqlite3_errmsg(sql->handle));
}

static sqlite3_stmt *prepare(Connection *sql, MbStatement statement)
{
    if (sql->group->failure)
        return NULL;
    sqlite3_stmt *prepared = g_hash_table_lookup(sql->prepared, statement.text);
    if (!prepared) {
        if (sqlite3_prepare_v3(sql->handle, statement.text, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL)) {
            note_failure(sql);
            return NULL;
        }
        g_hash_table_insert(sql->prepared, (void *)statement.text, prepared);
    }
    /* To SQLite, $2 is a name, and its place is that of its first use. */
    for (int place = 1; place <= sqlite3_bind_parameter_count(prepared); place++) {
        MbSqlValue value =
            statement.values[g_ascii_strtoll(sqlite3_bind_parameter_name(prepared, place) + 1, NULL, 10)];
        if (value.is_text ? sqlite3_bind_text(prepared, place, value.text, -1, SQLITE_STATIC)
                          : sqlite3_bind_int64(prepared, place, value.number)) {
            note_failure(sql);
            return NULL;
        }
    }
    return prepared;
}

static bool step(Connection *sql, sqlite3_stmt *prepared)
{
    int code = prepared ? sqlite3_step(prepared) : SQLITE_DONE;
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        note_failure(sql);
    return code == SQLITE_ROW;
}

static void abandon(MbSql *base, const char *reason)
{
    Group *group = ((Connection *)base)->group;
    if (!group->failure)
        group->failure = g_strdup(reason);
}

static void run_script(MbSql *base, const char *script)
{
    Connection *sql = (Connection *)base;
    if (!sql->group->failure && sqlite3_exec(sql->handle, script, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(sql);
}

static int64_t query(MbSql *base, MbStatement statement, MbRowVisitor *visit, void *data)
{
    Connection *sql = (Connection *)base;
    sqlite3_stmt *prepared = prepare(sql, statement);
    while (step(sql, prepared) && visit) {
        Row row = { { &driver, 0 }, prepared };
        visit(&row.base, data);
    }
    sqlite3_reset(prepared);
    return sql->group->failure ? 0 : sqlite3_changes(sql->handle);
}

static int64_t read_number(MbRow *row, int column)
{
    return sqlite3_column_int64(((Row *)row)->statement, column);
}

static char *read_text(MbRow *row, int column)
{
    return g_strdup((const char *)sqlite3_column_text(((Row *)row)->statement, column));
}

/* --- Transactions --- */

static MbSql *join_group(Connection *sql, const char *start)
{
    if (sql->group) {
        g_atomic_rc_box_acquire(sql->group);
    } else {
        sql->group = g_atomic_rc_box_new0(Group);
        g_mutex_init(&sql->group->mutex);
        g_cond_init(&sql->group->ended);
        sql->group->changes_before = sqlite3_total_changes(sql->handle);
        mb_sql_run(&sql->base, MB_SQL(start));
    }
    sql->group->members++;
    return &sql->base;
}

static MbSql *begin(MbDatabase *base, bool writes)
{
    Database *database = (Database *)base;
    if (!writes) {
        g_mutex_lock(&database->reader.mutex);
        return join_group(&database->reader, "BEGIN");
    }
    Connection *sql = &database->writer;
    g_atomic_int_inc(&sql->joiners);
    g_mutex_lock(&sql->mutex);
    g_atomic_int_add(&sql->joiners, -1);
    return join_group(sql, "BEGIN IMMEDIATE");
}

static void commit_group(Connection *sql)
{
    Group *group = sql->group;
    mb_sql_run(&sql->base, MB_SQL("COMMIT"));
    if (!sqlite3_get_autocommit(sql->handle))
        sqlite3_exec(sql->handle, "ROLLBACK", NULL, NULL, NULL);
    /* A commit with nothing to write succeeds on a full disk too. */
    Database *database = (Database *)sql->base.database;
    if (sql == &database->writer && (group->failure || sqlite3_total_changes(sql->handle) != group->changes_before))
        g_atomic_int_set(&database->base.is_failing, group->failure != NULL);
    sql->group = NULL;

    g_mutex_lock(&group->mutex);
    group->has_ended = true;
    g_cond_broadcast(&group->ended);
    g_mutex_unlock(&group->mutex);
}

static void clear_group(void *data)
{
    Group *group = data;
    g_free(group->failure);
    g_mutex_clear(&group->mutex);
    g_cond_clear(&group->ended);
}

static bool end(MbSql *base, GError **error)
{
    Connection *sql = (Connection *)base;
    /* Whoever finds no writer behind it commits for all. Those who came during that sync form the next group. */
    Group *group = sql->group;
    if (group->failure || group->members >= LARGEST_GROUP || g_atomic_int_get(&sql->joiners) == 0)
        commit_group(sql);
    g_mutex_unlock(&sql->mutex);

    g_mutex_lock(&group->mutex);
    while (!group->has_ended)
        g_cond_wait(&group->ended, &group->mutex);
    g_mutex_unlock(&group->mutex);

    bool succeeded = !group->failure;
    if (!succeeded)
        mb_fail(error, MB_ERROR_SYSTEM, "cannot use the store '%s': %s; check its disk's free space and health",
                base->database->name, group->failure);
    g_atomic_rc_box_release_full(group, clear_group);
    return succeeded;
}

/* --- The database --- */

static const MbDriver driver = {
    false, free_database, NULL, begin, end, abandon, run_script, query, read_number, read_text,
};

static bool set_up(MbDatabase *database, MbSqlSetup *setup, GError **error)
{
    MbSql *sql = begin(database, true);
    g_autoptr(GError) refusal = NULL;
    bool may_be_used = setup(sql, database->name, &refusal);
    /* A refusal may only follow from a statement that failed. */
    if (!end(sql, error))
        return false;
    if (!may_be_used)
        g_propagate_error(error, g_steal_pointer(&refusal));
    return may_be_used;
}

MbDatabase *mb_sqlite_open(const char *path, MbSqlSetup *setup, GError **error)
{
    /* SQLite would make the file readable by all. It gives the files beside it the mode of this one. */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0) {
        close(fd);
    } else if (errno != EEXIST) {
        mb_fail(error, MB_ERROR_SYSTEM, "cannot make the store '%s': %s; check MERGEBOT_STORE", path,
                g_strerror(errno));
        return NULL;
    }

    Database *database = g_new0(Database, 1);
    MbDatabase *base = &database->base;
    base->driver = &driver;
    /* To SQLite, ":memory:" and "file:…" are not the names of files. */
    base->name = g_path_is_absolute(path) ? g_strdup(path) : g_strconcat("./", path, NULL);
    if (open_connection(&database->writer, base, error) && open_connection(&database->reader, base, error) &&
        set_up(base, setup, error))
        return base;
    free_database(base);
    return NULL;
}
