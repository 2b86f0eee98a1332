/* What a project's CI says of one commit. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Each outweighs those before it. */
typedef enum {
    MB_CI_NONE, /* no check has judged it, which is never green */
    MB_CI_GREEN,
    MB_CI_PENDING,
    MB_CI_RED,
} MbCi;

/* Returns @verdict together with one more check's @outcome: a status's state or a check run's conclusion, in the
 * forge's word; NULL while it runs. */
MbCi mb_ci_weigh(MbCi verdict, const char *outcome);

/* Sums up @checks, a table from names to MbCi. Where @before, those of the commit that it builds on, is given, green
 * also needs one of the checks that passed there, and none of them skipped: a licence bot's word says nothing of the
 * tests. */
MbCi mb_ci_sum(GHashTable *checks, GHashTable *before);
