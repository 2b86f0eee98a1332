/* The thread that queues periodic jobs. */
#include "bot/server/scheduler.h"

#include "bot/store/work.h"
#include "bot/sys/log.h"

typedef struct {
    MbSchedule schedule;
    int64_t asked_at; /* when the store was last asked, which then said to wait this many seconds */
    int64_t wait;
    bool is_failing;
} Timer;

struct MbScheduler {
    MbStore *store;
    MbWorkers *workers;
    const MbOrder *first; /* NULL once it is stored */
    Timer *timers;
    size_t count;
    GThread *thread;
    GAsyncQueue *stop; /* anything in it ends the thread */
};

static bool fire_if_due(MbScheduler *scheduler, Timer *timer, int64_t now, GError **error)
{
    const MbSchedule *schedule = &timer->schedule;
    if (!schedule->cron || (now >= timer->asked_at && now - timer->asked_at < timer->wait))
        return true;
    if (!mb_store_tend_schedule(scheduler->store, schedule->kind, schedule->cron, &timer->wait, error))
        return false;
    timer->asked_at = now;
    mb_workers_wake(scheduler->workers);
    return true;
}

/* It looks at the start of each second, and so follows a clock that jumps. */
static void *keep_time(void *data)
{
    MbScheduler *scheduler = data;
    do {
        if (scheduler->first && mb_store_enqueue(scheduler->store, scheduler->first, 1, NULL))
            scheduler->first = NULL;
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

MbScheduler *mb_scheduler_start(MbStore *store, MbWorkers *workers, const MbOrder *first, const MbSchedule *schedules,
                                size_t count)
{
    MbScheduler *scheduler = g_new(MbScheduler, 1);
    *scheduler = (MbScheduler){ store, workers, first, g_new0(Timer, count), count, NULL, g_async_queue_new() };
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
