/* The threads that run jobs, and the heartbeat that keeps their leases. */
#include "bot/server/workers.h"

#include "bot/server/metrics.h"
#include "bot/store/work.h"
#include "bot/sys/log.h"
#include "bot/sys/pause.h"
#include "rules/text.h"

enum {
    MOST_ATTEMPTS = 10,
    MOST_CRASHES = 5,
    LONGEST_REASON = 2000,

    /* In the units of bot/sys/pause.h. */
    RATE_LIMIT_PAUSE = 60, /* where the forge does not say */
    REST_AFTER_CRASHES = 900,

    BEATS_PER_LEASE = 4,
    LISTEN_MS = 250, /* between looks at whether to stop */

    /* In microseconds. */
    SHORTEST_POLL = 20 * 1000,
    LONGEST_POLL = G_USEC_PER_SEC,
};

struct MbWorkers {
    MbStore *store;
    MbJobRunner *run;
    void *data;
    int64_t lease_us;
    int background_room; /* atomic: how many more workers may take a background job */
    GPtrArray *threads;
    int64_t in_touch_since; /* the heartbeat's own: monotonic, or 0 while the store fails */

    GMutex mutex; /* guards the next three */
    bool is_stopping;
    unsigned wakes;
    int live_workers;
    GCond woken;   /* for idle workers */
    GCond changed; /* is_stopping or live_workers */

    GMutex running_mutex; /* held across a write, so mb_workers_wake must not need it */
    GPtrArray *running;   /* of borrowed MbJobs */
    int is_store_failing; /* atomic */
};

/* --- What follows a run --- */

/* 2, 4, 8… units from now, with jitter. */
static int64_t back_off(int failures)
{
    return g_get_real_time() + mb_pause_microseconds((1 << failures) * g_random_double_range(0.75, 1.25));
}

static MbEnding judge_failure(const MbJob *job, const GError *failure)
{
    int64_t now_us = g_get_real_time();
    if (g_error_matches(failure, MB_ERROR, MB_ERROR_RATE_LIMIT)) {
        int64_t now = now_us / G_USEC_PER_SEC;
        int64_t until = CLAMP(mb_error_retry_time(failure), now, now + G_TIME_SPAN_DAY / G_USEC_PER_SEC);
        int64_t until_us = until > now ? until * G_USEC_PER_SEC : now_us + mb_pause_microseconds(RATE_LIMIT_PAUSE);
        return (MbEnding){ .kind = MB_END_PAUSED, .until_us = until_us };
    }
    if (g_error_matches(failure, MB_ERROR, MB_ERROR_CONFIG) || job->attempts >= MOST_ATTEMPTS)
        return (MbEnding){ .kind = MB_END_PARKED, .until_us = now_us };
    return (MbEnding){ .kind = MB_END_RETRY, .until_us = back_off(job->attempts) };
}

/* After a second crash the jitter parts the job that causes them from those that only ran beside it. */
static MbEnding judge_crash(const MbJob *job)
{
    if (job->crashes + 1 >= MOST_CRASHES)
        return (MbEnding){ MB_END_PARKED, true, g_get_real_time() + mb_pause_microseconds(REST_AFTER_CRASHES),
                           "the server died again and again while this job ran; its log may say why" };
    return (MbEnding){ MB_END_RETRY, true, job->crashes == 0 ? job->due_us : back_off(job->crashes),
                       "the server stopped before this job had ended" };
}

static void set_log_fields(const MbJob *job)
{
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job->id);
    g_autofree char *causes = g_strjoinv(",", job->causes);
    mb_log_set_field("job", id);
    mb_log_set_field("kind", job->kind);
    mb_log_set_field("repository", *job->repository ? job->repository : NULL);
    mb_log_set_field("delivery", causes);
}

static void report(const MbJob *job, const MbEnding *ending)
{
    double wait = (double)MAX(ending->until_us - g_get_real_time(), 0) / G_USEC_PER_SEC;
    mb_metrics_count(MB_COUNT_JOBS, mb_end_kind_name(ending->kind));
    switch (ending->kind) {
    case MB_END_DONE:
        mb_log(job->is_background ? MB_LOG_DEBUG : MB_LOG_INFO, "job done");
        break;
    case MB_END_RETRY:
        mb_log(MB_LOG_WARNING, "job failed, and is tried again in %.0f s: %s", wait, ending->reason);
        break;
    case MB_END_PAUSED:
        mb_log(MB_LOG_WARNING, "the installation's jobs pause for %.0f s: %s", wait, ending->reason);
        break;
    case MB_END_PARKED:
        mb_log(MB_LOG_ERROR, "job parked: %s; see 'mergebot jobs'", ending->reason);
        break;
    }
}

/* --- Waiting --- */

/* Nothing wakes a worker when a backoff ends or `mergebot jobs --retry` has run, so idle ones look now and then. */
static int64_t next_poll(void)
{
    int64_t unit = mb_pause_microseconds(1);
    return g_get_monotonic_time() + CLAMP(unit, SHORTEST_POLL, LONGEST_POLL);
}

/* Logs the first of a series of failures. */
static bool check_store(MbWorkers *workers, const GError *failure)
{
    if (failure && g_atomic_int_compare_and_exchange(&workers->is_store_failing, false, true))
        mb_log(MB_LOG_ERROR, "jobs are held up: %s", failure->message);
    return !failure;
}

/* Waits until the next poll. Returns false if the workers are to stop. */
static bool rest(MbWorkers *workers)
{
    int64_t deadline = next_poll();
    g_mutex_lock(&workers->mutex);
    while (!workers->is_stopping && g_cond_wait_until(&workers->changed, &workers->mutex, deadline))
        continue;
    bool goes_on = !workers->is_stopping;
    g_mutex_unlock(&workers->mutex);
    return goes_on;
}

/* --- Workers --- */

static bool try_to_end(MbWorkers *workers, const MbJob *job, const MbEnding *ending)
{
    g_autoptr(GError) failure = NULL;
    bool has_ended = false;
    if (!mb_store_end_job(workers->store, job, ending, &has_ended, &failure))
        return check_store(workers, failure);
    if (g_atomic_int_compare_and_exchange(&workers->is_store_failing, true, false))
        mb_log(MB_LOG_INFO, "the store works again");
    if (has_ended)
        report(job, ending);
    else if (!ending->is_crash)
        mb_log(MB_LOG_WARNING, "the job's lease had lapsed, and another worker has taken it over");
    return true;
}

static void run_job(MbWorkers *workers, MbJob *job)
{
    g_mutex_lock(&workers->running_mutex);
    g_ptr_array_add(workers->running, job);
    g_mutex_unlock(&workers->running_mutex);
    set_log_fields(job);

    g_autoptr(GError) failure = NULL;
    g_autofree char *reason = NULL;
    MbEnding ending = { .kind = MB_END_DONE };
    int64_t start = g_get_monotonic_time();
    mb_store_act_for(job);
    bool succeeded = workers->run(job, workers->data, &failure);
    mb_store_act_for(NULL);
    if (!succeeded) {
        g_autofree char *text = g_utf8_make_valid(failure ? failure->message : "the job gave no reason", -1);
        ending = judge_failure(job, failure);
        ending.reason = reason = mb_text_shorten(text, LONGEST_REASON);
    }
    mb_metrics_time_job((double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);

    /* On a full disk the job stays ours until its end can be written. If we stop first, the next server runs it again.
     */
    while (!try_to_end(workers, job, &ending) && rest(workers))
        continue;

    mb_log_clear_fields();
    g_mutex_lock(&workers->running_mutex);
    g_ptr_array_remove_fast(workers->running, job);
    g_mutex_unlock(&workers->running_mutex);
}

static bool take_background_room(MbWorkers *workers)
{
    for (int room; (room = g_atomic_int_get(&workers->background_room)) > 0;)
        if (g_atomic_int_compare_and_exchange(&workers->background_room, room, room - 1))
            return true;
    return false;
}

static bool run_next_job(MbWorkers *workers)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(MbJob) job = NULL;
    bool has_room = take_background_room(workers);
    (has_room ? mb_store_claim : mb_store_claim_foreground)(workers->store, workers->lease_us, &job, &failure);
    bool is_background = job && job->is_background;
    if (has_room && !is_background)
        g_atomic_int_inc(&workers->background_room);
    if (!check_store(workers, failure) || !job)
        return false;
    mb_workers_wake(workers); /* one wake may stand for many jobs */
    run_job(workers, job);
    if (is_background)
        g_atomic_int_inc(&workers->background_room);
    return true;
}

static void *work(void *data)
{
    MbWorkers *workers = data;
    g_mutex_lock(&workers->mutex);
    while (!workers->is_stopping) {
        unsigned wakes = workers->wakes;
        g_mutex_unlock(&workers->mutex);
        bool had_job = run_next_job(workers);
        g_mutex_lock(&workers->mutex);
        if (!had_job && !workers->is_stopping && workers->wakes == wakes)
            g_cond_wait_until(&workers->woken, &workers->mutex, next_poll());
    }
    workers->live_workers--;
    g_cond_broadcast(&workers->changed);
    g_mutex_unlock(&workers->mutex);
    return NULL;
}

static void *listen_to_replicas(void *data)
{
    MbWorkers *workers = data;
    for (bool goes_on = true; goes_on;) {
        if (mb_store_await_news(workers->store, LISTEN_MS))
            mb_workers_wake(workers);
        g_mutex_lock(&workers->mutex);
        goes_on = !workers->is_stopping;
        g_mutex_unlock(&workers->mutex);
    }
    return NULL;
}

/* --- The heartbeat --- */

/* While the database was down, no replica could renew a lease. They get two beats to do so. */
static bool may_take_over(MbWorkers *workers)
{
    int64_t now = g_get_monotonic_time();
    if (!workers->in_touch_since)
        workers->in_touch_since = now;
    return !mb_store_is_shared(workers->store) ||
           now - workers->in_touch_since >= 2 * workers->lease_us / BEATS_PER_LEASE;
}

/* Our own leases are renewed first: after a full disk or a suspended machine they have lapsed too. */
static bool beat(MbWorkers *workers)
{
    g_autoptr(GError) failure = NULL;
    g_mutex_lock(&workers->running_mutex);
    bool succeeded = true;
    for (guint i = 0; succeeded && i < workers->running->len; i++)
        succeeded = mb_store_renew(workers->store, workers->running->pdata[i], workers->lease_us, &failure);
    g_autoptr(GPtrArray) lapsed = succeeded ? mb_store_list_lapsed(workers->store, &failure) : NULL;
    g_mutex_unlock(&workers->running_mutex);
    if (!lapsed) {
        workers->in_touch_since = 0;
        return check_store(workers, failure);
    }
    if (!may_take_over(workers))
        return true;

    for (guint i = 0; succeeded && i < lapsed->len; i++) {
        MbEnding ending = judge_crash(lapsed->pdata[i]);
        set_log_fields(lapsed->pdata[i]);
        succeeded = try_to_end(workers, lapsed->pdata[i], &ending);
        mb_log_clear_fields();
        mb_workers_wake(workers);
    }
    return succeeded;
}

static void *keep_beating(void *data)
{
    MbWorkers *workers = data;
    g_mutex_lock(&workers->mutex);
    while (workers->live_workers > 0) {
        g_mutex_unlock(&workers->mutex);
        int64_t deadline = beat(workers) ? g_get_monotonic_time() + workers->lease_us / BEATS_PER_LEASE : next_poll();
        g_mutex_lock(&workers->mutex);
        while (workers->live_workers > 0 && g_cond_wait_until(&workers->changed, &workers->mutex, deadline))
            continue;
    }
    g_mutex_unlock(&workers->mutex);
    return NULL;
}

MbWorkers *mb_workers_start(MbStore *store, int count, int lease_seconds, MbJobRunner *run, void *data)
{
    MbWorkers *workers = g_new(MbWorkers, 1);
    *workers = (MbWorkers){ .store = store, .run = run, .data = data, .live_workers = count };
    workers->background_room = MAX(count - 1, 1);
    workers->lease_us = lease_seconds * G_TIME_SPAN_SECOND;
    workers->threads = g_ptr_array_new();
    workers->running = g_ptr_array_new();
    g_mutex_init(&workers->mutex);
    g_mutex_init(&workers->running_mutex);
    g_cond_init(&workers->woken);
    g_cond_init(&workers->changed);
    g_ptr_array_add(workers->threads, g_thread_new("heartbeat", keep_beating, workers));
    if (mb_store_is_shared(store))
        g_ptr_array_add(workers->threads, g_thread_new("listener", listen_to_replicas, workers));
    for (int i = 0; i < count; i++)
        g_ptr_array_add(workers->threads, g_thread_new("worker", work, workers));
    return workers;
}

void mb_workers_wake(MbWorkers *workers)
{
    g_mutex_lock(&workers->mutex);
    workers->wakes++;
    g_cond_signal(&workers->woken);
    g_mutex_unlock(&workers->mutex);
}

bool mb_workers_stop(MbWorkers *workers, int seconds)
{
    /* Even an idle worker needs a moment to leave. */
    int64_t deadline = g_get_monotonic_time() + MAX(seconds, 1) * G_TIME_SPAN_SECOND;
    g_mutex_lock(&workers->mutex);
    workers->is_stopping = true;
    g_cond_broadcast(&workers->woken);
    g_cond_broadcast(&workers->changed);
    while (workers->live_workers > 0 && g_cond_wait_until(&workers->changed, &workers->mutex, deadline))
        continue;
    bool have_ended = workers->live_workers == 0;
    g_mutex_unlock(&workers->mutex);
    if (!have_ended)
        return false;

    for (guint i = 0; i < workers->threads->len; i++)
        g_thread_join(workers->threads->pdata[i]);
    g_ptr_array_unref(workers->threads);
    g_ptr_array_unref(workers->running);
    g_mutex_clear(&workers->mutex);
    g_mutex_clear(&workers->running_mutex);
    g_cond_clear(&workers->woken);
    g_cond_clear(&workers->changed);
    g_free(workers);
    return true;
}
