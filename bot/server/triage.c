/* The server's side of CI triage: whether it is due, and its record. */
#include "bot/server/triage.h"

#include "bot/jobs/triage/triage.h"

bool mb_triage_is_due(const MbVisit *visit, bool *is_due, GError **error)
{
    const MbJob *job = visit->job;
    const char *prefix = *job->subject ? MB_TRIAGE_DUE : MB_TRIAGE_NOTES;
    g_autoptr(GPtrArray) notes = mb_store_list_notes(visit->server->store, job->repository, prefix, error);
    if (notes)
        *is_due = notes->len > 0 || g_strv_contains((const char *const *)job->hints, MB_HINT_FAILED);
    return notes != NULL;
}

static void record(const void *visit, const char *what, const char *outcome, const char *reason, const char *url)
{
    mb_visit_record(visit, what, outcome, reason, url);
}

bool mb_visit_triage(const MbVisit *visit, GError **error)
{
    MbProject *project = visit->project;
    g_autoptr(MbChain) chain = NULL;
    if (!mb_visit_survey(visit, &chain, NULL, error)) /* a broken configuration is a sync's to report */
        return false;
    if (!chain || !mb_chain_invites(chain, project->config) || project->config->triage.logs == MB_SWITCH_OFF)
        return true;

    g_autoptr(MbRegistries) registries = mb_visit_open_registries(visit);
    const MbTriageSetting setting = { project, registries, visit->server->store, visit->job, record, visit };
    return mb_triage(&setting, mb_oid_parse(visit->job->subject), error);
}
