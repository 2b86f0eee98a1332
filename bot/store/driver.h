/* What each database gives to sql.c. A driver's own structs open with the ones here. */
#pragma once

#include "bot/store/sql.h"

typedef struct {
    bool is_shared;
    void (*free)(MbDatabase *database);
    bool (*await_news)(MbDatabase *database, int milliseconds); /* only if it is shared */
    MbSql *(*begin)(MbDatabase *database, bool writes);
    bool (*end)(MbSql *sql, GError **error);
    void (*abandon)(MbSql *sql, const char *reason);
    void (*script)(MbSql *sql, const char *script);
    /* Returns how many rows it changed. @visit may be NULL. */
    int64_t (*query)(MbSql *sql, MbStatement statement, MbRowVisitor *visit, void *data);
    int64_t (*number)(MbRow *row, int column);
    char *(*text)(MbRow *row, int column);
} MbDriver;

struct MbDatabase {
    const MbDriver *driver;
    char *name;
    int is_failing; /* atomic */
};

struct MbSql {
    MbDatabase *database;
};

struct MbRow {
    const MbDriver *driver;
    int column;
};
