/* A branch that has gone red at one change: the re-run that confirms it, and the revert. */
#include <inttypes.h>

#include "bot/git/history.h"
#include "bot/jobs/change/trace.h"
#include "bot/jobs/revert.h"
#include "bot/jobs/triage/private.h"
#include "rules/chain/chain.h"
#include "rules/revert/message.h"

/* The newest verdict on the parent counts: a nightly run that has failed there clears the commit. */
static bool was_green(const GPtrArray *history, MbOid commit)
{
    for (guint i = 0; i < history->len; i++) {
        const MbRun *run = history->pdata[i];
        if (mb_oid_equal(run->commit, commit))
            return run->outcome == MB_CI_GREEN;
    }
    return false;
}

/* A revert reaches a cherry-picked copy too, on a branch where nothing need have failed. */
static bool find_in_older(const MbTriage *triage, const char *commit, const char *branch, bool *is_held, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbPastChange) change = mb_change_find(triage->project, commit, &fault);
    if (!change && fault->code != MB_ERROR_CONFIG) { /* the revert itself reports a refusal */
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    for (guint i = 0; change && i < triage->live->len && !*is_held; i++) {
        const MbRef *older = triage->live->pdata[i];
        if (g_str_equal(older->name, branch))
            break;
        g_autoptr(MbTrace) trace = mb_change_trace(triage->project->repo, change, older->commit, error);
        if (!trace)
            return false;
        *is_held = trace->presence == MB_PRESENCE_HELD;
    }
    return true;
}

static bool observe_commit(MbTriage *triage, const MbRun *run, MbCulpritFacts *facts, GError **error)
{
    MbRepo *repo = triage->project->repo;
    const GPtrArray *history = mb_triage_get_history(triage, run->workflow, run->branch, error);
    g_autoptr(MbCommit) commit = history ? mb_commit_read(repo, run->commit, error) : NULL;
    if (!commit)
        return false;
    facts->parent_was_green =
        run->trigger == MB_TRIGGER_PUSH && commit->parent_count > 0 && was_green(history, commit->parents[0]);
    facts->is_revert = mb_revert_is_revert(commit->message);
    return !facts->parent_was_green || !facts->was_red_before ||
           find_in_older(triage, run->commit.hex, run->branch, &facts->is_in_older, error);
}

static bool count_landed(const MbTriage *triage, MbOid except, unsigned *count, GError **error)
{
    g_autoptr(GPtrArray) names = mb_triage_list_notes(triage, MB_NOTE_REVERT, error);
    for (guint i = 0; names && i < names->len; i++) {
        g_autoptr(json_t) note = mb_triage_read_note(triage, names->pdata[i], error);
        if (!note)
            return false;
        *count += !g_str_has_suffix(names->pdata[i], except.hex) &&
                  triage->now - json_integer_value(json_object_get(note, "time")) < MB_DAY;
    }
    return names != NULL;
}

typedef struct {
    const char *commit;
    const char *branch;
    const char *reason;
    bool may_land;
    const char *why; /* it may not, or NULL */
    bool is_resumed;
} Revert;

/* A refusal, such as that of a whole forward merge, is a finding and no fault, and costs no quota.
 * Stores whether it may land and waits for that. A newer branch that waits for a forward merge is a sync's affair. */
static bool revert(const MbTriage *triage, Revert job, bool *is_waiting, GError **error)
{
    g_autoptr(GError) fault = NULL;
    const MbRevertOptions options = { .change = job.commit, .reason = job.reason, .may_land = job.may_land };
    g_autoptr(GPtrArray) results = mb_revert(triage->project, options, &fault);
    if (!results && fault->code != MB_ERROR_CONFIG) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    if (!results) {
        g_autofree char *reason = g_strconcat(job.reason, "; it is not reverted: ", fault->message, NULL);
        mb_triage_record(triage, job.branch, "culprit", reason, NULL);
        g_autofree char *quota = g_strconcat(MB_NOTE_REVERT, job.commit, NULL);
        return job.is_resumed || mb_triage_write_note(triage, quota, NULL, error);
    }
    for (guint i = 0; i < results->len; i++) {
        const MbResult *result = results->pdata[i];
        g_autofree char *reason =
            g_strdup_printf("revert %s: %s. %s", job.commit, result->reason, job.why ? job.why : job.reason);
        if (result->status != MB_STATUS_UP_TO_DATE && !(job.is_resumed && result->status == MB_STATUS_WAITING))
            mb_triage_record(triage, result->target, mb_status_get_name(result->status), reason, result->pull_url);
        if (!mb_triage_check_result(result, error))
            return false;
        if (g_str_equal(result->target, job.branch))
            *is_waiting = job.may_land && result->status == MB_STATUS_WAITING;
    }
    return true;
}

static bool start_revert(const MbTriage *triage, const MbRun *run, const char *summary, MbTriagePlan plan,
                         GError **error)
{
    g_autofree char *reason =
        g_strdup_printf("CI on %s went red at this change and stayed red on a re-run. %s", run->branch, summary);
    g_autofree char *quota = g_strconcat(MB_NOTE_REVERT, run->commit.hex, NULL);
    g_autofree char *landing = g_strconcat(MB_NOTE_LANDING, run->commit.hex, NULL);
    g_autoptr(json_t) note =
        json_pack("{s:I, s:I, s:s, s:s, s:s}", "time", (json_int_t)triage->now, "arrived", (json_int_t)run->created,
                  "branch", run->branch, "workflow", run->workflow, "reason", reason);
    const Revert job = { run->commit.hex, run->branch, reason, plan.step == MB_STEP_REVERT, plan.why, false };
    bool is_waiting = false;
    return (!job.may_land || mb_triage_write_note(triage, quota, note, error)) &&
           revert(triage, job, &is_waiting, error) &&
           (!is_waiting || mb_triage_write_note(triage, landing, note, error));
}

bool mb_triage_blame(MbTriage *triage, const MbRun *run, const MbFinding *finding, GError **error)
{
    g_autofree char *name = g_strdup_printf(MB_NOTE_SUSPECT "%" PRId64, run->id);
    g_autoptr(json_t) suspect = mb_triage_read_note(triage, name, error);
    int64_t first_red = json_integer_value(json_object_get(suspect, "attempt"));
    const char *signature = finding->diagnosis->signature;
    MbCulpritFacts facts = {
        .is_read_whole = finding->is_read_whole,
        .was_red_before = first_red > 0 && first_red < run->attempt,
        .attempt = run->attempt,
        .has_rival = !finding->has_green_log || finding->diagnosis->moves->len > 0 ||
                     g_strcmp0(mb_json_get_text(suspect, "signature"), signature) != 0,
        .is_frozen = g_hash_table_contains(triage->frozen, run->branch),
        .age = triage->now - run->created,
    };
    if (!suspect || !observe_commit(triage, run, &facts, error) ||
        !count_landed(triage, run->commit, &facts.landed_today, error))
        return false;
    MbTriagePlan plan = mb_triage_plan_culprit(&facts, triage->project->config);
    g_autofree char *summary = mb_triage_summarize(&finding->failure);
    if (plan.step == MB_STEP_NONE)
        return true;
    if (plan.step == MB_STEP_PROPOSE_REVERT || plan.step == MB_STEP_REVERT)
        return start_revert(triage, run, summary, plan, error);

    g_autoptr(GString) action = g_string_new(plan.why);
    g_autoptr(json_t) note = json_pack("{s:I, s:I, s:s*}", "attempt", (json_int_t)run->attempt, "time",
                                       (json_int_t)triage->now, "signature", signature);
    if (plan.step == MB_STEP_CONFIRM && (!mb_triage_write_note(triage, name, note, error) ||
                                         (!plan.why && !mb_triage_rerun(triage, run, action, error))))
        return false;
    g_autofree char *reason = g_strdup_printf("It went red at %s. %s %s", run->commit.hex, action->str, summary);
    mb_triage_record(triage, run->branch, "suspect", reason, run->url);
    return true;
}

/* While the checks ran, the settings may have changed, or someone may have mended the branch or copied the change. */
static bool resume_revert(MbTriage *triage, const char *name, GError **error)
{
    const MbConfig *config = triage->project->config;
    g_autoptr(json_t) note = mb_triage_read_note(triage, name, error);
    const char *branch = mb_json_get_text(note, "branch");
    const GPtrArray *history =
        note ? mb_triage_get_history(triage, mb_json_get_text(note, "workflow"), branch, error) : NULL;
    const char *commit = name + strlen(MB_NOTE_LANDING);
    bool is_in_older = false;
    if (!history || !find_in_older(triage, commit, branch, &is_in_older, error))
        return false;
    bool may_land = config->revert.culprit == MB_CULPRIT_REVERT && !is_in_older &&
                    !g_hash_table_contains(triage->frozen, branch) &&
                    triage->now - json_integer_value(json_object_get(note, "arrived")) <= config->revert.within &&
                    history->len > 0 && ((const MbRun *)history->pdata[0])->outcome == MB_CI_RED;
    const Revert job = { commit, branch, mb_json_get_text(note, "reason"), may_land, NULL, true };
    bool is_waiting = false;
    return revert(triage, job, &is_waiting, error) && (is_waiting || mb_triage_write_note(triage, name, NULL, error));
}

bool mb_triage_resume_reverts(MbTriage *triage, GError **error)
{
    g_autoptr(GPtrArray) names = mb_triage_list_notes(triage, MB_NOTE_LANDING, error);
    for (guint i = 0; names && i < names->len; i++)
        if (!resume_revert(triage, names->pdata[i], error))
            return false;
    return names != NULL;
}
