/* What a project's CI says of one commit. */
#pragma once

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
