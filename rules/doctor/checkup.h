/* What `doctor` has found out about a set-up. */
#pragma once

#include "rules/error.h"

typedef enum {
    MB_HEALTH_OK,
    MB_HEALTH_UNKNOWN, /* it could not be checked */
    MB_HEALTH_WARNING, /* a feature is lost, or a person will be needed */
    MB_HEALTH_FAULT,   /* the bot cannot do its main work, or a secret lies open */
} MbHealth;

typedef struct {
    MbHealth health;
    const char *topic; /* static */
    char *text;
    char *mend; /* NULL where nothing is wrong, or the text says what to do */
} MbCheckResult;

/* Returns an empty array that owns its MbCheckResults. */
GPtrArray *mb_checkup_new(void);

void mb_checkup_add(GPtrArray *findings, MbHealth health, const char *topic, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Says how to mend the finding that was added last. */
void mb_checkup_advise(GPtrArray *findings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds an error, whose message holds its own advice, as a fault. */
void mb_checkup_add_error(GPtrArray *findings, const char *topic, const GError *error);
