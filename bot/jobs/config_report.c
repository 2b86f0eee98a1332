/* Reports on a repository's configuration where its maintainers will see it. */
#include "bot/jobs/config_report.h"

#include "bot/git/history.h"
#include "bot/sys/log.h"
#include "rules/text.h"

enum {
    HISTORY_LIMIT = 1000
};

/* Stores the oldest of the latest commits that all have the configuration that @tip has. */
static bool find_last_change(MbRepo *repo, MbOid tip, MbOid *commit, GError **error)
{
    g_autoptr(GPtrArray) commits =
        mb_history_list(repo, (MbRange){ .tip = tip, .first_parent = true, .limit = HISTORY_LIMIT }, error);
    MbEntry present = { 0 };
    for (guint i = 0; commits && i < commits->len; i++) {
        const MbCommit *older = commits->pdata[i];
        const char *path = NULL;
        MbEntry entry;
        if (!mb_project_find_config(repo, older->tree, &path, &entry, error))
            return false;
        if (i > 0 && !mb_entry_equal(entry, present))
            break;
        present = entry;
        *commit = older->id;
    }
    return commits != NULL;
}

bool mb_config_report(MbProject *project, const char *fault, GError **error)
{
    MbOid commit = MB_NO_OID;
    if (project->default_branch && !mb_repo_branch_tip(project->repo, project->default_branch, &commit, error))
        return false;
    if (!mb_oid_is_set(commit))
        return true;
    if (!find_last_change(project->repo, commit, &commit, error))
        return false;

    g_autofree char *line = mb_text_line(fault ? fault : "The configuration is valid");
    g_autoptr(GError) refusal = NULL;
    if (mb_forge_set_status(project->forge, commit, "mergebot/config", fault ? MB_MARK_FAILURE : MB_MARK_SUCCESS, line,
                            &refusal))
        return true;
    if (refusal->code == MB_ERROR_FORGE) {
        mb_log(MB_LOG_WARNING, "cannot report on the configuration: %s", refusal->message);
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}
