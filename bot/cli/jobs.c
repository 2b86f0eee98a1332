/* `mergebot jobs`. */
#include "bot/cli/output.h"
#include "bot/server/settings.h"
#include "bot/store/store.h"
#include "bot/sys/log.h"
#include "rules/text.h"

enum {
    DEFAULT_LIMIT = 100
};

static char *settings_file;
static char *retry;
static gboolean wants_audit;
static int limit = DEFAULT_LIMIT;

static const GOptionEntry options[] = {
    { "retry", 0, 0, G_OPTION_ARG_FILENAME, &retry, "Run a parked or backing-off job now", "ID|all" },
    { "audit", 0, 0, G_OPTION_ARG_NONE, &wants_audit, "Show what the server did and why, newest first", NULL },
    { "limit", 0, 0, G_OPTION_ARG_INT, &limit, "Show at most COUNT jobs or entries (default: 100)", "COUNT" },
    { "settings", 0, 0, G_OPTION_ARG_FILENAME, &settings_file, "Read the server's settings from FILE", "FILE" },
    G_OPTION_ENTRY_NULL,
};

static const char *const states[] = {
    [MB_JOB_QUEUED] = "queued",
    [MB_JOB_RUNNING] = "running",
    [MB_JOB_PARKED] = "parked",
};

static char *format_time(int64_t time)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(time);
    return moment ? g_date_time_format_iso8601(moment) : g_strdup("never");
}

static G_GNUC_PRINTF(1, 2) void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = mb_text_line(g_strchomp(text));
    puts(line);
}

static json_t *texts_to_json(GStrv texts)
{
    json_t *list = json_array();
    for (char **text = texts; *text; text++)
        json_array_append_new(list, mb_output_text(*text));
    return list;
}

static json_t *job_to_json(const MbJob *job)
{
    g_autofree char *queued_at = format_time(job->queued_at);
    g_autofree char *due_at = job->state == MB_JOB_QUEUED ? format_time(job->due_at) : NULL;
    return json_pack("{s:I, s:s, s:o, s:o, s:o, s:o, s:o, s:i, s:i, s:s, s:s?, s:o}", "id", (json_int_t)job->id,
                     "state", states[job->state], "repository",
                     mb_output_text(*job->repository ? job->repository : NULL), "kind", mb_output_text(job->kind),
                     "subject", mb_output_text(job->subject), "hints", texts_to_json(job->hints), "causes",
                     texts_to_json(job->causes), "attempts", job->attempts, "crashes", job->crashes, "queued_at",
                     queued_at, "due_at", due_at, "error", mb_output_text(job->last_error));
}

static void print_job(const MbJob *job)
{
    g_autofree char *since = format_time(job->queued_at);
    g_autofree char *due = format_time(job->due_at);
    print_line("%-7" G_GINT64_FORMAT " %-8s %-21s %-6d %s %s %s", job->id, states[job->state], since,
               job->attempts + job->crashes, job->kind, job->repository, job->subject);
    if (job->last_error)
        print_line("        %s", job->last_error);
    if (job->state == MB_JOB_QUEUED && job->due_us > g_get_real_time())
        print_line("        waits until %s", due);
}

static void show_jobs(MbInvocation *invocation, const GPtrArray *jobs)
{
    json_t *list = json_array();
    json_object_set_new(invocation->output, "jobs", list);
    if (!invocation->json && jobs->len > 0)
        print_line("%-7s %-8s %-21s %-6s %s", "ID", "STATE", "SINCE", "TRIES", "JOB");
    for (guint i = 0; i < MIN(jobs->len, (guint)limit); i++) {
        if (invocation->json)
            json_array_append_new(list, job_to_json(jobs->pdata[i]));
        else
            print_job(jobs->pdata[i]);
    }
    if (jobs->len > (guint)limit)
        mb_log(MB_LOG_INFO, "There are more; --limit shows them.");
}

static MbExit list_jobs(MbInvocation *invocation, MbStore *store, GError **error)
{
    g_autoptr(GPtrArray) jobs = mb_store_list_jobs(store, (size_t)limit + 1, error);
    if (!jobs)
        return MB_EXIT_FAILED;
    show_jobs(invocation, jobs);
    if (jobs->len == 0)
        mb_log(MB_LOG_INFO, "No job is queued, running or parked.");
    if (jobs->len == 0 || ((const MbJob *)jobs->pdata[0])->state != MB_JOB_PARKED)
        return MB_EXIT_DONE;
    mb_log(MB_LOG_INFO, "Once its cause is mended, `mergebot jobs --retry ID` runs a parked job again.");
    return MB_EXIT_NEEDS_PERSON;
}

static bool retry_jobs(MbInvocation *invocation, MbStore *store, GError **error)
{
    gint64 id = 0;
    if (g_ascii_strcasecmp(retry, "all") != 0 && !g_ascii_string_to_signed(retry, 10, 1, G_MAXINT64, &id, NULL))
        return mb_fail(error, MB_ERROR_CONFIG, "--retry takes a job's id or 'all', not '%s'", retry);
    g_autoptr(GPtrArray) jobs = mb_store_retry_jobs(store, id, invocation->dry_run, error);
    if (!jobs)
        return false;
    if (id && jobs->len == 0)
        return mb_fail(error, MB_ERROR_CONFIG, "no job %s is parked or backing off; 'mergebot jobs' lists them", retry);
    show_jobs(invocation, jobs);
    if (jobs->len == 0)
        mb_log(MB_LOG_INFO, "No job is parked or backing off.");
    else
        mb_log(MB_LOG_INFO, invocation->dry_run ? "Dry run: nothing was changed." : "Queued again for the server.");
    return true;
}

static bool show_audit(MbInvocation *invocation, MbStore *store, GError **error)
{
    g_autoptr(GPtrArray) entries = mb_store_list_audit(store, invocation->repo, (size_t)limit, error);
    if (!entries)
        return false;
    json_t *list = json_array();
    json_object_set_new(invocation->output, "audit", list);
    for (guint i = 0; i < entries->len; i++) {
        const MbAuditEntry *entry = entries->pdata[i];
        const char *repository = *entry->repository ? entry->repository : NULL;
        g_autofree char *time = format_time(entry->time);
        if (invocation->json) {
            json_array_append_new(
                list, json_pack("{s:s, s:I, s:o, s:o, s:o, s:o, s:o, s:o}", "time", time, "job", (json_int_t)entry->job,
                                "repository", mb_output_text(repository), "cause", mb_output_text(entry->cause), "what",
                                mb_output_text(entry->what), "outcome", mb_output_text(entry->outcome), "reason",
                                mb_output_text(entry->reason), "url", mb_output_text(entry->url)));
        } else {
            print_line("%s %s %s: %s, %s (job %" G_GINT64_FORMAT ", from %s) %s", time, repository ? repository : "-",
                       entry->what, entry->outcome, entry->reason, entry->job, entry->cause,
                       entry->url ? entry->url : "");
        }
    }
    if (entries->len == 0)
        mb_log(MB_LOG_INFO, "The audit log holds nothing%s.", invocation->repo ? " of that OWNER/NAME" : "");
    return true;
}

static bool check_options(const MbInvocation *invocation, GError **error)
{
    if (retry && wants_audit)
        return mb_fail(error, MB_ERROR_CONFIG, "give either --retry or --audit");
    if (invocation->repo && !wants_audit)
        return mb_fail(error, MB_ERROR_CONFIG, "--repo goes only with --audit; leave it out");
    if (invocation->config_file)
        return mb_fail(error, MB_ERROR_CONFIG, "--config is a repository's file; --settings names the server's");
    if (limit < 1)
        return mb_fail(error, MB_ERROR_CONFIG, "--limit takes a count of 1 or more");
    return true;
}

/* A new, empty store would only say that all is well. */
static MbStore *open_existing_store(GError **error)
{
    g_autoptr(MbServerSettings) settings = mb_server_settings_read(settings_file, false, error);
    return settings ? mb_store_open(settings->store, false, error) : NULL;
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    g_autoptr(MbStore) store = check_options(invocation, error) ? open_existing_store(error) : NULL;
    if (!store)
        return MB_EXIT_FAILED;
    if (!retry && !wants_audit)
        return list_jobs(invocation, store, error);
    return (retry ? retry_jobs : show_audit)(invocation, store, error) ? MB_EXIT_DONE : MB_EXIT_FAILED;
}

const MbCommand mb_command_jobs = {
    .name = "jobs",
    .arguments = "",
    .summary = "Show the server's queue or its audit log, or retry a parked job",
    .examples = "  mergebot jobs                            list what is queued, running or parked\n"
                "  mergebot jobs --retry 42                 run a parked job again\n"
                "  mergebot jobs --audit --repo acme/app    show what was done there, and why",
    .options = options,
    .run = run,
};
