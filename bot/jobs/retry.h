/* Starts a job's work on a branch over when a branch has moved under it, and ends that work. */
#pragma once

#include "bot/jobs/project.h"
#include "bot/jobs/result.h"

typedef struct {
    MbProject *project;
    int tries;     /* that have ended */
    GError *error; /* for the running try to set */
} MbRetry;

/* Call it after each try. Returns true, having fetched, if @result is MB_STATUS_AGAIN and tries are left. Otherwise
 * @result is final: the error, if there is one, has become its failure. */
bool mb_retry_again(MbRetry *retry, MbResult *result);
