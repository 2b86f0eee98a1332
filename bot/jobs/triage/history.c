/* Which runs speak for a branch. */
#include "bot/git/history.h"
#include "bot/jobs/triage/private.h"

bool mb_triage_is_live(const MbTriage *triage, const char *branch)
{
    for (guint i = 0; i < triage->live->len; i++)
        if (g_str_equal(((const MbRef *)triage->live->pdata[i])->name, branch))
            return true;
    return false;
}

bool mb_triage_is_branch_run(const MbTriage *triage, const MbRun *run, bool *is_of_branch, GError **error)
{
    MbRepo *repo = triage->project->repo;
    MbOid tip = MB_NO_OID;
    bool may_be = run->is_own && (run->trigger == MB_TRIGGER_PUSH || run->trigger == MB_TRIGGER_SCHEDULE) &&
                  mb_oid_is_set(run->commit) && mb_branch_name_is_valid(run->branch);
    if (may_be && !mb_repo_branch_tip(repo, run->branch, &tip, error))
        return false;
    *is_of_branch = false;
    return !mb_oid_is_set(tip) || mb_history_contains(repo, tip, run->commit, is_of_branch, error);
}

/* Asking by trigger keeps forks, whose branches are mostly called main too, from filling the page. */
static GPtrArray *read_history(const MbTriage *triage, const char *workflow, const char *branch, GError **error)
{
    MbForge *forge = triage->project->forge;
    g_autoptr(GPtrArray) runs = mb_forge_list_past_runs(forge, workflow, branch, MB_TRIGGER_PUSH, error);
    GPtrArray *scheduled = runs ? mb_forge_list_past_runs(forge, workflow, branch, MB_TRIGGER_SCHEDULE, error) : NULL;
    if (!scheduled)
        return NULL;
    g_ptr_array_extend_and_steal(runs, scheduled);
    g_ptr_array_sort(runs, mb_runs_newest_first);
    for (guint i = runs->len; i-- > 0;) {
        const MbRun *run = runs->pdata[i];
        bool counts = run->outcome == MB_CI_GREEN || run->outcome == MB_CI_RED;
        if (counts && !mb_triage_is_branch_run(triage, run, &counts, error))
            return NULL;
        if (!counts)
            g_ptr_array_remove_index(runs, i);
    }
    return g_steal_pointer(&runs);
}

const GPtrArray *mb_triage_get_history(MbTriage *triage, const char *workflow, const char *branch, GError **error)
{
    g_autofree char *key = g_strconcat(branch, " ", workflow, NULL);
    GPtrArray *runs = g_hash_table_lookup(triage->histories, key);
    if (!runs && (runs = read_history(triage, workflow, branch, error)))
        g_hash_table_insert(triage->histories, g_steal_pointer(&key), runs);
    return runs;
}

const MbRun *mb_triage_find_green(const GPtrArray *runs, const MbRun *red)
{
    for (guint i = 0; i < runs->len; i++) {
        const MbRun *run = runs->pdata[i];
        if (run->outcome == MB_CI_GREEN && run->is_own && run->id < red->id)
            return run;
    }
    return NULL;
}
