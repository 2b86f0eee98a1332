/* Workflow runs, their jobs and their logs. Gitea imitates GitHub here, so an MbRunDialect holds what differs. */
#include "bot/forge/runs.h"

#include "bot/forge/common.h"
#include "bot/sys/log.h"

enum {
    STATUS_GONE = 410
};

static const char *const trigger_names[] = {
    [MB_TRIGGER_OTHER] = "",
    [MB_TRIGGER_PUSH] = "push",
    [MB_TRIGGER_SCHEDULE] = "schedule",
    [MB_TRIGGER_PULL] = "pull_request",
    [MB_TRIGGER_PULL_TARGET] = "pull_request_target",
};

static unsigned attempt_of(const json_t *json)
{
    int64_t attempt = mb_common_number(json, "run_attempt");
    return (unsigned)CLAMP(attempt, 1, G_MAXINT);
}

static MbCi outcome_of(const json_t *json)
{
    if (!g_str_equal(mb_common_text(json, "status"), "completed"))
        return MB_CI_PENDING;
    MbCi outcome = mb_ci_weigh(MB_CI_NONE, mb_common_text(json, "conclusion"));
    return outcome == MB_CI_PENDING ? MB_CI_NONE : outcome;
}

static void free_run(void *data)
{
    MbRun *run = data;
    g_free(run->workflow);
    g_free(run->name);
    g_free(run->url);
    g_free(run->branch);
    g_free(run);
}

static MbRun *parse_run(const MbRunDialect *dialect, const json_t *json)
{
    MbRun *run = g_new(MbRun, 1);
    *run = (MbRun){
        .id = mb_common_number(json, "id"),
        .url = g_strdup(mb_common_text(json, "html_url")),
        .branch = g_strdup(mb_common_text(json, "head_branch")),
        .commit = mb_oid_parse(mb_common_text(json, "head_sha")),
        .attempt = attempt_of(json),
        .outcome = outcome_of(json),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(trigger_names); i++)
        if (g_str_equal(mb_common_text(json, "event"), trigger_names[i]))
            run->trigger = (MbTrigger)i;
    dialect->complete_run(run, json);
    return run;
}

int mb_runs_newest_first(const void *a, const void *b)
{
    const MbRun *first = *(const MbRun *const *)a;
    const MbRun *second = *(const MbRun *const *)b;
    return (first->id < second->id) - (first->id > second->id);
}

/* Trying again brings neither what is gone nor a permission, and the rest of the bot works without that. */
static bool is_out_of_reach(const MbReply *reply)
{
    g_autoptr(GError) refusal = NULL;
    if (reply->status == MB_REPLY_FORBIDDEN && !mb_reply_check(reply, &refusal))
        mb_log(MB_LOG_WARNING, "%s (so CI triage sees less, or nothing)", refusal->message);
    return refusal || reply->status == MB_REPLY_NOT_FOUND || reply->status == STATUS_GONE;
}

/* Reads one page of the list at @query. */
static GPtrArray *list_runs(MbForge *forge, const char *query, GError **error)
{
    const MbRunDialect *dialect = forge->operations->runs;
    g_autofree char *path = g_strconcat(query, "&", dialect->page_query, NULL);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (!reply)
        return NULL;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(free_run);
    bool is_closed = reply->status == MB_REPLY_FORBIDDEN && dialect->lists_for_owners_only;
    if (is_closed)
        mb_log(MB_LOG_INFO, "Gitea lists workflow runs only for a repository's owners, so none is looked into");
    if (is_closed || is_out_of_reach(reply))
        return g_steal_pointer(&runs);
    if (!mb_reply_check(reply, error))
        return NULL;
    const json_t *items = json_object_get(reply->json, "workflow_runs");
    if (!json_is_array(items)) {
        mb_reply_fail_nonsense(reply, "a list of workflow runs", error);
        return NULL;
    }
    for (size_t i = 0; i < json_array_size(items); i++)
        g_ptr_array_add(runs, parse_run(dialect, json_array_get(items, i)));
    g_ptr_array_sort(runs, mb_runs_newest_first);
    return g_steal_pointer(&runs);
}

static bool is_replaced(const GPtrArray *runs, guint index)
{
    const MbRun *run = runs->pdata[index];
    for (guint i = 0; i < index; i++) {
        const MbRun *newer = runs->pdata[i];
        if (g_str_equal(newer->workflow, run->workflow) && newer->trigger == run->trigger &&
            newer->is_own == run->is_own && g_str_equal(newer->branch, run->branch) && newer->pull == run->pull)
            return true;
    }
    return false;
}

static bool count_attempts(MbForge *forge, MbRun *run, GError **error)
{
    g_autoptr(GPtrArray) jobs = mb_forge_list_run_jobs(forge, run, error);
    for (guint i = 0; jobs && i < jobs->len; i++)
        run->attempt = MAX(run->attempt, ((const MbRunJob *)jobs->pdata[i])->attempt);
    return jobs != NULL;
}

GPtrArray *mb_forge_list_runs(MbForge *forge, MbOid commit, GError **error)
{
    g_autofree char *query = g_strconcat("/actions/runs?head_sha=", commit.hex, NULL);
    g_autoptr(GPtrArray) runs = list_runs(forge, query, error);
    for (guint i = runs ? runs->len : 0; i-- > 0;) {
        MbRun *run = runs->pdata[i];
        if (!mb_oid_equal(run->commit, commit) || is_replaced(runs, i))
            g_ptr_array_remove_index(runs, i);
        else if (run->outcome == MB_CI_RED && forge->operations->runs->counts_attempts_by_job &&
                 !count_attempts(forge, run, error))
            return NULL;
    }
    return g_steal_pointer(&runs);
}

GPtrArray *mb_forge_list_past_runs(MbForge *forge, const char *workflow, const char *branch, MbTrigger trigger,
                                   GError **error)
{
    g_autofree char *home =
        forge->operations->runs->lists_by_workflow ? g_strconcat("/workflows/", workflow, NULL) : g_strdup("");
    g_autofree char *name = mb_rest_escape(branch);
    g_autofree char *query = g_strdup_printf("/actions%s/runs?branch=%s&event=%s", home, name, trigger_names[trigger]);
    GPtrArray *runs = list_runs(forge, query, error);
    for (guint i = runs ? runs->len : 0; i-- > 0;) {
        const MbRun *run = runs->pdata[i];
        if (!g_str_equal(run->workflow, workflow) || !g_str_equal(run->branch, branch) || run->trigger != trigger)
            g_ptr_array_remove_index(runs, i);
    }
    return runs;
}

GPtrArray *mb_forge_list_failed_runs(MbForge *forge, GError **error)
{
    return list_runs(forge, "/actions/runs?status=failure", error);
}

bool mb_run_is_of_pull(const MbRun *run, const MbPull *pull)
{
    if (!mb_oid_equal(run->commit, pull->head_commit) || run->trigger == MB_TRIGGER_OTHER ||
        run->trigger == MB_TRIGGER_SCHEDULE)
        return false;
    if (run->pull)
        return run->pull == pull->number;
    return run->is_own != pull->is_from_fork && g_str_equal(run->branch, pull->head);
}

static void free_job(void *data)
{
    MbRunJob *job = data;
    g_free(job->name);
    g_free(job);
}

GPtrArray *mb_forge_list_run_jobs(MbForge *forge, const MbRun *run, GError **error)
{
    g_autofree char *path = g_strdup_printf("/actions/runs/%" PRId64 "/jobs", run->id);
    g_autoptr(json_t) items = forge->operations->runs->list_jobs(forge, path, error);
    if (!items)
        return NULL;
    GPtrArray *jobs = g_ptr_array_new_with_free_func(free_job);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *json = json_array_get(items, i);
        const char *check = strrchr(mb_common_text(json, "check_run_url"), '/');
        MbRunJob *job = g_new(MbRunJob, 1);
        *job = (MbRunJob){ mb_common_number(json, "id"), check ? g_ascii_strtoll(check + 1, NULL, 10) : 0,
                           g_strdup(mb_common_text(json, "name")), attempt_of(json), outcome_of(json) };
        g_ptr_array_add(jobs, job);
    }
    return jobs;
}

bool mb_forge_read_job_log(MbForge *forge, const MbRunJob *job, MbHttpSink *sink, GError **error)
{
    g_autofree char *path = g_strdup_printf("/actions/jobs/%" PRId64 "/logs", job->id);
    g_autoptr(MbReply) reply =
        mb_rest_send(forge->rest, &(MbRestCall){ .method = "GET", .path = path, .sink = sink }, error);
    return reply && (is_out_of_reach(reply) || mb_reply_check(reply, error));
}

char *mb_forge_read_job_errors(MbForge *forge, const MbRunJob *job, GError **error)
{
    if (!job->check)
        return g_strdup("");
    g_autofree char *path = g_strdup_printf("/check-runs/%" PRId64 "/annotations?per_page=100", job->check);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (!reply || (!is_out_of_reach(reply) && !mb_reply_check(reply, error)))
        return NULL;
    GString *lines = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(reply->json); i++) {
        const json_t *note = json_array_get(reply->json, i);
        if (g_str_equal(mb_common_text(note, "annotation_level"), "failure"))
            g_string_append_printf(lines, "\n%s\n", mb_common_text(note, "message"));
    }
    return g_string_free(lines, false);
}

typedef struct {
    MbForge *forge;
    const MbRun *run;
} Rerun;

static bool look_for_rerun(void *context, bool *done, GError **error)
{
    const Rerun *rerun = context;
    g_autofree char *path = g_strdup_printf("/actions/runs/%" PRId64, rerun->run->id);
    g_autoptr(MbReply) reply = mb_rest_get(rerun->forge->rest, path, error);
    if (!mb_reply_check(reply, error))
        return false;
    *done = attempt_of(reply->json) > rerun->run->attempt || outcome_of(reply->json) == MB_CI_PENDING;
    return true;
}

bool mb_forge_can_rerun(const MbForge *forge)
{
    return forge->operations->runs->can_rerun;
}

bool mb_forge_rerun(MbForge *forge, const MbRun *run, char **refusal, GError **error)
{
    if (!mb_forge_can_rerun(forge)) {
        *refusal = g_strdup(MB_NO_RERUNS);
        return true;
    }
    g_autofree char *path = g_strdup_printf("/actions/runs/%" PRId64 "/rerun-failed-jobs", run->id);
    const MbRestCall call = {
        .method = "POST", .path = path, .look = look_for_rerun, .context = &(Rerun){ forge, run }
    };
    g_autoptr(MbReply) reply = mb_rest_send(forge->rest, &call, error);
    if (!reply)
        return false;
    bool is_running = mb_reply_is_success(reply) || mb_reply_says(reply, "already running");
    if (!is_running && reply->status != MB_REPLY_FORBIDDEN)
        return mb_reply_check(reply, error);
    *refusal = is_running ? NULL : mb_reply_explain(reply);
    return true;
}
