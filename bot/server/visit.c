/* What the jobs that look at a repository have in common. */
#include "bot/jobs/survey.h"
#include "bot/server/server.h"
#include "bot/sys/log.h"

bool mb_visit_survey(const MbVisit *visit, MbChain **chain, char **broken, GError **error)
{
    MbProject *project = visit->project;
    g_autoptr(GError) fault = NULL;
    *chain = mb_project_read_config(project, &fault)
                 ? mb_survey_chain(project->repo, project->config, project->default_branch, &fault)
                 : NULL;
    if (fault && fault->code != MB_ERROR_CONFIG) {
        mb_remote_note_failure(project->remote, fault);
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    if (fault && broken)
        *broken = g_strdup(fault->message);
    return true;
}

MbRegistries *mb_visit_open_registries(const MbVisit *visit)
{
    const MbServerSettings *settings = visit->server->settings;
    return mb_registries_new(
        &(MbRegistrySettings){ settings->pypi_url, settings->npm_url, settings->conda_url, settings->maven_url });
}

void mb_visit_record(const MbVisit *visit, const char *what, const char *outcome, const char *reason, const char *url)
{
    mb_log_set_field("outcome", outcome);
    mb_log_set_field("pull_request", url);
    mb_log(MB_LOG_INFO, "%s: %s, %s", what, outcome, reason);
    mb_log_set_field("outcome", NULL);
    mb_log_set_field("pull_request", NULL);

    g_autoptr(GError) error = NULL;
    if (!mb_store_audit(visit->server->store, visit->job, what, outcome, reason, url, &error))
        mb_log(MB_LOG_ERROR, "cannot write the audit log: %s", error->message);
}
