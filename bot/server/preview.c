/* The server's side of a preview: whether one is due, and its record. */
#include "bot/jobs/preview.h"
#include "bot/jobs/survey.h"
#include "bot/server/server.h"

bool mb_visit_preview(const MbVisit *visit, GError **error)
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
    if (!chain || !mb_chain_invites(chain, project->config) || project->config->forward.preview == MB_PREVIEW_OFF)
        return true;

    g_autoptr(MbPull) pull =
        mb_forge_get_pull(project->forge, g_ascii_strtoll(visit->job->subject, NULL, 10), false, error);
    g_autofree char *verdict = NULL;
    if (!pull || !mb_preview(project, chain, pull, &verdict, error))
        return false;
    if (verdict)
        mb_visit_record(visit, "preview a pull request", "told", verdict, pull->url);
    return true;
}
