/* What the jobs that look at a repository have in common. */
#include "bot/jobs/survey.h"
#include "bot/server/server.h"
#include "bot/sys/log.h"

/* Rate limits pause by installation, and the job's may be unknown or stale. An order tells the store the true one. */
static bool note_installation(const MbVisit *visit, int64_t installation, GError **error)
{
    const MbJob *job = visit->job;
    const MbOrder order = { job->repository, installation, MB_JOB_RECHECK, "", NULL, MB_JOB_RECONCILE, true };
    return !installation || installation == job->installation ||
           mb_store_enqueue(visit->server->store, &order, 1, error);
}

/* It may now have an owner that is not served, and must never be served under two names at once. */
static bool follow_rename(const MbVisit *visit, const char *name, GError **error)
{
    MbServer *server = visit->server;
    const MbOrder order = { name, 0, MB_JOB_SYNC, "", NULL, "rename", false };
    mb_visit_record(visit, "follow a rename", "renamed", name, NULL);
    return mb_store_rename_repo(server->store, visit->job->repository, name, error) &&
           (!mb_server_serves(server->settings, name) || mb_store_enqueue(server->store, &order, 1, error));
}

bool mb_visit_make(MbVisit visit, MbVisitor *visitor, GError **error)
{
    MbServer *server = visit.server;
    const MbJob *job = visit.job;
    g_auto(MbPlace) place = { 0 };
    bool is_ours = mb_server_serves(server->settings, job->repository);
    if (is_ours && job->is_background)
        mb_account_await_turn(server->account, job->repository);
    if (is_ours && !mb_account_find_place(server->account, job->repository, job->installation, &place, &is_ours, error))
        return false;
    if (!is_ours) {
        mb_log(MB_LOG_INFO, "forgetting the repository: it is not listed any more, or the App is not installed there");
        return mb_store_forget_repos(server->store, job->repository, 0, error);
    }
    if (!note_installation(&visit, place.installation, error))
        return false;

    g_autoptr(GError) fault = NULL;
    g_autoptr(MbProject) project = visit.project = mb_project_fetch(&place, &fault);
    if (project) {
        mb_forge_keep_name(project->forge);
        if (job->is_background)
            mb_forge_recall_replies(project->forge);
        if (visitor(&visit, &fault))
            return true;
        if (mb_forge_get_new_name(project->forge))
            return follow_rename(&visit, mb_forge_get_new_name(project->forge), error);
    }
    if (g_error_matches(fault, MB_ERROR, MB_ERROR_FORGE))
        mb_account_drop_token(server->account, job->repository);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

bool mb_visit_save(const MbVisit *visit, const MbStanding *standing, GError **error)
{
    g_autofree char *json = mb_standing_format(standing);
    return mb_store_save_state(visit->server->store, visit->job, json, error);
}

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
