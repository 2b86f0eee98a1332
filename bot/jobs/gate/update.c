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

static bool holds_base(MbProject *project, const MbPull *pull, bool *holds, GError **error)
{
    MbOid base;
    return mb_project_fetch_pull(project, pull, error) && mb_repo_branch_tip(project->repo, pull->base, &base, error) &&
           (!mb_oid_is_set(base) || mb_history_contains(project->repo, pull->head_commit, base, holds, error));
}

/* A call whose answer was lost is sent again, and then finds that it has moved the head itself. */
static bool weigh_move(MbProject *project, int64_t number, MbAnswer *answer, GError **error)
{
    g_autoptr(MbPull) now = mb_forge_get_pull(project->forge, number, false, error);
    bool is_current = false;
    if (!now || !holds_base(project, now, &is_current, error))
        return false;
    if (is_current) {
        g_clear_pointer(&answer->reason, g_free);
        answer->kind = MB_ANSWER_DONE;
    }
    return true;
}

bool mb_update_pull(MbProject *project, const MbPull *pull, MbAnswer *answer, GError **error)
{
    if (mb_pull_has_head(pull, MB_BOT_BRANCH_PREFIX))
        return refuse(answer, MB_ANSWER_IMPOSSIBLE, "mergebot rebuilds its own branches when they need it");
    if (!pull->is_from_fork && is_long_lived(project, pull->head))
        return refuse(answer, MB_ANSWER_IMPOSSIBLE,
                      "its head is a version branch or a trunk, which must not receive the base's commits");
    bool is_current = false;
    if (!holds_base(project, pull, &is_current, error))
        return false;
    if (is_current)
        return refuse(answer, MB_ANSWER_NOT_YET, "it is up to date with its base");
    return mb_forge_update_pull(project->forge, pull, answer, error) &&
           (answer->kind != MB_ANSWER_MOVED || weigh_move(project, pull->number, answer, error));
}
