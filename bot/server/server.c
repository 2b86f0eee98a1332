/* Starts the server's parts in order, and stops them in reverse. */
#include "bot/server/server.h"

#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "bot/server/metrics.h"
#include "bot/server/pages.h"
#include "bot/server/scheduler.h"
#include "bot/sys/log.h"

enum {
    STOP_GRACE_SECONDS = 20,
    MALLOC_ARENAS = 2, /* one a thread would keep memory long after a burst */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbAccount, mb_account_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbListener, mb_listener_stop)

void mb_server_wake(MbServer *server)
{
    MbWorkers *workers = g_atomic_pointer_get(&server->workers);
    if (workers)
        mb_workers_wake(workers);
}

static MbPage on_event(const MbEvent *event, void *server)
{
    return mb_server_dispatch(server, event);
}

static void on_refusal(unsigned status, const char *reason, G_GNUC_UNUSED void *server)
{
    /* Strangers choose how often this happens, so it gets a line a second at most. */
    static gint last_second;
    gint second = (gint)(g_get_monotonic_time() / G_USEC_PER_SEC);
    mb_metrics_count(MB_COUNT_DELIVERIES, "refused");
    if (g_atomic_int_exchange(&last_second, second) != second)
        mb_log(MB_LOG_WARNING, "refused a delivery with %u: %s", status, reason);
}

static MbPage on_public_page(const char *path, G_GNUC_UNUSED GHashTable *query, void *data)
{
    return mb_pages_public(((MbServer *)data)->store, path);
}

static MbPage on_private_page(const char *path, GHashTable *query, void *data)
{
    const MbServer *server = data;
    return mb_pages_private(server->store, server->settings->site, path, query);
}

static void wait_for_signal(const sigset_t *signals, const MbListener *door, const MbListener *status)
{
    mb_log_set_field("listen", mb_listener_get_address(door));
    mb_log_set_field("status_listen", status ? mb_listener_get_address(status) : NULL);
    mb_log(MB_LOG_INFO, "mergebot %s takes deliveries at http://%s/webhook", MB_VERSION, mb_listener_get_address(door));
    mb_log_clear_fields();
    int number = 0;
    sigwait(signals, &number);
    mb_log(MB_LOG_INFO, "stopping on SIG%s", number == SIGTERM ? "TERM" : "INT");
}

static bool run(MbServer *server, const sigset_t *signals, GError **error)
{
    const MbServerSettings *settings = server->settings;
    const MbListenerSettings public = { .address = settings->listen,
                                        .timeout = (unsigned)settings->request_timeout,
                                        .data = server,
                                        .on_page = on_public_page,
                                        .secrets = (const char *const *)settings->secrets,
                                        .on_event = on_event,
                                        .on_refusal = on_refusal };
    const MbListenerSettings private = { .address = settings->status_listen,
                                         .data = server,
                                         .on_page = on_private_page,
                                         .hosts = (const char *const *)settings->status_hosts };
    g_autoptr(MbListener) door = mb_listener_start(&public, error);
    if (!door)
        return false;
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbListener) status = settings->status_listen ? mb_listener_start(&private, &fault) : NULL;
    if (fault && !settings->status_is_default) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }

    mb_log_use_structure(settings->logs_json);
    if (fault)
        mb_log(MB_LOG_WARNING, "there is no status page: %s; MERGEBOT_STATUS_LISTEN moves it", fault->message);
    const MbOrder first = { .repository = "", .kind = MB_JOB_RECONCILE, .subject = "", .cause = "start" };
    g_autoptr(GError) unstored = NULL;
    if (!mb_store_enqueue(server->store, &first, 1, &unstored))
        mb_log(MB_LOG_ERROR, "the first reconcile has to wait: %s", unstored->message);
    MbWorkers *workers = mb_workers_start(server->store, settings->workers, settings->lease, mb_server_run_job, server);
    g_atomic_pointer_set(&server->workers, workers);
    g_autoptr(MbCron) daily = mb_cron_parse("@daily", NULL);
    const MbSchedule schedules[] = { { MB_JOB_PRUNE, daily },
                                     { MB_JOB_RECONCILE, settings->reconcile },
                                     { MB_JOB_SWEEP_ALL, settings->sweep } };
    MbScheduler *scheduler =
        mb_scheduler_start(server->store, workers, unstored ? &first : NULL, schedules, G_N_ELEMENTS(schedules));

    wait_for_signal(signals, door, status);
    g_clear_pointer(&door, mb_listener_stop);
    g_clear_pointer(&status, mb_listener_stop);
    mb_scheduler_stop(scheduler);
    if (!mb_workers_stop(workers, STOP_GRACE_SECONDS)) {
        mb_log(MB_LOG_WARNING, "some jobs are still running; they start over on the next server");
        _exit(0);
    }
    return true;
}

bool mb_serve(const MbServerSettings *settings, GError **error)
{
    /* Before the first thread, so that only sigwait sees them. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is a full disk */
    mallopt(M_ARENA_MAX, MALLOC_ARENAS);
    mallopt(M_MXFAST, 0); /* blocks in fast bins keep a second arena from shrinking, which malloc_trim cannot mend */
    mb_rate_limit_set_patience(0); /* a worker has other installations to serve meanwhile */

    const MbAccountSettings sign_in = { settings->site, settings->forge, settings->token, settings->app_id,
                                        settings->app_key };
    g_autoptr(MbAccount) account = mb_account_new(&sign_in, error);
    g_autoptr(MbStore) store = account ? mb_store_open(settings->store, true, error) : NULL;
    MbServer server = { settings, store, account, NULL };
    return store && run(&server, &signals, error);
}
