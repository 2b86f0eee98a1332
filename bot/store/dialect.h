/* What has to be put differently for PostgreSQL: the store's address, its statements and its texts. */
#pragma once

#include "rules/error.h"

/* Returns the URL as libpq takes it, and stores a @name for messages, which has no password. Fails with
 * MB_ERROR_CONFIG, in words that quote nothing of @url. */
char *mb_dialect_read_url(const char *url, char **name, GError **error);

/* Returns a statement or script that compares, orders and lowers text as SQLite does, whatever the locale. */
char *mb_dialect_translate(const char *statement);

/* PostgreSQL takes only valid UTF-8. These turn any bytes into that, and back; both keep NULL. */
char *mb_dialect_encode(const char *bytes);
char *mb_dialect_decode(const char *text);
