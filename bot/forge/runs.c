/* Workflow runs, their jobs and their logs. Gitea imitates GitHub here, so a table holds what differs. */
#include "bot/forge/runs.h"

#include "bot/forge/common.h"
#include "bot/forge/gitea.h"
#include "bot/sys/log.h"

#define GITEA_PULL_REF "@refs/pull/"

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

static const char *text_of(const json_t *json, const char *key)
{
    const char *text = mb_json_get_text(json, key);
    return text ? text : "";
}

static int64_t number_of(const json_t *json, const char *key)
{
    return json_integer_value(json_object_get(json, key));
}

static unsigned attempt_of(const json_t *json)
{
    int64_t attempt = number_of(json, "run_attempt");
    return (unsigned)CLAMP(attempt, 1, G_MAXINT);
}

static MbCi outcome_of(const json_t *json)
{
    if (!g_str_equal(text_of(json, "status"), "completed"))
        return MB_CI_PENDING;
    MbCi outcome = mb_ci_weigh(MB_CI_NONE, text_of(json, "conclusion"));
    return outcome == MB_CI_PENDING ? MB_CI_NONE : outcome;
}

static void complete_github_run(MbRun *run, const json_t *json)
{
    int64_t head = number_of(json_object_get(json, "head_repository"), "id");
    run->is_own = head != 0 && head == number_of(json_object_get(json, "repository"), "id");
    run->workflow = g_strdup_printf("%" PRId64, number_of(json, "workflow_id"));
    run->name = g_strdup(text_of(json, "name"));
    run->created = mb_common_time(json, "created_at");
    run->updated = mb_common_time(json, "updated_at");
}

/* Its path is `FILE@REF`. */
static void complete_gitea_run(MbRun *run, const json_t *json)
{
    const char *path = text_of(json, "path");
    const char *ref = g_strrstr(path, "@refs/");
    if (ref && g_str_has_prefix(ref, GITEA_PULL_REF))
        run->pull = g_ascii_strtoll(ref + strlen(GITEA_PULL_REF), NULL, 10);
    run->is_own = run->trigger == MB_TRIGGER_PUSH || run->trigger == MB_TRIGGER_SCHEDULE;
    run->workflow = g_strndup(path, ref ? (size_t)(ref - path) : strlen(path));
    run->name = g_strdup(run->workflow);
    run->created = mb_common_time(json, "started_at");
    run->updated = mb_common_time(json, "completed_at");
}

static bool gather_jobs(void *items, const MbReply *page, GError **error)
{
    return json_array_extend(items, json_object_get(page->json, "jobs")) == 0 ||
           mb_reply_fail_nonsense(page, "a list of jobs", error);
}

static json_t *list_github_jobs(MbForge *forge, const char *path, GError **error)
{
    g_autofree char *query = g_strconcat(path, "?filter=latest&per_page=100", NULL);
    g_autoptr(json_t) items = json_array();
    g_autoptr(MbReply) reply = mb_rest_read_pages(forge->rest, query, gather_jobs, items, error);
    return mb_reply_check(reply, error) ? g_steal_pointer(&items) : NULL;
}

static json_t *list_gitea_jobs(MbForge *forge, const char *path, GError **error)
{
    return mb_gitea_list(forge->rest, path, "jobs", error);
}

typedef struct {
    void (*complete_run)(MbRun *run, const json_t *json);
    json_t *(*list_jobs)(MbForge *forge, const char *path, GError **error);
    const char *page_query;
    bool lists_by_workflow;
    bool lists_for_owners_only;
    bool counts_attempts_by_job;
    bool can_rerun;
} Dialect;

static const Dialect *dialect_of(const MbForge *forge)
{
    static const Dialect github = { complete_github_run, list_github_jobs, "exclude_pull_requests=true&per_page=50",
                                    .lists_by_workflow = true, .can_rerun = true };
    static const Dialect gitea = { complete_gitea_run, list_gitea_jobs, "page=1&limit=50",
                                   .lists_for_owners_only = true, .counts_attempts_by_job = true };
    return forge->kind == MB_FORGE_GITEA ? &gitea : &github;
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

static MbRun *parse_run(const Dialect *dialect, const json_t *json)
{
    MbRun *run = g_new(MbRun, 1);
    *run = (MbRun){
        .id = number_of(json, "id"),
        .url = g_strdup(text_of(json, "html_url")),
        .branch = g_strdup(text_of(json, "head_branch")),
        .commit = mb_oid_parse(text_of(json, "head_sha")),
        .attempt = attempt_of(json),
        .outcome = outcome_of(json),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(trigger_names); i++)
        if (g_str_equal(text_of(json, "event"), trigger_names[i]))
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
    const Dialect *dialect = dialect_of(forge);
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
        else if (run->outcome == MB_CI_RED && dialect_of(forge)->counts_attempts_by_job &&
                 !count_attempts(forge, run, error))
            return NULL;
    }
    return g_steal_pointer(&runs);
}

GPtrArray *mb_forge_list_past_runs(MbForge *forge, const char *workflow, const char *branch, MbTrigger trigger,
                                   GError **error)
{
    g_autofree char *home =
        dialect_of(forge)->lists_by_workflow ? g_strconcat("/workflows/", workflow, NULL) : g_strdup("");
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
    g_autoptr(json_t) items = dialect_of(forge)->list_jobs(forge, path, error);
    if (!items)
        return NULL;
    GPtrArray *jobs = g_ptr_array_new_with_free_func(free_job);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *json = json_array_get(items, i);
        const char *check = strrchr(text_of(json, "check_run_url"), '/');
        MbRunJob *job = g_new(MbRunJob, 1);
        *job = (MbRunJob){ number_of(json, "id"), check ? g_ascii_strtoll(check + 1, NULL, 10) : 0,
                           g_strdup(text_of(json, "name")), attempt_of(json), outcome_of(json) };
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
        if (g_str_equal(text_of(note, "annotation_level"), "failure"))
            g_string_append_printf(lines, "\n%s\n", text_of(note, "message"));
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
    return dialect_of(forge)->can_rerun;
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
