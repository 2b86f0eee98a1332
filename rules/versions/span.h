/* The stretches of releases that make up a ban, for the files that work with them. */
#pragma once

#include "rules/versions/ban.h"

/* An end is NULL where the stretch is open. One release has both ends alike and inside. */
typedef struct {
    char *low;
    char *high;
    bool has_low;
    bool has_high;
    char *series; /* "4.52" for 4.52.*, whose ends are then 4.52 and 4.53 */
} MbBanSpan;

static inline bool mb_ban_span_is_one(const MbBanSpan *span)
{
    return span->low && g_strcmp0(span->low, span->high) == 0;
}

/* Returns @version as @scheme needs it: semver has three numbers. */
char *mb_version_for_scheme(MbScheme scheme, const char *version);

/* Returns the first @count numbers of @version, padded with zeros, with the last raised by @step. */
char *mb_version_bump(const char *version, unsigned count, unsigned step);

/* How many numbers @version opens with. */
unsigned mb_version_count_numbers(const char *version);

bool mb_ban_span_covers(const MbBanSpan *span, MbScheme scheme, const char *version);

/* Which releases a range lets in, seen from one span. */
typedef struct {
    bool below;
    bool inside;
    bool above;
} MbReach;

/* Fails with MB_ERROR_CONFIG if @range cannot be read. */
bool mb_range_reach(MbDialect dialect, const char *range, const MbBanSpan *span, MbReach *reach, GError **error);

/* Returns the clauses of one alternative, each an operator and a version as they are written. */
GPtrArray *mb_range_clauses(const char *range);

/* Returns the first version past a caret or tilde clause (`^1.2.3`, `~1.2`), or NULL for another clause. */
char *mb_clause_ceiling(const char *clause);

/* Lends the version in a clause. */
const char *mb_clause_version(const char *clause);

/* maven_exclude.c: the intervals of @range that are left without @span. Empty if none is. */
char *mb_maven_exclude(const MbBanSpan *span, const char *range);
