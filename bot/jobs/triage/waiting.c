/* Pull requests that wait for their base to be mended. */
#include "bot/jobs/gate/update.h"
#include "bot/jobs/triage/private.h"
#include "rules/text.h"

void mb_triage_add_wait(json_t *waits, const MbRun *run, const MbPinRule *rule)
{
    const char *key = rule && rule->kind == MB_PIN_CUDA_DRIVER ? "driver" : "block";
    json_array_append_new(waits, json_pack("{s:s, s:s*}", "workflow", run->workflow, key, rule ? rule->value : NULL));
}

static MbPinRule *read_rule(const json_t *wait)
{
    const char *driver = mb_json_get_text(wait, "driver");
    const char *value = driver ? driver : mb_json_get_text(wait, "block");
    return value ? mb_pin_rule_new(driver ? MB_PIN_CUDA_DRIVER : MB_PIN_BLOCK, value, NULL) : NULL;
}

/* A base that is green only because it has not run since the release does not count. Where the workflow never runs on
 * the base, the pin is all that there is to wait for. */
static bool check_wait(MbTriage *triage, const char *base, const json_t *wait, bool *is_over, GError **error)
{
    const GPtrArray *history = mb_triage_get_history(triage, mb_json_get_text(wait, "workflow"), base, error);
    MbTip tested = { .name = base };
    if (!history || !mb_repo_branch_tip(triage->project->repo, base, &tested.tip, error))
        return false;
    const MbRun *latest = history->len > 0 ? history->pdata[0] : NULL;
    g_autoptr(MbPinRule) rule = read_rule(wait);
    *is_over = latest ? latest->outcome == MB_CI_GREEN : rule && mb_oid_is_set(tested.tip);
    if (latest)
        tested.tip = latest->commit;
    return !*is_over || !rule || mb_triage_has_pin(triage, rule, tested, is_over, error);
}

/* The base was mended without a commit, as when a service comes back. */
static bool rerun_failed(const MbTriage *triage, const GPtrArray *runs, GString *words, GError **error)
{
    for (guint i = 0; i < runs->len; i++) {
        const MbRun *run = runs->pdata[i];
        if (run->outcome != MB_CI_RED || run->attempt > triage->project->config->triage.reruns)
            continue;
        g_autofree char *name = mb_text_code(run->name);
        g_string_append_printf(words, "\n\n%s: ", name);
        if (!mb_triage_rerun(triage, run, words, error))
            return false;
    }
    return true;
}

bool mb_triage_end_waits(MbTriage *triage, const MbPull *pull, const GPtrArray *runs, const json_t *waits,
                         bool is_updated, char **words, GError **error)
{
    bool is_over = true;
    for (size_t i = 0; is_over && i < json_array_size(waits); i++)
        if (!check_wait(triage, pull->base, json_array_get(waits, i), &is_over, error))
            return false;
    *words = NULL;
    if (!is_over)
        return true;

    g_autofree char *base = mb_text_code(pull->base);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "What this pull request failed on is mended on %s", base);
    /* A stranger's log does not get the bot to make a commit. */
    if (pull->is_from_fork) {
        *words =
            g_strconcat(text->str, ". Comment `/update` to merge that in, or `/retest` if it is in already.", NULL);
        return true;
    }
    g_auto(MbAnswer) answer = { .kind = MB_ANSWER_DONE };
    if (!is_updated && !mb_update_pull(triage->project, pull, &answer, error))
        return false;
    g_autofree char *why = answer.reason ? mb_text_prose(answer.reason) : NULL;
    if (answer.kind == MB_ANSWER_DONE)
        g_string_append(text, ", which has been merged into it.");
    else
        g_string_append_printf(text, ". It was not updated: %s.", why);
    if (answer.kind == MB_ANSWER_NOT_YET && !rerun_failed(triage, runs, text, error))
        return false;
    *words = g_strdup(text->str);
    return true;
}
