/* A failed run of a live branch. What is found goes to the audit log. */
#include <inttypes.h>

#include "bot/jobs/triage/private.h"

/* Stores in *is_deferred whether it has to be looked at again. */
static bool act(MbTriage *triage, MbRunsToCompare runs, const MbFinding *finding, bool *is_deferred, GError **error)
{
    const MbRun *run = runs.red;
    g_autoptr(MbPinRule) rule = mb_triage_make_rule(finding);
    MbFailureFacts facts = { finding->diagnosis, run->attempt, .is_trusted = true, .is_live = true };
    if (rule && runs.green &&
        !mb_triage_changes_requirement(triage, rule, runs.green->commit, run->commit, &facts.has_changed_requirement,
                                       error))
        return false;
    MbTriagePlan plan = mb_triage_plan(&facts, triage->project->config);
    if (plan.step == MB_STEP_NONE)
        return mb_triage_blame(triage, run, finding, error);

    g_autoptr(GString) action = g_string_new(plan.why);
    if ((plan.step == MB_STEP_RERUN && !mb_triage_rerun(triage, run, action, error)) ||
        (plan.step == MB_STEP_PIN && rule && !mb_triage_pin(triage, rule, run->branch, action, is_deferred, error)))
        return false;
    g_autofree char *summary = mb_triage_summarize(&finding->failure);
    g_autofree char *reason = g_strconcat(action->str, " ", summary, NULL);
    mb_triage_record(triage, run->branch, mb_verdict_get_name(finding->diagnosis->verdict), reason, run->url);
    /* A commit that asked for a bad release is a culprit like any other. */
    return !facts.has_changed_requirement || mb_triage_blame(triage, run, finding, error);
}

static bool has_recovered(const GPtrArray *history, const MbRun *red)
{
    for (guint i = 0; i < history->len; i++) {
        const MbRun *run = history->pdata[i];
        if (run->id > red->id && run->outcome == MB_CI_GREEN)
            return true;
    }
    return false;
}

bool mb_triage_branch_run(MbTriage *triage, const MbRun *run, GError **error)
{
    g_autofree char *name = g_strdup_printf(MB_NOTE_RUN "%" PRId64, run->id);
    g_autoptr(json_t) seen = mb_triage_read_note(triage, name, error);
    if (!seen)
        return false;
    if (json_integer_value(json_object_get(seen, "attempt")) >= run->attempt)
        return true;
    const GPtrArray *history = mb_triage_get_history(triage, run->workflow, run->branch, error);
    if (!history)
        return false;

    const MbRunsToCompare runs = { run, mb_triage_find_green(history, run), NULL, true };
    g_auto(MbFinding) finding = { 0 };
    bool is_deferred = false;
    if ((!has_recovered(history, run) && !mb_triage_find(triage, runs, &finding, error)) ||
        (finding.diagnosis && !act(triage, runs, &finding, &is_deferred, error)))
        return false;
    g_autoptr(json_t) note =
        json_pack("{s:I, s:I}", "attempt", (json_int_t)run->attempt, "time", (json_int_t)triage->now);
    return is_deferred || mb_triage_write_note(triage, name, note, error);
}
