/* Brings a pull request's branch up to date with its base. */
#include "bot/jobs/gate/update.h"

#include "bot/git/history.h"
#include "bot/jobs/heads.h"
#include "bot/jobs/survey.h"
#include "rules/chain/names.h"

static bool is_long_lived(const MbProject *project, const char *branch)
{
    const MbConfig *config = project->config;
    return g_strcmp0(branch, project->default_branch) == 0 || g_strcmp0(branch, config->branches.last) == 0 ||
           mb_name_is_trunk(branch) || mb_names_find(config->branches.list, branch) ||
           mb_number_is_set(mb_survey_number(config, branch)) || mb_number_is_set(mb_name_number(branch));
}

static bool refuse(MbAnswer *answer, MbAnswerKind kind, const char *reason)
{
    *answer = (MbAnswer){ kind, .reason = g_strdup(reason) };
    return true;
}

bool mb_update_pull(MbProject *project, const MbPull *pull, MbAnswer *answer, GError **error)
{
    if (mb_pull_has_head(pull, MB_BOT_BRANCH_PREFIX))
        return refuse(answer, MB_ANSWER_IMPOSSIBLE, "mergebot rebuilds its own branches when they need it");
    if (!pull->is_from_fork && is_long_lived(project, pull->head))
        return refuse(answer, MB_ANSWER_IMPOSSIBLE,
                      "its head is a version branch or a trunk, which must not receive the base's commits");
    MbOid base;
    bool is_current = false;
    if (!mb_project_fetch_pull(project, pull, error) || !mb_repo_branch_tip(project->repo, pull->base, &base, error) ||
        (mb_oid_is_set(base) && !mb_history_contains(project->repo, pull->head_commit, base, &is_current, error)))
        return false;
    if (is_current)
        return refuse(answer, MB_ANSWER_NOT_YET, "it is up to date with its base");
    return mb_forge_update_pull(project->forge, pull, answer, error);
}
