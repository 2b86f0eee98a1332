/* The driver for PostgreSQL: a pool of connections, each made when it is needed and made again when it has broken. */
#include <errno.h>
#include <libpq-fe.h>
#include <poll.h>
#include <string.h>

#include "bot/store/dialect.h"
#include "bot/store/driver.h"

enum {
    POOL_SIZE = 8,
    POOL_WAIT_US = 8 * G_USEC_PER_SEC,
    LONGEST_SILENCE_MS = 15000,
    MOST_PARAMETERS = 32,
    TYPE_BIGINT = 20,
    TYPE_TEXT = 25,
};

/* The database ends the transaction of a replica that has stalled, before those who wait for its locks give up. */
#define SESSION_SETTINGS "SET idle_in_transaction_session_timeout = '5s'; SET lock_timeout = '8s'; SET jit = off"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef struct {
    MbDatabase base;
    char *url;
    const char *application;
    MbSqlSetup *setup;
    GAsyncQueue *pool; /* of Connections; the one that was used last comes first */
    PGconn *listener;  /* NULL while there is none */
} Database;

typedef struct {
    MbSql base;
    bool is_pooled;
    PGconn *handle; /* NULL while there is none */
    bool writes;
    bool has_changed;
    GError *failure;
} Connection;

typedef struct {
    MbRow base;
    const PGresult *result;
    int number;
} Row;

static const MbDriver driver;

/* --- Statements --- */

static void abandon(MbSql *sql, const char *reason)
{
    Connection *connection = (Connection *)sql;
    g_autofree char *line = g_strndup(reason, strcspn(reason, "\n"));
    if (!connection->failure)
        mb_fail(&connection->failure, MB_ERROR_SYSTEM,
                "cannot use the store '%s': %s; check the database, and MERGEBOT_STORE", sql->database->name, line);
}

/* libpq by itself would wait for ever on a database that has stalled. */
static bool await_answer(PGconn *handle)
{
    while (PQisBusy(handle)) {
        int ready = poll(&(struct pollfd){ .fd = PQsocket(handle), .events = POLLIN }, 1, LONGEST_SILENCE_MS);
        if (ready == 0 || (ready < 0 && errno != EINTR) || !PQconsumeInput(handle))
            return false;
    }
    return true;
}

/* Returns the last result of what was sent, or NULL after a failure. */
static PGresult *receive(Connection *connection, bool was_sent)
{
    g_autoptr(PGresult) last = NULL;
    while (was_sent && await_answer(connection->handle)) {
        PGresult *next = PQgetResult(connection->handle);
        if (!next)
            return connection->failure ? NULL : g_steal_pointer(&last);
        PQclear(last);
        last = next;
        if (PQresultStatus(last) != PGRES_COMMAND_OK && PQresultStatus(last) != PGRES_TUPLES_OK)
            abandon(&connection->base, PQresultErrorMessage(last));
    }
    const char *reason = PQerrorMessage(connection->handle);
    abandon(&connection->base, *reason ? reason : "it does not answer");
    g_clear_pointer(&connection->handle, PQfinish);
    return NULL;
}

static void run_script(MbSql *sql, const char *script)
{
    Connection *connection = (Connection *)sql;
    if (connection->failure)
        return;
    g_autofree char *translated = mb_dialect_translate(script);
    PQclear(receive(connection, PQsendQuery(connection->handle, translated)));
}

static bool send_statement(PGconn *handle, MbStatement statement)
{
    int count = 0;
    for (const char *mark = statement.text; (mark = strchr(mark, '$')); mark++)
        count = MAX(count, (int)g_ascii_strtoll(mark + 1, NULL, 10));
    g_assert(count <= MOST_PARAMETERS);

    Oid types[MOST_PARAMETERS] = { 0 };
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < count; i++) {
        MbSqlValue value = statement.values[i + 1];
        types[i] = value.is_text ? TYPE_TEXT : TYPE_BIGINT;
        g_ptr_array_add(texts, value.is_text ? mb_dialect_encode(value.text)
                                             : g_strdup_printf("%" G_GINT64_FORMAT, value.number));
    }
    g_autofree char *translated = mb_dialect_translate(statement.text);
    return PQsendQueryParams(handle, translated, count, types, (const char *const *)texts->pdata, NULL, NULL, 0);
}

static int64_t query(MbSql *sql, MbStatement statement, MbRowVisitor *visit, void *data)
{
    Connection *connection = (Connection *)sql;
    g_autoptr(PGresult) result =
        connection->failure ? NULL : receive(connection, send_statement(connection->handle, statement));
    if (!result)
        return 0;
    for (int i = 0; visit && i < PQntuples(result); i++) {
        Row row = { { &driver, 0 }, result, i };
        visit(&row.base, data);
    }
    int64_t changed = PQresultStatus(result) == PGRES_COMMAND_OK ? g_ascii_strtoll(PQcmdTuples(result), NULL, 10) : 0;
    connection->has_changed |= changed > 0;
    return changed;
}

static int64_t read_number(MbRow *base, int column)
{
    const Row *row = (const Row *)base;
    return g_ascii_strtoll(PQgetvalue(row->result, row->number, column), NULL, 10);
}

static char *read_text(MbRow *base, int column)
{
    const Row *row = (const Row *)base;
    bool is_null = PQgetisnull(row->result, row->number, column);
    return mb_dialect_decode(is_null ? NULL : PQgetvalue(row->result, row->number, column));
}

/* --- Connections --- */

/* The URL overrides what stands before it. */
static const char *const keywords[] = {
    "connect_timeout",  "keepalives_idle",      "keepalives_interval",
    "tcp_user_timeout", "target_session_attrs", "dbname",
    "client_encoding",  "application_name",     NULL,
};
#define VALUES_FOR(database)                                                                                           \
    ((const char *const[]){ "5", "10", "5", "15000", "read-write", (database)->url, "UTF8", (database)->application,   \
                            NULL })

static void ignore_notice(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *message)
{
}

static PGconn *dial(const Database *database)
{
    PGconn *handle = PQconnectdbParams(keywords, VALUES_FOR(database), true);
    PQsetNoticeProcessor(handle, ignore_notice, NULL);
    return handle;
}

static void check_encoding(Connection *connection)
{
    const char *encoding = PQparameterStatus(connection->handle, "server_encoding");
    if (g_strcmp0(encoding, "UTF8") != 0 && g_strcmp0(encoding, "SQL_ASCII") != 0)
        mb_fail(&connection->failure, MB_ERROR_CONFIG,
                "the store '%s' has the encoding %s; create the database with ENCODING 'UTF8'",
                connection->base.database->name, encoding);
}

/* Each connection is set up: the database may have been down until now, or been upgraded meanwhile. */
static void reconnect(Connection *connection)
{
    MbSql *sql = &connection->base;
    const Database *database = (const Database *)sql->database;
    g_clear_error(&connection->failure);
    PQfinish(connection->handle);
    connection->handle = dial(database);
    if (PQstatus(connection->handle) == CONNECTION_OK)
        check_encoding(connection);
    else
        abandon(sql, PQerrorMessage(connection->handle));

    run_script(sql, SESSION_SETTINGS);
    run_script(sql, "BEGIN ISOLATION LEVEL READ COMMITTED");
    g_autoptr(GError) refusal = NULL;
    if (!database->setup(sql, database->base.name, &refusal) && !connection->failure)
        connection->failure = g_steal_pointer(&refusal);
    run_script(sql, "COMMIT");
    if (connection->failure)
        g_clear_pointer(&connection->handle, PQfinish);
}

static Connection *connection_new(Database *database, bool is_pooled)
{
    Connection *connection = g_new0(Connection, 1);
    connection->base.database = &database->base;
    connection->is_pooled = is_pooled;
    return connection;
}

static void connection_free(void *data)
{
    Connection *connection = data;
    PQfinish(connection->handle);
    g_free(connection);
}

/* --- Transactions --- */

static MbSql *begin(MbDatabase *base, bool writes)
{
    /* A writer has to see what the last holder of its locks has committed. */
    const char *start =
        writes ? "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE" : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
    Database *database = (Database *)base;
    Connection *connection = g_async_queue_timeout_pop(database->pool, POOL_WAIT_US);
    if (!connection) {
        connection = connection_new(database, false);
        abandon(&connection->base, "all connections to it are busy");
        return &connection->base;
    }
    connection->writes = writes;
    connection->has_changed = false;
    if (connection->handle)
        run_script(&connection->base, start);
    /* One that broke while it lay in the pool is no failure. */
    if (!connection->handle || connection->failure) {
        reconnect(connection);
        run_script(&connection->base, start);
    }
    return &connection->base;
}

static bool end(MbSql *sql, GError **error)
{
    Connection *connection = (Connection *)sql;
    Database *database = (Database *)sql->database;
    run_script(sql, "COMMIT");
    GError *failure = g_steal_pointer(&connection->failure);
    if (failure)
        g_clear_pointer(&connection->handle, PQfinish); /* which rolls back */
    if (connection->writes && (failure || connection->has_changed))
        g_atomic_int_set(&database->base.is_failing, failure != NULL);

    if (connection->is_pooled)
        g_async_queue_push_front(database->pool, connection);
    else
        connection_free(connection);
    if (!failure)
        return true;
    g_propagate_error(error, failure);
    return false;
}

/* --- The database --- */

static bool start_listening(Database *database)
{
    Connection connection = { .base = { &database->base }, .handle = dial(database) };
    run_script(&connection.base, "LISTEN " MB_SQL_CHANNEL);
    if (connection.failure)
        g_clear_pointer(&connection.handle, PQfinish);
    g_clear_error(&connection.failure);
    database->listener = connection.handle;
    return database->listener != NULL;
}

static bool await_news(MbDatabase *base, int milliseconds)
{
    Database *database = (Database *)base;
    if (!database->listener && start_listening(database))
        return true; /* there may have been some while nobody listened */
    /* Without a listener the descriptor is -1, and this only waits. */
    if (poll(&(struct pollfd){ .fd = PQsocket(database->listener), .events = POLLIN }, 1, milliseconds) <= 0)
        return false;
    if (!PQconsumeInput(database->listener)) {
        g_clear_pointer(&database->listener, PQfinish);
        return false;
    }
    bool has_news = false;
    for (PGnotify *news; (news = PQnotifies(database->listener)); PQfreemem(news))
        has_news = true;
    return has_news;
}

static void free_database(MbDatabase *base)
{
    Database *database = (Database *)base;
    g_async_queue_unref(database->pool);
    PQfinish(database->listener);
    g_free(database->url);
    g_free(base->name);
    g_free(database);
}

static const MbDriver driver = {
    true, free_database, await_news, begin, end, abandon, run_script, query, read_number, read_text,
};

MbDatabase *mb_postgres_open(const char *url, MbSqlSetup *setup, bool as_server, GError **error)
{
    char *name = NULL;
    char *usual_url = mb_dialect_read_url(url, &name, error);
    if (!usual_url)
        return NULL;
    Database *database = g_new(Database, 1);
    *database = (Database){ .base = { &driver, name, false },
                            .url = usual_url,
                            .application = as_server ? MB_SQL_SERVER_NAME : "mergebot",
                            .setup = setup,
                            .pool = g_async_queue_new_full(connection_free) };
    for (int i = 0; i < POOL_SIZE; i++)
        g_async_queue_push(database->pool, connection_new(database, true));

    /* A server waits for a database that is down. One that is up and turns it away is a fault in the settings. */
    PGPing state = as_server ? PQpingParams(keywords, VALUES_FOR(database), true) : PQPING_OK;
    if (state == PQPING_NO_RESPONSE || state == PQPING_REJECT)
        return &database->base;
    if (end(begin(&database->base, false), error))
        return &database->base;
    free_database(&database->base);
    return NULL;
}
