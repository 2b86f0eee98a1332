/* Finds out whether a sync or a recheck has anything to do, before it costs a token and a fetch. */
#include <string.h>

#include "bot/server/gate.h"
#include "bot/server/triage.h"

/* Whatever calls for a sync may be the verdict or the merge that a sweep has been waiting for. */
static bool resume_sweep(const MbVisit *visit, GError **error)
{
    const MbOrder order = { visit->job->repository, 0, MB_JOB_SWEEP, "", NULL, visit->job->kind, true };
    return !visit->before->awaits_ci || !visit->server->settings->sweep ||
           mb_store_enqueue(visit->server->store, &order, 1, error);
}

/* What waits for a delivery that was lost is taken up on the timer. */
static bool resume_waiting(const MbVisit *visit, GError **error)
{
    if (!g_strv_contains((const char *const *)visit->job->causes, MB_JOB_RECONCILE))
        return true;
    const MbOrder order = { visit->job->repository, 0, MB_JOB_TRIAGE, "", NULL, MB_JOB_RECONCILE, true };
    bool is_due = false;
    return mb_gate_order_waiting(visit, MB_NO_OID, error) && mb_triage_is_due(visit, &is_due, error) &&
           (!is_due || mb_store_enqueue(visit->server->store, &order, 1, error));
}

static bool is_routine(const MbJob *job)
{
    return !job->hints[0] &&
           g_strv_equal((const char *const *)job->causes, (const char *const[]){ MB_JOB_RECONCILE, NULL });
}

/* Only a rate limit is an error: a sync meets any other fault again, and knows what it means. */
static bool find_unmoved(const MbVisit *visit, bool *is_unmoved, GError **error)
{
    const MbJob *job = visit->job;
    g_autofree char *owner = g_ascii_strdown(job->repository, (gssize)strcspn(job->repository, "/"));
    bool serves_all = g_strv_contains((const char *const *)visit->server->settings->owners, owner);
    g_autoptr(GError) fault = NULL;
    g_autofree char *digest = mb_account_glance(visit->server->account, job->repository,
                                                serves_all ? owner : job->repository, job->installation, &fault);
    if (g_error_matches(fault, MB_ERROR, MB_ERROR_RATE_LIMIT)) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    g_autofree char *rest = digest ? mb_standing_describe_rest(digest) : NULL;
    *is_unmoved = g_strcmp0(rest, visit->before->rests_at) == 0;
    return true;
}

bool mb_sync_is_due(const MbVisit *visit, bool *is_due, GError **error)
{
    bool may_rest = visit->before->rests_at && is_routine(visit->job) &&
                    mb_server_serves(visit->server->settings, visit->job->repository);
    bool is_unmoved = false;
    if (!resume_waiting(visit, error) || !resume_sweep(visit, error) ||
        (may_rest && !find_unmoved(visit, &is_unmoved, error)))
        return false;
    *is_due = !is_unmoved;
    MbStanding standing = *visit->before;
    standing.time = g_get_real_time() / G_USEC_PER_SEC;
    return !is_unmoved || mb_visit_save(visit, &standing, error);
}

bool mb_recheck_is_due(const MbVisit *visit, bool *is_due, GError **error)
{
    const GPtrArray *hops = visit->before->hops;
    *is_due = visit->job->last_error != NULL; /* the try that failed has left its hop as failed, not as waiting */
    for (guint i = 0; i < hops->len; i++)
        *is_due |= g_str_equal(((const MbStandingHop *)hops->pdata[i])->status, "waiting");
    return resume_sweep(visit, error);
}
