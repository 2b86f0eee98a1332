/* Statements and transactions, on whichever driver the database has. */
#include "bot/store/driver.h"

void mb_database_free(MbDatabase *database)
{
    if (database)
        database->driver->free(database);
}

const char *mb_database_get_name(const MbDatabase *database)
{
    return database->name;
}

bool mb_database_is_shared(const MbDatabase *database)
{
    return database->driver->is_shared;
}

bool mb_database_is_failing(MbDatabase *database)
{
    return g_atomic_int_get(&database->is_failing);
}

bool mb_database_await_news(MbDatabase *database, int milliseconds)
{
    return database->driver->await_news(database, milliseconds);
}

MbSql *mb_sql_begin_read(MbDatabase *database)
{
    return database->driver->begin(database, false);
}

MbSql *mb_sql_begin_write(MbDatabase *database)
{
    return database->driver->begin(database, true);
}

bool mb_sql_end(MbSql *sql, GError **error)
{
    return sql->database->driver->end(sql, error);
}

void mb_sql_abandon(MbSql *sql, const char *reason)
{
    sql->database->driver->abandon(sql, reason);
}

bool mb_sql_is_shared(const MbSql *sql)
{
    return mb_database_is_shared(sql->database);
}

int64_t mb_sql_read_clock(MbSql *sql)
{
    if (!mb_sql_is_shared(sql))
        return g_get_real_time();
    return mb_sql_number(sql, MB_SQL("SELECT (EXTRACT(EPOCH FROM clock_timestamp()) * 1000000)::BIGINT"));
}

void mb_sql_announce(MbSql *sql)
{
    if (mb_sql_is_shared(sql))
        mb_sql_script(sql, "NOTIFY " MB_SQL_CHANNEL);
}

void mb_sql_script(MbSql *sql, const char *script)
{
    sql->database->driver->script(sql, script);
}

int64_t mb_sql_run(MbSql *sql, MbStatement statement)
{
    return sql->database->driver->query(sql, statement, NULL, NULL);
}

static void keep_number(MbRow *row, void *number)
{
    *(int64_t *)number = mb_row_take_number(row);
}

int64_t mb_sql_number(MbSql *sql, MbStatement statement)
{
    int64_t number = 0;
    sql->database->driver->query(sql, statement, keep_number, &number);
    return number;
}

typedef struct {
    MbRowReader *read;
    void *found;
} Reading;

static void keep_first(MbRow *row, void *data)
{
    Reading *reading = data;
    if (!reading->found)
        reading->found = reading->read(row);
}

void *mb_sql_first(MbSql *sql, MbRowReader *read, MbStatement statement)
{
    Reading reading = { read, NULL };
    sql->database->driver->query(sql, statement, keep_first, &reading);
    return reading.found;
}

static void keep_each(MbRow *row, void *data)
{
    Reading *reading = data;
    g_ptr_array_add(reading->found, reading->read(row));
}

GPtrArray *mb_sql_list(MbSql *sql, MbRowReader *read, GDestroyNotify free_item, MbStatement statement)
{
    Reading reading = { read, g_ptr_array_new_with_free_func(free_item) };
    sql->database->driver->query(sql, statement, keep_each, &reading);
    return reading.found;
}

void mb_sql_visit(MbSql *sql, MbRowVisitor *visit, void *data, MbStatement statement)
{
    sql->database->driver->query(sql, statement, visit, data);
}

int64_t mb_row_take_number(MbRow *row)
{
    return row->driver->number(row, row->column++);
}

char *mb_row_take_text(MbRow *row)
{
    return row->driver->text(row, row->column++);
}
