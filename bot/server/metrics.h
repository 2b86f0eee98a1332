/* The process's counters, for Prometheus. Any thread may call. Labels are fixed words of ours, never users' text. */
#pragma once

#include <glib.h>

typedef enum {
    MB_COUNT_DELIVERIES, /* by outcome: accepted, duplicate, ignored, refused, unstored */
    MB_COUNT_JOBS,       /* by outcome: done, retry, paused, parked */
    MB_COUNT_FORWARDS,   /* by status */
} MbCounter;

void mb_metrics_count(MbCounter counter, const char *label);
void mb_metrics_time_job(double seconds);
