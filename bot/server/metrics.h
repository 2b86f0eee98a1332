/* The process's counters, for Prometheus. Any thread may call. Labels are fixed words of ours, never users' text. */
#pragma once

#include "bot/store/store.h"

typedef enum {
    MB_COUNT_DELIVERIES, /* by outcome: accepted, duplicate, ignored, refused, unstored */
    MB_COUNT_JOBS,       /* by outcome: done, retry, paused, parked */
    MB_COUNT_FORWARDS,   /* by status */
} MbCounter;

void mb_metrics_count(MbCounter counter, const char *label);
void mb_metrics_time_job(double seconds);

/* Returns the counters, and the gauges of @store, in Prometheus' text format. */
char *mb_metrics_format(MbStore *store);
