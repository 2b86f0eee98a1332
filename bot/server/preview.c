/* The server's side of a preview: whether one is due, and its record. */
#include "bot/jobs/forward/preview.h"
#include "bot/server/server.h"

bool mb_visit_preview(const MbVisit *visit, GError **error)
{
    MbProject *project = visit->project;
    g_autoptr(MbChain) chain = NULL;
    if (!mb_visit_survey(visit, &chain, NULL, error)) /* a broken configuration is a sync's to report */
        return false;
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
