/* What a job did to one branch. */
#pragma once

#include "rules/error.h"
#include "rules/objects.h"

typedef enum {
    MB_STATUS_AGAIN, /* a branch moved under us: fetch and start over. Never leaves a job. */
    MB_STATUS_UP_TO_DATE,
    MB_STATUS_MERGED,
    MB_STATUS_RESOLVED,
    MB_STATUS_WAITING,
    MB_STATUS_PROPOSED,
    MB_STATUS_CONFLICT,
    MB_STATUS_FAILED,
} MbStatus;

typedef struct MbResult {
    char *source;
    char *target;
    MbStatus status;
    MbOid commit;
    int64_t pull_number; /* 0 for none */
    char *pull_url;
    char *reason;
    MbErrorCode fault;      /* if it failed */
    int64_t retry_time;     /* if that was a rate limit: when it ends, or 0 */
    GPtrArray *conflicts;   /* paths */
    char *commands;         /* for a person to paste, or NULL */
    struct MbResult *stale; /* the proposal to correct old versions that a forward brought, or NULL */
} MbResult;

MbResult *mb_result_new(const char *source, const char *target);
void mb_result_free(MbResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbResult, mb_result_free)

/* Returns true, for `return mb_result_set(…)`. */
bool mb_result_set(MbResult *result, MbStatus status, MbOid commit, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Makes it a failure, which says so if the work had landed before @error. */
void mb_result_set_failure(MbResult *result, const GError *error);

const char *mb_status_get_name(MbStatus status);

static inline bool mb_status_has_landed(MbStatus status)
{
    return status == MB_STATUS_MERGED || status == MB_STATUS_RESOLVED;
}
