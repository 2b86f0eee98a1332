/* Runs a pull request's failed jobs again, because someone asked. */
#include "bot/jobs/triage/retest.h"

#include "bot/forge/runs.h"
#include "rules/text.h"

/* Anyone can open a pull request from a fork at the commit of a version branch, whose runs may publish something. */
static bool is_of_any(const MbRun *run, const GPtrArray *pulls)
{
    for (guint i = 0; i < pulls->len; i++)
        if (mb_run_is_of_pull(run, pulls->pdata[i]))
            return true;
    return false;
}

static bool retest_run(MbForge *forge, const MbRun *run, GString *words, GError **error)
{
    g_autofree char *name = mb_text_code(run->name);
    g_autofree char *refusal = NULL;
    bool is_running = run->outcome == MB_CI_PENDING;
    if (is_running && run->attempt == 1) {
        g_string_append_printf(words, "%s is still running. ", name);
        return true;
    }
    /* A later attempt may be the work of a job that was cut short before it replied. */
    if (!is_running && !mb_forge_rerun(forge, run, &refusal, error))
        return false;
    g_autofree char *why = refusal ? mb_text_prose(refusal) : NULL;
    if (why)
        g_string_append_printf(words, "%s cannot be run again: %s. ", name, why);
    else
        g_string_append_printf(words, "The failed jobs of %s are running again. ", name);
    return true;
}

bool mb_retest(MbProject *project, MbOid commit, char **words, GError **error)
{
    if (!mb_forge_can_rerun(project->forge)) {
        *words = g_strdup(MB_NO_RERUNS ".");
        return true;
    }
    g_autoptr(GPtrArray) runs = mb_forge_list_runs(project->forge, commit, error);
    g_autoptr(GPtrArray) pulls = runs ? mb_forge_list_open_pulls(project->forge, error) : NULL;
    if (!pulls)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < runs->len; i++) {
        const MbRun *run = runs->pdata[i];
        if (run->outcome >= MB_CI_PENDING && is_of_any(run, pulls) && !retest_run(project->forge, run, text, error))
            return false;
    }
    if (runs->len == 0)
        g_string_append(text, "mergebot sees no workflow run of this commit. If there is one, its token lacks the "
                              "Actions permission.");
    *words = g_strdup(text->len > 0 ? g_strchomp(text->str) : "No workflow run has failed on this commit.");
    return true;
}
