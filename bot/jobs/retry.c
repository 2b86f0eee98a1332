/* Starts a job's work on a branch over when a branch has moved under it, and ends that work. */
#include "bot/jobs/retry.h"

#include "bot/sys/log.h"

enum {
    TRY_LIMIT = 8
};

bool mb_retry_again(MbRetry *retry, MbResult *result)
{
    g_autoptr(GError) error = g_steal_pointer(&retry->error);
    retry->tries++;
    if (!error && result->status == MB_STATUS_AGAIN) {
        mb_log(MB_LOG_DEBUG, "%s: looking again", result->reason);
        if (retry->tries == TRY_LIMIT)
            mb_fail(&error, MB_ERROR_GIT, "%s; gave up after %d tries, so run again", result->reason, retry->tries);
        else if (mb_remote_fetch(retry->project->remote, &error))
            return true;
    }
    if (error) {
        mb_result_set_failure(result, error);
        mb_remote_note_failure(retry->project->remote, error);
    }
    return false;
}
