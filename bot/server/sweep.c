/* The server's side of a sweep: its registries, and its record. */
#include "bot/jobs/compat/sweep.h"
#include "bot/server/server.h"
#include "bot/sys/log.h"

/* Audits what the sweep did. Fails with the first fault that trying again may cure. */
static bool record(const MbVisit *visit, const MbSweepReport *report, GError **error)
{
    const MbResult *failed = NULL;
    for (guint i = 0; i < report->results->len; i++) {
        const MbResult *result = report->results->pdata[i];
        g_autofree char *what = g_strdup_printf("sweep %s: %s", result->target, result->source);
        if (result->status != MB_STATUS_UP_TO_DATE || result->pull_number)
            mb_visit_record(visit, what, mb_status_get_name(result->status), result->reason, result->pull_url);
        if (result->status == MB_STATUS_FAILED && result->fault != MB_ERROR_CONFIG && !failed)
            failed = result;
    }
    for (guint i = 0; i < report->skipped->len; i++)
        mb_log(MB_LOG_WARNING, "the sweep skipped: %s", (const char *)report->skipped->pdata[i]);
    if (failed && failed->fault == MB_ERROR_RATE_LIMIT)
        return mb_fail_rate_limit(error, failed->retry_time, "%s", failed->reason);
    return !failed || mb_fail(error, failed->fault, "%s: %s", failed->target, failed->reason);
}

static bool save(const MbVisit *visit, GError **error)
{
    MbStanding standing = *visit->before;
    standing.has_rules = visit->project->config->compat.rules->len > 0;
    return mb_sweep_awaits_ci(visit->project, &standing.awaits_ci, error) && mb_visit_save(visit, &standing, error);
}

bool mb_visit_sweep(const MbVisit *visit, GError **error)
{
    if (visit->before->paused) /* a sync has said why */
        return true;
    if (!mb_project_read_config(visit->project, error))
        return false;
    g_autoptr(MbRegistries) registries = mb_visit_open_registries(visit);
    g_auto(MbSweepReport) report = { 0 };
    bool swept = mb_sweep(visit->project, (MbSweepOptions){ .registries = registries }, &report, error);
    bool recorded = record(visit, &report, swept ? error : NULL);
    return swept && recorded && save(visit, error);
}
