/* Cron expressions, in UTC: five fields, a name such as @daily, or `@every 30s`. */
#pragma once

#include "rules/error.h"

typedef struct MbCron MbCron;

/* Fails with MB_ERROR_CONFIG, also for one that never fires. */
MbCron *mb_cron_parse(const char *text, GError **error);
void mb_cron_free(MbCron *cron);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCron, mb_cron_free)

/* Returns its first time after @time, in seconds since the epoch. */
int64_t mb_cron_next(const MbCron *cron, int64_t time);

/* Reads a span such as 90s, 15m, 4h or 2d. Fails with MB_ERROR_CONFIG. */
bool mb_duration_parse(const char *text, int64_t *seconds, GError **error);
