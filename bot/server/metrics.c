/* The process's counters and the store's gauges, in Prometheus' text format. */
#include "bot/server/metrics.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "bot/server/census.h"

enum {
    MOST_LABELS = 12
};

/* The usual labels stand at 0 from the start, or rate() would miss their first step. */
static struct {
    const char *name;
    const char *help;
    const char *key;
    const char *labels[MOST_LABELS];
    int64_t counts[MOST_LABELS];
} counters[] = {
    [MB_COUNT_DELIVERIES] = { .name = "mergebot_deliveries_total",
                              .help = "Webhook deliveries.",
                              .key = "outcome",
                              .labels = { "accepted", "duplicate", "ignored", "refused", "unstored" } },
    [MB_COUNT_JOBS] = { .name = "mergebot_job_runs_total",
                        .help = "Attempts at jobs.",
                        .key = "outcome",
                        .labels = { "done", "retry", "paused", "parked" } },
    [MB_COUNT_FORWARDS] = { .name = "mergebot_forwards_total",
                            .help = "Results of forwards.",
                            .key = "status",
                            .labels = { "up-to-date", "merged", "resolved", "waiting", "proposed", "conflict",
                                        "failed" } },
};

static const double bounds[] = { 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300 };

static struct {
    int64_t within[G_N_ELEMENTS(bounds)];
    int64_t count;
    double sum;
} job_times;

static GMutex lock; /* of counters and job_times */

void mb_metrics_count(MbCounter counter, const char *label)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    const char **labels = counters[counter].labels;
    for (size_t i = 0; i < MOST_LABELS; i++) {
        if (!labels[i])
            labels[i] = g_intern_string(label);
        if (g_str_equal(labels[i], label)) {
            counters[counter].counts[i]++;
            return;
        }
    }
    g_return_if_reached();
}

void mb_metrics_time_job(double seconds)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        job_times.within[i] += seconds <= bounds[i];
    job_times.count++;
    job_times.sum += seconds;
}

static void describe(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void add_sample(GString *out, const char *name, const char *key, const char *label, int64_t value)
{
    g_string_append_printf(out, "%s{%s=\"%s\"} %" PRId64 "\n", name, key, label, value);
}

static void add_gauge(GString *out, const char *name, const char *help, int64_t value)
{
    describe(out, name, "gauge", help);
    g_string_append_printf(out, "%s %" PRId64 "\n", name, value);
}

static void add_gauges(GString *out, const char *name, const char *help, const char *key, const char *const *labels,
                       const int64_t *values, size_t count)
{
    describe(out, name, "gauge", help);
    for (size_t i = 0; i < count; i++)
        add_sample(out, name, key, labels[i], values[i]);
}

static void add_counters(GString *out)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (size_t c = 0; c < G_N_ELEMENTS(counters); c++) {
        describe(out, counters[c].name, "counter", counters[c].help);
        for (size_t i = 0; i < MOST_LABELS && counters[c].labels[i]; i++)
            add_sample(out, counters[c].name, counters[c].key, counters[c].labels[i], counters[c].counts[i]);
    }

    char number[G_ASCII_DTOSTR_BUF_SIZE]; /* printf would follow the locale */
    describe(out, "mergebot_job_duration_seconds", "histogram", "Time that an attempt at a job took.");
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        add_sample(out, "mergebot_job_duration_seconds_bucket", "le",
                   g_ascii_formatd(number, sizeof number, "%g", bounds[i]), job_times.within[i]);
    add_sample(out, "mergebot_job_duration_seconds_bucket", "le", "+Inf", job_times.count);
    g_string_append_printf(out,
                           "mergebot_job_duration_seconds_sum %s\nmergebot_job_duration_seconds_count %" PRId64 "\n",
                           g_ascii_formatd(number, sizeof number, "%.6f", job_times.sum), job_times.count);
}

static int64_t age_of(int64_t time)
{
    return time ? MAX(0, g_get_real_time() / G_USEC_PER_SEC - time) : 0;
}

static bool add_queue(GString *out, MbStore *store)
{
    static const char *const states[] = { "queued", "running", "parked" };
    MbQueueCounts queue = { 0 };
    if (!mb_store_count_jobs(store, &queue, NULL))
        return false;
    add_gauges(out, "mergebot_jobs", "Jobs in the store.", "state", states, queue.jobs, G_N_ELEMENTS(states));
    add_gauge(out, "mergebot_oldest_due_job_age_seconds", "How long the oldest due job has been due.",
              age_of(queue.oldest_due_at));
    add_gauge(out, "mergebot_paused_installations", "Installations that sit out a rate limit.",
              queue.paused_installations);
    return true;
}

static bool add_census(GString *out, MbStore *store)
{
    g_autoptr(MbCensus) census = mb_census_take(store, NULL);
    if (!census)
        return false;
    add_gauges(out, "mergebot_repositories", "Repositories served.", "state", mb_repo_state_words, census->repos_in,
               MB_REPO_STATES);
    add_gauges(out, "mergebot_hops", "Pairs of a branch and the one it flows to.", "status", mb_hop_status_words,
               census->hops_in, MB_HOP_STATUSES);
    int64_t ages[MB_HOP_UP_TO_DATE];
    for (size_t i = 0; i < G_N_ELEMENTS(ages); i++)
        ages[i] = age_of(census->oldest_since[i]);
    add_gauges(out, "mergebot_oldest_hop_age_seconds", "How long the longest-standing hop has been behind.", "status",
               mb_hop_status_words, ages, G_N_ELEMENTS(ages));
    return true;
}

static void add_process(GString *out)
{
    g_autofree char *pages = NULL; /* the size, the resident size, and more */
    if (g_file_get_contents("/proc/self/statm", &pages, NULL, NULL) && strchr(pages, ' '))
        add_gauge(out, "process_resident_memory_bytes", "Resident memory.",
                  g_ascii_strtoll(strchr(pages, ' '), NULL, 10) * sysconf(_SC_PAGESIZE));
    describe(out, "mergebot_build_info", "gauge", "The release that runs.");
    add_sample(out, "mergebot_build_info", "version", MB_VERSION, 1);
}

char *mb_metrics_format(MbStore *store)
{
    GString *out = g_string_new(NULL);
    /* The queue comes first: once it reads as idle, the rest holds all that its jobs did. */
    bool is_readable = add_queue(out, store) && add_census(out, store);
    add_gauge(out, "mergebot_store_readable", "Whether the gauges of jobs and repositories could be read.",
              is_readable);
    add_counters(out);
    add_process(out);
    return g_string_free(out, false);
}
