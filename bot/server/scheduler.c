/* The thread that queues periodic jobs. */
#include "bot/server/scheduler.h"

#include "bot/store/work.h"
#include "bot/sys/log.h"

typedef struct {
    MbSchedule schedule;
    int64_t fired_at; /* 0 until it has been read from the store */
    bool is_failing;
} Timer;

struct MbScheduler {
    MbStore *store;
    MbWorkers *workers;
    Timer *timers;
    size_t count;
    GThread *thread;
    GAsyncQueue *stop; /* anything in it ends the thread */
};

static bool fire_if_due(MbScheduler *scheduler, Timer *timer, int64_t now, GError **error)
{
    const char *kind = timer->schedule.kind;
    if (!timer->schedule.cron)
        return true;
    if (!timer->fired_at && !mb_store_read_schedule(scheduler->store, kind, now, &timer->fired_at, error))
        return false;
    timer->fired_at = MIN(timer->fired_at, now); /* the clock may have been set back */
    if (mb_cron_next(timer->schedule.cron, timer->fired_at) > now)
        return true;
    if (!mb_store_fire_schedule(scheduler->store, kind, now, error))
        return false;
    timer->fired_at = now;
    mb_workers_wake(scheduler->workers);
    return true;
}

/* It looks at the start of each second, and so follows a clock that jumps. */
static void *keep_time(void *data)
{
    MbScheduler *scheduler = data;
    do {
        for (size_t i = 0; i < scheduler->count; i++) {
            Timer *timer = &scheduler->timers[i];
            g_autoptr(GError) failure = NULL;
            if (!fire_if_due(scheduler, timer, g_get_real_time() / G_USEC_PER_SEC, &failure) && !timer->is_failing)
                mb_log(MB_LOG_ERROR, "the schedule '%s' is held up: %s", timer->schedule.kind, failure->message);
            timer->is_failing = failure != NULL;
        }
    } while (!g_async_queue_timeout_pop(scheduler->stop, G_USEC_PER_SEC - g_get_real_time() % G_USEC_PER_SEC));
    return NULL;
}

MbScheduler *mb_scheduler_start(MbStore *store, MbWorkers *workers, const MbSchedule *schedules, size_t count)
{
    MbScheduler *scheduler = g_new(MbScheduler, 1);
    *scheduler = (MbScheduler){ store, workers, g_new0(Timer, count), count, NULL, g_async_queue_new() };
    for (size_t i = 0; i < count; i++)
        scheduler->timers[i].schedule = schedules[i];
    scheduler->thread = g_thread_new("scheduler", keep_time, scheduler);
    return scheduler;
}

void mb_scheduler_stop(MbScheduler *scheduler)
{
    if (!scheduler)
        return;
    g_async_queue_push(scheduler->stop, scheduler);
    g_thread_join(scheduler->thread);
    g_async_queue_unref(scheduler->stop);
    g_free(scheduler->timers);
    g_free(scheduler);
}
