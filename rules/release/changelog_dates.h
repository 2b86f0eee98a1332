/* Writes a date in the way that a changelog writes its others. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns @line with its first date replaced by the day of @time in UTC, or NULL if it has none. Where that date leaves
 * the format open ("12 May 2025"), the @samples, which are strings, decide. Stores in *end, unless that is NULL, where
 * the new date ends. */
char *mb_changelog_redate(const char *line, const GPtrArray *samples, int64_t time, size_t *end);

/* Returns the day of @time as 2025-12-31. */
char *mb_changelog_write_date(int64_t time);

/* Returns @time as the signature of a Debian stanza has it. */
char *mb_changelog_write_stamp(int64_t time);
