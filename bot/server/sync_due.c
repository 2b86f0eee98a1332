/* Finds out whether a sync or a recheck has anything to do, before it costs a token and a fetch. */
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

bool mb_sync_is_due(const MbVisit *visit, bool *is_due, GError **error)
{
    *is_due = true;
    return resume_waiting(visit, error) && resume_sweep(visit, error);
}

bool mb_recheck_is_due(const MbVisit *visit, bool *is_due, GError **error)
{
    const GPtrArray *hops = visit->before->hops;
    *is_due = false;
    for (guint i = 0; i < hops->len; i++)
        *is_due |= g_str_equal(((const MbStandingHop *)hops->pdata[i])->status, "waiting");
    return resume_sweep(visit, error);
}
