/* What a job did to one branch. */
#include "bot/jobs/result.h"

MbResult *mb_result_new(const char *source, const char *target)
{
    MbResult *result = g_new0(MbResult, 1);
    result->source = g_strdup(source);
    result->target = g_strdup(target);
    result->conflicts = g_ptr_array_new_with_free_func(g_free);
    return result;
}

void mb_result_free(MbResult *result)
{
    if (!result)
        return;
    g_free(result->source);
    g_free(result->target);
    g_free(result->pull_url);
    g_free(result->reason);
    g_ptr_array_unref(result->conflicts);
    g_free(result->commands);
    mb_result_free(result->stale);
    g_free(result);
}

bool mb_result_set(MbResult *result, MbStatus status, MbOid commit, const char *format, ...)
{
    g_free(result->reason);
    va_list args;
    va_start(args, format);
    result->reason = g_strdup_vprintf(format, args);
    va_end(args);
    result->status = status;
    result->commit = commit;
    return true;
}

void mb_result_set_failure(MbResult *result, const GError *error)
{
    mb_result_set(result, MB_STATUS_FAILED, MB_NO_OID, "%s%s",
                  mb_status_has_landed(result->status) ? "the merge has landed; run again to finish, since " : "",
                  error->message);
    result->fault = (MbErrorCode)error->code;
    result->retry_time = mb_error_retry_time(error);
}

const char *mb_status_get_name(MbStatus status)
{
    static const char *const names[] = {
        [MB_STATUS_AGAIN] = "failed",    [MB_STATUS_UP_TO_DATE] = "up-to-date", [MB_STATUS_MERGED] = "merged",
        [MB_STATUS_WAITING] = "waiting", [MB_STATUS_PROPOSED] = "proposed",     [MB_STATUS_CONFLICT] = "conflict",
        [MB_STATUS_FAILED] = "failed",   [MB_STATUS_RESOLVED] = "resolved",
    };
    return names[status];
}
