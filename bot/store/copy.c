/* Carries all that one store holds over to another. */
#include <string.h>

#include "bot/store/private.h"

#define PAGE_SIZE 500

enum {
    MOST_COLUMNS = 17
};

typedef struct {
    const char *columns; /* a letter each, in the schema's order: t for text, n for a number. The key comes first. */
    const char *count;
    const char *select;
    const char *insert;
} Table;

#define TABLE(name, columns, key, start, values)                                                                       \
    {                                                                                                                  \
        columns, "SELECT COUNT(*) FROM " name,                                                                         \
            "SELECT * FROM " name " WHERE (" key ") >= (" start ") ORDER BY " key                                      \
            " LIMIT " G_STRINGIFY(PAGE_SIZE) " OFFSET $3", "INSERT INTO " name " VALUES (" values ")"                  \
    }

static const Table tables[] = {
    TABLE("repos", "ttnt", "repo_key", "$1", "$1, $2, $3, $4"),
    TABLE("former_repos", "ttn", "repo_key", "$1", "$1, $2, $3"),
    TABLE("notes", "tttn", "repo_key, name", "$1, $2", "$1, $2, $3, $4"),
    TABLE("jobs", "nnttnttnnnnnnnttt", "id", "$1",
          "$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, 0, $13, $14, $15, $16, $17"), /* leases lapse */
    TABLE("pauses", "nn", "installation", "$1", "$1, $2"),
    TABLE("schedules", "tn", "kind", "$1", "$1, $2"),
    TABLE("deliveries", "tn", "id", "$1", "$1, $2"),
    TABLE("audit", "nnnttttttt", "id", "$1", "$1, $2, $3, $4, $5, $6, $7, $8, $9, $10"),
};

typedef struct {
    const Table *table;
    MbSql *target;
    MbSqlValue row[MOST_COLUMNS + 1]; /* the last one that was read; it owns its texts */
    int64_t copied;
} Copy;

static void clear_row(Copy *copy)
{
    for (size_t i = 0; i < G_N_ELEMENTS(copy->row); i++)
        g_free((char *)copy->row[i].text);
    memset(copy->row, 0, sizeof copy->row);
}

static void copy_row(MbRow *row, void *data)
{
    Copy *copy = data;
    const char *columns = copy->table->columns;
    clear_row(copy);
    for (size_t i = 0; columns[i]; i++)
        copy->row[i + 1] = columns[i] == 't' ? MB_TEXT(mb_row_take_text(row)) : MB_INT(mb_row_take_number(row));
    copy->copied += mb_sql_run(copy->target, (MbStatement){ copy->table->insert, copy->row });
}

/* Each page starts at the last one's last row, and skips it. */
static void copy_table(MbSql *source, MbSql *target, const Table *table)
{
    Copy copy = { .table = table, .target = target };
    copy.row[1] = table->columns[0] == 't' ? MB_TEXT(g_strdup("")) : MB_INT(G_MININT64);
    copy.row[2] = MB_TEXT(g_strdup(""));
    for (int64_t expected = 0; copy.copied == expected; expected += PAGE_SIZE) {
        g_autofree char *first = g_strdup(copy.row[1].text);
        g_autofree char *second = g_strdup(copy.row[2].text);
        mb_sql_visit(
            source, copy_row, &copy,
            MB_SQL(table->select, first ? MB_TEXT(first) : copy.row[1], MB_TEXT(second), MB_INT(expected > 0)));
    }
    clear_row(&copy);
}

/* The audit log names jobs that are long gone, so their ids must not come again. */
static void copy_counter(MbSql *source, MbSql *target, const char *table)
{
    const char *read = mb_sql_is_shared(source) ? "SELECT pg_sequence_last_value(pg_get_serial_sequence($1, 'id'))"
                                                : "SELECT seq FROM sqlite_sequence WHERE name = $1";
    int64_t last = mb_sql_number(source, MB_SQL(read, MB_TEXT(table)));
    if (last > 0 && mb_sql_is_shared(target)) {
        mb_sql_run(target, MB_SQL("SELECT setval(pg_get_serial_sequence($1, 'id'), $2)", MB_TEXT(table), MB_INT(last)));
    } else if (last > 0) {
        mb_sql_run(target, MB_SQL("DELETE FROM sqlite_sequence WHERE name = $1", MB_TEXT(table)));
        mb_sql_run(target, MB_SQL("INSERT INTO sqlite_sequence VALUES ($1, $2)", MB_TEXT(table), MB_INT(last)));
    }
}

static int64_t count_rows(MbSql *sql)
{
    int64_t rows = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        rows += mb_sql_number(sql, MB_SQL(tables[i].count));
    return rows;
}

/* One side idles while the other works, and that is no stalled replica. */
static void allow_idling(MbSql *sql)
{
    if (mb_sql_is_shared(sql))
        mb_sql_script(sql, "SET LOCAL idle_in_transaction_session_timeout = 0");
}

static bool copy_all(MbStore *from, MbStore *to, bool dry_run, int64_t *rows, GError **error)
{
    MbSql *target = mb_store_begin_write(to, NULL, MB_ALL_REPOSITORIES, error);
    if (!target)
        return false;
    if (count_rows(target) > 0)
        return mb_sql_end(target, error) &&
               mb_fail(error, MB_ERROR_CONFIG,
                       "the store '%s' is not empty; copy into a new one, before any server has run on it",
                       mb_store_get_name(to));

    MbSql *source = mb_sql_begin_read(from->database);
    allow_idling(source);
    allow_idling(target);
    int64_t found = count_rows(source);
    if (!dry_run) {
        for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
            copy_table(source, target, &tables[i]);
        copy_counter(source, target, "jobs");
        copy_counter(source, target, "audit");
    }
    bool was_read = mb_sql_end(source, error);
    if (!was_read || (!dry_run && count_rows(target) != found))
        mb_sql_abandon(target, "the copy is not whole");
    if (!mb_sql_end(target, was_read ? error : NULL))
        return false;
    *rows = found;
    return true;
}

bool mb_store_copy(const char *from, const char *to, bool dry_run, MbStoreCopy *copy, GError **error)
{
    g_autoptr(MbStore) source = mb_store_open_for(from, MB_STORE_ALONE, error);
    g_autoptr(MbStore) target = source ? mb_store_open_for(to, MB_STORE_ALONE | MB_STORE_MAKE, error) : NULL;
    if (!target || !copy_all(source, target, dry_run, &copy->rows, error))
        return false;
    copy->from = g_strdup(mb_store_get_name(source));
    copy->to = g_strdup(mb_store_get_name(target));
    return true;
}
