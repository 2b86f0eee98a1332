/* The database driver: all that the store knows of SQLite. Statements are string literals in portable SQL, with
 * parameters written $1, $2…
 *
 * Statements run between mb_sql_begin_* and mb_sql_end. After one has failed the rest do nothing and find nothing, and
 * mb_sql_end reports the failure: what was read or written counts only once that has returned true. */
#pragma once

#include "rules/error.h"

typedef struct MbDatabase MbDatabase;
typedef struct MbSql MbSql; /* a transaction */
typedef struct MbRow MbRow;

/* Column types that each database spells in its own way. */
#define MB_SQL_SERIAL_KEY "INTEGER PRIMARY KEY AUTOINCREMENT" /* never reused */

/* Opens the file at @path, which is made if need be, for its owner alone. */
MbDatabase *mb_database_open(const char *path, GError **error);
void mb_database_free(MbDatabase *database);

/* Whether the last transaction that had something to write failed. */
bool mb_database_is_failing(MbDatabase *database);

/* Sees one moment's state, and holds up no writer. */
MbSql *mb_sql_begin_read(MbDatabase *database);

/* Writers take turns. Those that overlap share one commit, and succeed or fail together. */
MbSql *mb_sql_begin_write(MbDatabase *database);

/* Returns once the changes are on disk. Fails with MB_ERROR_SYSTEM. */
bool mb_sql_end(MbSql *sql, GError **error);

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

/* Returns the first column of the first row; 0 for NULL or no row. */
int64_t mb_sql_number(MbSql *sql, MbStatement statement);

typedef void *MbRowReader(MbRow *row);

/* Returns what @read makes of the first row, or NULL. */
void *mb_sql_first(MbSql *sql, MbRowReader *read, MbStatement statement);

/* Returns what @read makes of each row; never NULL. */
GPtrArray *mb_sql_list(MbSql *sql, MbRowReader *read, GDestroyNotify free_item, MbStatement statement);

/* Each takes the row's next column. The text is a new string, or NULL. */
int64_t mb_row_take_number(MbRow *row);
char *mb_row_take_text(MbRow *row);
