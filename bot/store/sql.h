/* The database driver: all that the store knows of SQLite and PostgreSQL. Statements are string literals in portable
 * SQL, with parameters written $1, $2…
 *
 * Statements run between mb_sql_begin_* and mb_sql_end. After one has failed the rest do nothing and find nothing, and
 * mb_sql_end reports the failure: what was read or written counts only once that has returned true. */
#pragma once

#include "rules/error.h"

typedef struct MbDatabase MbDatabase;
typedef struct MbSql MbSql; /* a transaction */
typedef struct MbRow MbRow;

/* A column type that the driver for PostgreSQL spells in its own way. */
#define MB_SQL_SERIAL_KEY "INTEGER PRIMARY KEY AUTOINCREMENT" /* never reused */

/* What PostgreSQL calls the news of a job, and a server's connections. */
#define MB_SQL_CHANNEL "mergebot_jobs"
#define MB_SQL_SERVER_NAME "mergebot serve"

/* Readies the database called @name, within a write. Returns false if it must not be used. */
typedef bool MbSqlSetup(MbSql *sql, const char *name, GError **error);

/* Opens the file at @path, which is made if need be, for its owner alone. */
MbDatabase *mb_sqlite_open(const char *path, MbSqlSetup *setup, GError **error);

/* With @as_server, a database that is down is no failure: transactions fail until it is up. */
MbDatabase *mb_postgres_open(const char *url, MbSqlSetup *setup, bool as_server, GError **error);

void mb_database_free(MbDatabase *database);

/* For messages: it holds no password. */
const char *mb_database_get_name(const MbDatabase *database);

/* Whether it is PostgreSQL, where writers run side by side. */
bool mb_database_is_shared(const MbDatabase *database);
bool mb_sql_is_shared(const MbSql *sql);

/* Returns true as soon as any process may have committed an mb_sql_announce, or false after @milliseconds at most. For
 * a shared database, and one thread. */
bool mb_database_await_news(MbDatabase *database, int milliseconds);
void mb_sql_announce(MbSql *sql);

/* Whether the last transaction that had something to write failed. */
bool mb_database_is_failing(MbDatabase *database);

/* Sees one moment's state, and holds up no writer. */
MbSql *mb_sql_begin_read(MbDatabase *database);

/* In SQLite writers take turns; those that overlap share one commit, and succeed or fail together. In PostgreSQL each
 * statement sees what others have committed until then. */
MbSql *mb_sql_begin_write(MbDatabase *database);

/* Returns once the changes are on disk. Fails with MB_ERROR_SYSTEM. */
bool mb_sql_end(MbSql *sql, GError **error);

/* Makes the transaction fail. */
void mb_sql_abandon(MbSql *sql, const char *reason);

/* The time that all who share the database agree on, in microseconds since the epoch. */
int64_t mb_sql_read_clock(MbSql *sql);

typedef struct {
    bool is_text;
    const char *text; /* may be NULL */
    int64_t number;
} MbSqlValue;

#define MB_TEXT(value) ((MbSqlValue){ .is_text = true, .text = (value) })
#define MB_INT(value) ((MbSqlValue){ .number = (int64_t)(value) })

/* A statement with its values. The first value is unused, so that $1 is values[1]. */
typedef struct {
    const char *text;
    const MbSqlValue *values;
} MbStatement;

#define MB_SQL(text, ...) ((MbStatement){ (text), (const MbSqlValue[]){ { 0 }, __VA_ARGS__ } })

/* Runs several statements that have no parameters. */
void mb_sql_script(MbSql *sql, const char *script);

/* Returns how many rows an INSERT, UPDATE or DELETE changed. */
int64_t mb_sql_run(MbSql *sql, MbStatement statement);

/* Returns the first column of the only row; 0 for NULL or no row. */
int64_t mb_sql_number(MbSql *sql, MbStatement statement);

typedef void *MbRowReader(MbRow *row);

/* Returns what @read makes of the first row, or NULL. */
void *mb_sql_first(MbSql *sql, MbRowReader *read, MbStatement statement);

/* Returns what @read makes of each row; never NULL. */
GPtrArray *mb_sql_list(MbSql *sql, MbRowReader *read, GDestroyNotify free_item, MbStatement statement);

typedef void MbRowVisitor(MbRow *row, void *data);

void mb_sql_visit(MbSql *sql, MbRowVisitor *visit, void *data, MbStatement statement);

/* Each takes the row's next column. The text is a new string, or NULL. */
int64_t mb_row_take_number(MbRow *row);
char *mb_row_take_text(MbRow *row);
