/* Gathers the evidence on a failed run: its logs, those to compare them with, and what registries have released. */
#include "bot/jobs/triage/private.h"
#include "bot/sys/log.h"
#include "rules/compat/releases.h"

enum {
    MOST_JOBS = 8, /* of one run; a matrix mostly fails alike */
    LOG_LIMIT = 256 * 1024 * 1024,
};

typedef struct {
    MbRunLog *log; /* NULL if there is no such job */
    bool is_whole;
} Log;

static void clear_log(Log *log)
{
    g_clear_pointer(&log->log, mb_run_log_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Log, clear_log)

void mb_finding_clear(MbFinding *finding)
{
    g_free(finding->job);
    g_clear_pointer(&finding->diagnosis, mb_diagnosis_free);
    *finding = (MbFinding){ 0 };
}

static void feed(void *log, const char *bytes, size_t size)
{
    mb_run_log_feed(log, bytes, size);
}

static bool read_log(const MbProject *project, const MbRunJob *job, Log *log, GError **error)
{
    log->log = mb_run_log_new(project->config->triage.infrastructure);
    MbHttpSink sink = { .take = feed, .context = log->log, .limit = LOG_LIMIT };
    if (!mb_forge_read_job_log(project->forge, job, &sink, error))
        return false;
    g_autofree char *errors =
        job->outcome == MB_CI_RED ? mb_forge_read_job_errors(project->forge, job, error) : g_strdup("");
    if (!errors)
        return false;
    mb_run_log_feed(log->log, errors, strlen(errors));
    mb_run_log_finish(log->log);
    log->is_whole = sink.taken > 0 && !sink.is_cut;
    return true;
}

/* Another run, whose jobs are listed when they are first needed. */
typedef struct {
    const MbRun *run; /* may be NULL */
    GPtrArray *jobs;
} Other;

static void clear_other(Other *other)
{
    g_clear_pointer(&other->jobs, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Other, clear_other)

static bool read_namesake(const MbProject *project, Other *other, const char *name, Log *log, GError **error)
{
    if (other->run && !other->jobs && !(other->jobs = mb_forge_list_run_jobs(project->forge, other->run, error)))
        return false;
    for (guint i = 0; other->run && i < other->jobs->len; i++) {
        const MbRunJob *job = other->jobs->pdata[i];
        if (g_str_equal(job->name, name) && job->outcome == other->run->outcome)
            return read_log(project, job, log, error);
    }
    return true;
}

/* A release below the newest that the green run could have had is a backport, which no installer took. */
static void add_uploads(GArray *uploads, const MbLookup *package, const GPtrArray *releases, MbRunsToCompare runs)
{
    guint start = uploads->len;
    const char *previous = NULL;
    for (guint i = 0; i < releases->len; i++) {
        const MbPackageRelease *release = releases->pdata[i];
        if (!mb_release_is_offered(package->scheme, release) || release->time > runs.red->updated)
            continue;
        if (release->time <= runs.green->created) {
            previous = release->version;
            g_array_set_size(uploads, start);
        } else {
            const MbUpload upload = { package->scheme, package->name, previous, release->version };
            g_array_append_val(uploads, upload);
        }
    }
}

/* A registry that cannot be asked leaves the cause unknown, and clears *is_whole. */
static MbDiagnosis *diagnose_with_uploads(const MbTriage *triage, MbRunsToCompare runs, MbDiagnosisFacts facts,
                                          bool *is_whole)
{
    g_autoptr(GPtrArray) lookups = mb_diagnosis_list_lookups(facts.red, facts.green);
    g_autoptr(GPtrArray) answers = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GArray) uploads = g_array_new(false, false, sizeof(MbUpload));
    for (guint i = 0; i < lookups->len; i++) {
        const MbLookup *package = lookups->pdata[i];
        g_autoptr(GError) fault = NULL;
        GPtrArray *releases =
            mb_registry_list_releases(triage->setting->registries, package->scheme, package->name, &fault);
        if (!releases) {
            mb_log(MB_LOG_WARNING, "cannot tell whether %s has had a release: %s", package->name, fault->message);
            *is_whole = false;
            continue;
        }
        g_ptr_array_add(answers, releases);
        add_uploads(uploads, package, releases, runs);
    }
    facts.uploads = (const MbUpload *)uploads->data;
    facts.upload_count = uploads->len;
    return mb_diagnose(&facts);
}

typedef struct {
    const MbTriage *triage;
    MbRunsToCompare runs;
    Other *green;
    Other *base;
} Search;

static bool diagnose_job(const Search *search, const MbRunJob *job, MbFinding *finding, GError **error)
{
    const MbProject *project = search->triage->project;
    g_auto(Log) red = { 0 };
    g_auto(Log) green = { 0 };
    g_auto(Log) base = { 0 };
    if (!read_log(project, job, &red, error))
        return false;
    finding->job = g_strdup(job->name);
    finding->is_read_whole = red.is_whole;
    finding->diagnosis = mb_diagnose(&(MbDiagnosisFacts){ .red = red.log });
    if (finding->diagnosis->verdict == MB_VERDICT_INFRASTRUCTURE || !red.is_whole)
        return true;

    if (!read_namesake(project, search->green, job->name, &green, error) ||
        !read_namesake(project, search->base, job->name, &base, error))
        return false;
    finding->has_green_log = green.is_whole;
    const MbDiagnosisFacts facts = { red.log, green.is_whole ? green.log : NULL, .base = base.log };
    mb_diagnosis_free(finding->diagnosis);
    finding->diagnosis = mb_diagnose(&facts);
    /* A stranger's log does not get to name what the server asks registries for. */
    if (finding->diagnosis->verdict == MB_VERDICT_UNKNOWN && search->runs.is_trusted && search->runs.green) {
        mb_diagnosis_free(finding->diagnosis);
        finding->diagnosis = diagnose_with_uploads(search->triage, search->runs, facts, &finding->is_read_whole);
    }
    return true;
}

/* Verdicts come in the order in which they explain each other. A fault that can have no more re-runs must not hide
 * another job's cause. */
static bool says_more(const MbFinding *new, const MbFinding *old, bool may_rerun)
{
    if (!old->diagnosis)
        return true;
    MbVerdict ours = new->diagnosis->verdict;
    MbVerdict theirs = old->diagnosis->verdict;
    bool is_either_unknown = ours == MB_VERDICT_UNKNOWN || theirs == MB_VERDICT_UNKNOWN;
    if (!may_rerun && !is_either_unknown && MIN(ours, theirs) == MB_VERDICT_INFRASTRUCTURE)
        return ours > theirs;
    return ours < theirs;
}

bool mb_triage_find(const MbTriage *triage, MbRunsToCompare runs, MbFinding *finding, GError **error)
{
    const MbProject *project = triage->project;
    g_autoptr(GPtrArray) jobs = mb_forge_list_run_jobs(project->forge, runs.red, error);
    g_auto(Other) green = { .run = runs.green };
    g_auto(Other) base = { .run = runs.base };
    const Search search = { triage, runs, &green, &base };
    bool may_rerun = mb_forge_can_rerun(project->forge) && runs.red->attempt <= project->config->triage.reruns;
    bool is_read_whole = true;
    for (guint i = 0, read = 0; jobs && i < jobs->len && read < MOST_JOBS; i++) {
        const MbRunJob *job = jobs->pdata[i];
        g_auto(MbFinding) candidate = { 0 };
        if (job->outcome != MB_CI_RED)
            continue;
        if (!diagnose_job(&search, job, &candidate, error))
            return false;
        read++;
        is_read_whole = is_read_whole && candidate.is_read_whole;
        if (says_more(&candidate, finding, may_rerun)) {
            const MbFinding former = *finding;
            *finding = candidate;
            candidate = former;
        }
    }
    finding->is_read_whole = is_read_whole;
    finding->failure = (MbFailedJob){ runs.red->name, finding->job, runs.red->url, finding->diagnosis };
    return jobs != NULL;
}
