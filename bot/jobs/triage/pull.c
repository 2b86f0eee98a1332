/* The failed runs of a pull request, and the one comment that tells of them. */
#include <inttypes.h>

#include "bot/forge/rest.h"
#include "bot/git/history.h"
#include "bot/jobs/comment.h"
#include "bot/jobs/heads.h"
#include "bot/jobs/triage/private.h"

enum {
    MOST_FINDINGS = 8 /* in one comment */
};

typedef struct {
    MbTriage *triage;
    const MbPull *pull;
    char *subject;   /* for the audit log */
    char *seen_name; /* of its MB_NOTE_PULL */
    GPtrArray *runs; /* borrows its own MbRuns */
    MbOid fork;      /* where it leaves its base; none unless its head is a branch of this repository */
    GString *comment;
    unsigned findings;
    json_t *waits;
    bool is_deferred; /* it has to be looked at again, even if no run changes */
} Look;

static void clear_look(Look *look)
{
    g_free(look->subject);
    g_free(look->seen_name);
    g_ptr_array_unref(look->runs);
    g_string_free(look->comment, true);
    json_decref(look->waits);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Look, clear_look)

/* Gitea lets a reader open a pull request that has no branch and no fork, so the branch has to be there too. */
static bool find_fork_point(Look *look, GError **error)
{
    MbRepo *repo = look->triage->project->repo;
    const MbPull *pull = look->pull;
    MbOid head = MB_NO_OID;
    MbOid base = MB_NO_OID;
    if (pull->is_from_fork || !mb_branch_name_is_valid(pull->head))
        return true;
    if (!mb_repo_branch_tip(repo, pull->head, &head, error) || !mb_repo_branch_tip(repo, pull->base, &base, error))
        return false;
    if (!mb_oid_equal(head, pull->head_commit) || !mb_oid_is_set(base))
        return true;
    g_autoptr(GArray) bases = mb_history_merge_bases(repo, base, head, error);
    if (bases && bases->len > 0)
        look->fork = g_array_index(bases, MbOid, 0);
    return bases != NULL;
}

static const MbRun *latest_if_red(const GPtrArray *history)
{
    const MbRun *latest = history->len > 0 ? history->pdata[0] : NULL;
    return latest && latest->outcome == MB_CI_RED ? latest : NULL;
}

/* Returns a digest of all that its findings rest on; "" if no run has failed. */
static char *digest_runs(const Look *look, GError **error)
{
    g_autoptr(GString) state = g_string_new(NULL);
    for (guint i = 0; i < look->runs->len; i++) {
        const MbRun *run = look->runs->pdata[i];
        if (run->outcome != MB_CI_RED)
            continue;
        const GPtrArray *history = mb_triage_get_history(look->triage, run->workflow, look->pull->base, error);
        if (!history)
            return NULL;
        const MbRun *base = latest_if_red(history);
        g_string_append_printf(state, "%" PRId64 ".%u %s %" PRId64 "\n", run->id, run->attempt, look->pull->base,
                               base ? base->id : 0);
    }
    return state->len > 0 ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, state->str, -1) : g_strdup("");
}

/* Waiting helps only a pull request that lacks the pin. */
static bool pin(Look *look, const MbRun *run, const MbPinRule *rule, GString *action, GError **error)
{
    bool has_pin = false;
    if (!mb_triage_pin(look->triage, rule, look->pull->base, action, &look->is_deferred, error) ||
        !mb_triage_has_pin(look->triage, rule, (MbTip){ look->pull->base, look->fork }, &has_pin, error))
        return false;
    if (!has_pin) {
        mb_triage_add_wait(look->waits, run, rule);
        g_string_append(action, " This pull request will be updated once the base has the pin and is green.");
    }
    return true;
}

/* A run that has started again no longer shows its failure, so after a kill the comment comes from this draft. */
static bool rerun(const Look *look, const MbRun *run, const MbFinding *finding, GString *action, GError **error)
{
    g_autofree char *words = mb_triage_describe_rerun(look->triage, run);
    g_autofree char *section = mb_triage_tell(&finding->failure, words);
    g_autoptr(json_t) note = json_pack("{s:s, s:o}", "digest", "", "draft", mb_rest_text(section));
    return mb_triage_write_note(look->triage, look->seen_name, note, error) &&
           mb_triage_rerun(look->triage, run, action, error);
}

static bool act(Look *look, MbRunsToCompare runs, const MbFinding *finding, GError **error)
{
    MbTriage *triage = look->triage;
    const MbPull *pull = look->pull;
    g_autoptr(MbPinRule) rule = runs.is_trusted ? mb_triage_make_rule(finding) : NULL;
    MbFailureFacts facts = { finding->diagnosis, runs.red->attempt, runs.is_trusted,
                             .is_bots = mb_pull_has_head(pull, MB_BOT_BRANCH_PREFIX),
                             .is_live = mb_triage_is_live(triage, pull->base) };
    if (rule && !mb_triage_changes_requirement(triage, rule, look->fork, pull->head_commit,
                                               &facts.has_changed_requirement, error))
        return false;
    MbTriagePlan plan = mb_triage_plan(&facts, triage->project->config);
    if (plan.step == MB_STEP_NONE)
        return true;

    g_autoptr(GString) action = g_string_new(plan.why);
    if ((plan.step == MB_STEP_RERUN && !rerun(look, runs.red, finding, action, error)) ||
        (plan.step == MB_STEP_PIN && rule && !pin(look, runs.red, rule, action, error)))
        return false;
    if (plan.step == MB_STEP_AWAIT_BASE) {
        mb_triage_add_wait(look->waits, runs.red, NULL);
        g_string_append(action, pull->is_from_fork ? "Once the base is green again, comment `/update` to merge it in."
                                                   : "This pull request will be updated once the base is green again.");
    }
    g_autofree char *section = mb_triage_tell(&finding->failure, action->str);
    if (look->findings++ < MOST_FINDINGS)
        g_string_append_printf(look->comment, "%s%s", look->comment->len > 0 ? "\n" : "", section);
    g_autofree char *summary = mb_triage_summarize(&finding->failure);
    g_autofree char *reason = g_strconcat(action->str, " ", summary, NULL);
    mb_triage_record(triage, look->subject, mb_verdict_get_name(finding->diagnosis->verdict), reason, pull->url);
    return true;
}

/* A workflow that never runs on the base has the pull request's own earlier runs to compare with. */
static bool look_into(Look *look, const MbRun *run, GError **error)
{
    const MbPull *pull = look->pull;
    const GPtrArray *history = mb_triage_get_history(look->triage, run->workflow, pull->base, error);
    if (!history)
        return false;
    MbRunsToCompare runs = { run, mb_triage_find_green(history, run), latest_if_red(history),
                             mb_oid_is_set(look->fork) && run->trigger != MB_TRIGGER_PULL_TARGET };
    g_autoptr(GPtrArray) earlier = NULL;
    if (!runs.green && runs.is_trusted) {
        earlier = mb_forge_list_past_runs(look->triage->project->forge, run->workflow, pull->head, run->trigger, error);
        if (!earlier)
            return false;
        runs.green = mb_triage_find_green(earlier, run);
    }
    g_auto(MbFinding) finding = { 0 };
    return mb_triage_find(look->triage, runs, &finding, error) &&
           (!finding.diagnosis || act(look, runs, &finding, error));
}

static MbCi sum_up(const GPtrArray *runs)
{
    MbCi verdict = MB_CI_NONE;
    for (guint i = 0; i < runs->len; i++) {
        MbCi outcome = ((const MbRun *)runs->pdata[i])->outcome;
        if (outcome == MB_CI_PENDING)
            return outcome;
        verdict = MAX(verdict, outcome);
    }
    return verdict;
}

/* @draft is what a killed round had yet to say, or NULL. */
static bool look_into_all(Look *look, const char *draft, GError **error)
{
    if (!find_fork_point(look, error))
        return false;
    for (guint i = 0; i < look->runs->len; i++) {
        const MbRun *run = look->runs->pdata[i];
        if (run->outcome == MB_CI_RED && !look_into(look, run, error))
            return false;
    }
    if (draft && look->findings == 0 && sum_up(look->runs) == MB_CI_PENDING) {
        g_string_append(look->comment, draft);
        look->findings++;
    }
    return true;
}

static bool keep_comment(const Look *look, const char *text, GError **error)
{
    return mb_comment_keep(look->triage->project->forge, look->pull, text, MB_TRIAGE_MARKER, error);
}

/* Brings the comment and @told, the note that is kept with it, up to date. */
static bool tell(Look *look, const char *name, json_t *told, bool has_looked, GError **error)
{
    const MbPull *pull = look->pull;
    bool had_finding = json_object_size(told) > 0;
    if (has_looked && (had_finding || look->findings > 0)) {
        json_object_set(told, "waits", look->waits);
        json_object_set_new(told, "commit", json_string(pull->head_commit.hex));
        json_object_set_new(told, "holds", json_boolean(look->findings > 0));
        if (!mb_triage_write_note(look->triage, name, told, error))
            return false;
    }
    if (look->findings > 0)
        return keep_comment(look, g_strchomp(look->comment->str), error);

    MbCi verdict = sum_up(look->runs);
    bool holds = verdict == MB_CI_RED && json_is_true(json_object_get(told, "holds"));
    if (!had_finding || holds || verdict == MB_CI_PENDING || verdict == MB_CI_NONE)
        return true;
    g_autofree char *text = mb_triage_retract(pull->head_commit, verdict == MB_CI_GREEN);
    json_object_clear(told);
    return keep_comment(look, text, error) && mb_triage_write_note(look->triage, name, NULL, error);
}

/* Stores whether the head merges the base's tip into @failed, as a round that was cut short may have left it. */
static bool is_update_of(const Look *look, MbOid failed, bool *is_update, GError **error)
{
    MbRepo *repo = look->triage->project->repo;
    const MbPull *pull = look->pull;
    MbOid tip = MB_NO_OID;
    MbOid base = MB_NO_OID;
    MbCi verdict = sum_up(look->runs);
    if (pull->is_from_fork || !mb_branch_name_is_valid(pull->head) ||
        (verdict != MB_CI_NONE && verdict != MB_CI_PENDING))
        return true;
    if (!mb_repo_branch_tip(repo, pull->head, &tip, error) || !mb_repo_branch_tip(repo, pull->base, &base, error))
        return false;
    if (!mb_oid_equal(tip, pull->head_commit))
        return true;
    g_autoptr(MbCommit) head = mb_commit_read(repo, tip, error);
    *is_update = head && head->parent_count == 2 && mb_oid_equal(head->parents[0], failed) &&
                 mb_oid_equal(head->parents[1], base);
    return head != NULL;
}

/* Stores whether its waits have ended now. They are for the head that failed. */
static bool end_waits(const Look *look, const char *name, json_t *told, bool *have_ended, GError **error)
{
    json_t *waits = json_object_get(told, "waits");
    if (json_array_size(waits) == 0)
        return true;
    MbOid failed = mb_oid_parse(mb_json_get_text(told, "commit"));
    bool has_moved = !mb_oid_equal(failed, look->pull->head_commit);
    bool is_updated = false;
    if (has_moved && !is_update_of(look, failed, &is_updated, error))
        return false;
    if (has_moved && !is_updated)
        return true;
    g_autofree char *words = NULL;
    if (!mb_triage_end_waits(look->triage, look->pull, look->runs, waits, is_updated, &words, error))
        return false;
    if (!words)
        return true;
    *have_ended = true;
    json_array_clear(waits);
    mb_triage_record(look->triage, look->subject, "base-is-green", words, look->pull->url);
    return keep_comment(look, words, error) && mb_triage_write_note(look->triage, name, told, error);
}

bool mb_triage_pull(MbTriage *triage, const MbPull *pull, const GPtrArray *runs, GError **error)
{
    g_auto(Look) look = { triage,
                          pull,
                          g_strdup_printf("#%" PRId64, pull->number),
                          g_strdup_printf(MB_NOTE_PULL "%" PRId64, pull->number),
                          g_ptr_array_new(),
                          .comment = g_string_new(NULL),
                          .waits = json_array() };
    for (guint i = 0; i < runs->len; i++) {
        const MbRun *run = runs->pdata[i];
        if (mb_run_is_of_pull(run, pull) &&
            !(run->trigger == MB_TRIGGER_PUSH && mb_triage_is_live(triage, run->branch)))
            g_ptr_array_add(look.runs, runs->pdata[i]);
    }
    g_autofree char *told_name = g_strdup_printf(MB_NOTE_TOLD "%" PRId64, pull->number);
    g_autoptr(json_t) seen = mb_triage_read_note(triage, look.seen_name, error);
    g_autoptr(json_t) told = seen ? mb_triage_read_note(triage, told_name, error) : NULL;
    g_autofree char *digest = told ? digest_runs(&look, error) : NULL;
    bool have_ended = false;
    if (!digest || !end_waits(&look, told_name, told, &have_ended, error))
        return false;

    bool is_new = g_strcmp0(mb_json_get_text(seen, "digest"), *digest ? digest : NULL) != 0;
    if (!have_ended && ((is_new && !look_into_all(&look, mb_json_get_text(seen, "draft"), error)) ||
                        !tell(&look, told_name, told, is_new, error) ||
                        (is_new && !end_waits(&look, told_name, told, &have_ended, error))))
        return false;
    g_autoptr(json_t) note = json_pack("{s:s}", "digest", look.is_deferred ? "" : digest);
    return !is_new || mb_triage_write_note(triage, look.seen_name, *digest ? note : NULL, error);
}
