/* Queues periodic jobs. However many of its times a schedule has missed, it fires once. */
#pragma once

#include "bot/server/workers.h"
#include "rules/cron.h"

typedef struct MbScheduler MbScheduler;

typedef struct {
    const char *kind;   /* of the job, which belongs to no repository; also the schedule's name in the store */
    const MbCron *cron; /* NULL if it is turned off */
} MbSchedule;

/* Borrows its arguments. Queues @first, unless it is NULL, as soon as the store takes it. */
MbScheduler *mb_scheduler_start(MbStore *store, MbWorkers *workers, const MbOrder *first, const MbSchedule *schedules,
                                size_t count);
void mb_scheduler_stop(MbScheduler *scheduler);
