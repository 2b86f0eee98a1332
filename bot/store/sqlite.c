/* The driver for SQLite: one connection that writes, with group commit, and one that reads. */
#include "bot/store/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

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

struct MbSql {
    const char *path;
    sqlite3 *handle;
    GHashTable *prepared; /* by the address of the statement's text */
    GMutex mutex;
    Group *group;   /* the open one, or NULL */
    int joiners;    /* atomic: writers that wait for the mutex */
    int is_failing; /* atomic */
};

struct MbDatabase {
    char *path;
    MbSql writer;
    MbSql reader;
};

struct MbRow {
    sqlite3_stmt *statement;
    int column;
};

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static bool open_connection(MbSql *sql, const char *path, GError **error)
{
    static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -1024;"
                                   "PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY";
    sql->path = path;
    sql->prepared = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    g_mutex_init(&sql->mutex);
    if (sqlite3_open_v2(path, &sql->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(sql->handle, BUSY_WAIT_MS) != SQLITE_OK ||
        sqlite3_exec(sql->handle, settings, NULL, NULL, NULL) != SQLITE_OK)
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot open the store '%s': %s; check MERGEBOT_STORE", path,
                       sqlite3_errmsg(sql->handle));
    return true;
}

static void close_connection(MbSql *sql)
{
    if (!sql->prepared)
        return;
    g_hash_table_unref(sql->prepared);
    sqlite3_close(sql->handle);
    g_mutex_clear(&sql->mutex);
}

MbDatabase *mb_database_open(const char *path, GError **error)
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

    MbDatabase *database = g_new0(MbDatabase, 1);
    /* To SQLite, ":memory:" and "file:…" are not the names of files. */
    database->path = g_path_is_absolute(path) ? g_strdup(path) : g_strconcat("./", path, NULL);
    if (!open_connection(&database->writer, database->path, error) ||
        !open_connection(&database->reader, database->path, error))
        g_clear_pointer(&database, mb_database_free);
    return database;
}

void mb_database_free(MbDatabase *database)
{
    if (!database)
        return;
    close_connection(&database->reader);
    close_connection(&database->writer);
    g_free(database->path);
    g_free(database);
}

bool mb_database_is_failing(MbDatabase *database)
{
    return g_atomic_int_get(&database->writer.is_failing);
}

/* --- Statements --- */

static void note_failure(MbSql *sql)
{
    sql->group->failure = g_strdup(sqlite3_errmsg(sql->handle));
}

static sqlite3_stmt *prepare(MbSql *sql, MbStatement statement)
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

static bool step(MbSql *sql, sqlite3_stmt *prepared)
{
    int code = prepared ? sqlite3_step(prepared) : SQLITE_DONE;
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        note_failure(sql);
    return code == SQLITE_ROW;
}

void mb_sql_script(MbSql *sql, const char *script)
{
    if (!sql->group->failure && sqlite3_exec(sql->handle, script, NULL, NULL, NULL) != SQLITE_OK)
        note_failure(sql);
}

int64_t mb_sql_run(MbSql *sql, MbStatement statement)
{
    sqlite3_stmt *prepared = prepare(sql, statement);
    step(sql, prepared);
    sqlite3_reset(prepared);
    return sql->group->failure ? 0 : sqlite3_changes(sql->handle);
}

int64_t mb_sql_number(MbSql *sql, MbStatement statement)
{
    sqlite3_stmt *prepared = prepare(sql, statement);
    int64_t number = step(sql, prepared) ? sqlite3_column_int64(prepared, 0) : 0;
    sqlite3_reset(prepared);
    return number;
}

void *mb_sql_first(MbSql *sql, MbRowReader *read, MbStatement statement)
{
    sqlite3_stmt *prepared = prepare(sql, statement);
    void *item = step(sql, prepared) ? read(&(MbRow){ prepared, 0 }) : NULL;
    sqlite3_reset(prepared);
    return item;
}

GPtrArray *mb_sql_list(MbSql *sql, MbRowReader *read, GDestroyNotify free_item, MbStatement statement)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(free_item);
    sqlite3_stmt *prepared = prepare(sql, statement);
    while (step(sql, prepared))
        g_ptr_array_add(items, read(&(MbRow){ prepared, 0 }));
    sqlite3_reset(prepared);
    return items;
}

int64_t mb_row_take_number(MbRow *row)
{
    return sqlite3_column_int64(row->statement, row->column++);
}

char *mb_row_take_text(MbRow *row)
{
    return g_strdup((const char *)sqlite3_column_text(row->statement, row->column++));
}

/* --- Transactions --- */

static MbSql *join_group(MbSql *sql, const char *begin)
{
    if (sql->group) {
        g_atomic_rc_box_acquire(sql->group);
    } else {
        sql->group = g_atomic_rc_box_new0(Group);
        g_mutex_init(&sql->group->mutex);
        g_cond_init(&sql->group->ended);
        sql->group->changes_before = sqlite3_total_changes(sql->handle);
        mb_sql_run(sql, MB_SQL(begin));
    }
    sql->group->members++;
    return sql;
}

MbSql *mb_sql_begin_read(MbDatabase *database)
{
    g_mutex_lock(&database->reader.mutex);
    return join_group(&database->reader, "BEGIN");
}

MbSql *mb_sql_begin_write(MbDatabase *database)
{
    MbSql *sql = &database->writer;
    g_atomic_int_inc(&sql->joiners);
    g_mutex_lock(&sql->mutex);
    g_atomic_int_add(&sql->joiners, -1);
    return join_group(sql, "BEGIN IMMEDIATE");
}

static void commit_group(MbSql *sql)
{
    Group *group = sql->group;
    mb_sql_run(sql, MB_SQL("COMMIT"));
    if (!sqlite3_get_autocommit(sql->handle))
        sqlite3_exec(sql->handle, "ROLLBACK", NULL, NULL, NULL);
    /* A commit with nothing to write succeeds on a full disk too. */
    if (group->failure || sqlite3_total_changes(sql->handle) != group->changes_before)
        g_atomic_int_set(&sql->is_failing, group->failure != NULL);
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

bool mb_sql_end(MbSql *sql, GError **error)
{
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
                sql->path, group->failure);
    g_atomic_rc_box_release_full(group, clear_group);
    return succeeded;
}
