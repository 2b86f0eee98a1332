/* The server's side of CI triage: whether it is due, and its record. */
#include "bot/server/triage.h"

#include "bot/jobs/survey.h"
#include "bot/jobs/triage/triage.h"

bool mb_triage_is_due(MbServer *server, const MbJob *job, bool *is_due, GError **error)
{
    const char *prefix = *job->subject ? MB_TRIAGE_DUE : MB_TRIAGE_NOTES;
    g_autoptr(GPtrArray) notes = mb_store_list_notes(server->store, job->repository, prefix, error);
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
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbChain) chain = mb_project_read_config(project, &fault)
                                   ? mb_survey_chain(project->repo, project->config, project->default_branch, &fault)
                                   : NULL;
    if (!chain && fault->code != MB_ERROR_CONFIG) { /* a broken configuration is a sync's to report */
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    if (!chain || !mb_chain_invites(chain, project->config) || project->config->triage.logs == MB_SWITCH_OFF)
        return true;

    const MbServerSettings *settings = visit->server->settings;
    const MbRegistrySettings urls = { settings->pypi_url, settings->npm_url, settings->conda_url, settings->maven_url };
    g_autoptr(MbRegistries) registries = mb_registries_new(&urls);
    const MbTriageSetting setting = { project, registries, visit->server->store, visit->job, record, visit };
    return mb_triage(&setting, mb_oid_parse(visit->job->subject), error);
}
