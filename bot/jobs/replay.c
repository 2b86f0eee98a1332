/* Redoes past forward merges, and compares each with what people committed. */
#include "bot/jobs/replay.h"

#include "bot/git/patch.h"
#include "bot/jobs/plan.h"
#include "bot/sys/log.h"

enum {
    WORKER_LIMIT = 8 /* each keeps its own cache of objects */
};

typedef struct {
    const MbConfig *config;
    GPtrArray *replays;
    gint next;             /* the index of the first that no worker has taken */
    GAsyncQueue *finished; /* of MbReplay */
} Work;

typedef struct {
    Work *work;
    MbRepo *repo;
    GThread *thread;
} Worker;

static void replay_free(void *data)
{
    MbReplay *replay = data;
    g_ptr_array_unref(replay->conflicts);
    g_free(replay->diff);
    g_free(replay->reason);
    g_free(replay);
}

static bool list_conflicts(MbRepo *repo, const MbPlan *plan, MbReplay *replay, GError **error)
{
    const MbMerge *merge = plan->resolution->merge;
    g_autoptr(MbMerge) plain = NULL;
    if (plan->notes->len > 0) { /* the plan's merge may not be git's */
        merge = plain = mb_merge_commits(repo, replay->past->target_tip, replay->past->source_tip, error);
        if (!plain)
            return false;
    }
    for (guint i = 0; i < merge->clashes->len; i++)
        g_ptr_array_add(replay->conflicts, g_strdup(((const MbClash *)merge->clashes->pdata[i])->path));
    return true;
}

static char *why_it_does_not_land(const MbPlan *plan)
{
    const MbResolution *resolution = plan->resolution;
    if (resolution->merge->doubt)
        return g_strdup(resolution->merge->doubt);
    for (guint i = 0; i < resolution->hunks->len; i++) {
        const MbHunk *hunk = resolution->hunks->pdata[i];
        if (hunk->certainty == plan->certainty)
            return g_strdup_printf("%s: %s", hunk->path, hunk->rule);
    }
    return g_strdup(plan->notes->len > 0 ? plan->notes->pdata[0] : "The settings leave it to a person.");
}

static bool judge(MbRepo *repo, const MbConfig *config, MbReplay *replay, GError **error)
{
    const MbPastMerge *past = replay->past;
    g_autoptr(MbPlan) plan = mb_plan_forward(repo, config, (MbTip){ past->target, past->target_tip },
                                             (MbTip){ past->source, past->source_tip }, NULL, error);
    if (!plan || !list_conflicts(repo, plan, replay, error))
        return false;

    bool lands = plan->certainty == MB_CERTAIN;
    if (replay->conflicts->len == 0) {
        replay->outcome = lands ? MB_REPLAY_CLEAN_SAME : MB_REPLAY_CLEAN_HELD;
    } else if (plan->certainty == MB_UNSETTLED) {
        replay->outcome = MB_REPLAY_LEFT;
    } else {
        g_autofree char *diff = mb_patch_between(repo, past->merge, plan->resolution->tree, replay->conflicts, error);
        if (!diff)
            return false;
        if (*diff) {
            replay->outcome = lands ? MB_REPLAY_LANDED_DIFFERS : MB_REPLAY_PROPOSED_DIFFERS;
            replay->diff = g_steal_pointer(&diff);
        } else {
            replay->outcome = lands ? MB_REPLAY_LANDED_SAME : MB_REPLAY_PROPOSED_SAME;
        }
    }
    replay->reason = lands ? NULL : why_it_does_not_land(plan);
    return true;
}

static void *work_off(void *data)
{
    const Worker *worker = data;
    Work *work = worker->work;
    for (;;) {
        guint index = (guint)g_atomic_int_add(&work->next, 1);
        if (index >= work->replays->len)
            return NULL;
        MbReplay *replay = work->replays->pdata[index];
        g_autoptr(GError) error = NULL;
        if (!judge(worker->repo, work->config, replay, &error)) {
            replay->outcome = MB_REPLAY_FAILED;
            replay->reason = g_strdup(error->message);
        }
        g_async_queue_push(work->finished, replay);
    }
}

static GPtrArray *open_handles(const MbRepo *repo, guint count, GError **error)
{
    g_autoptr(GPtrArray) handles = g_ptr_array_new_with_free_func((GDestroyNotify)mb_repo_free);
    while (handles->len < count) {
        g_autoptr(MbRepo) handle = mb_repo_open(mb_repo_get_path(repo), error);
        if (!handle || !mb_repo_use_scratch(handle, error))
            return NULL;
        g_ptr_array_add(handles, g_steal_pointer(&handle));
    }
    return g_steal_pointer(&handles);
}

GPtrArray *mb_replay(const MbRepo *repo, const MbConfig *config, const GPtrArray *merges, GError **error)
{
    guint worker_count = MIN(g_get_num_processors(), WORKER_LIMIT);
    g_autoptr(GPtrArray) handles = open_handles(repo, MIN(worker_count, merges->len), error);
    if (!handles)
        return NULL;
    GPtrArray *replays = g_ptr_array_new_with_free_func(replay_free);
    for (guint i = 0; i < merges->len; i++) {
        MbReplay *replay = g_new(MbReplay, 1);
        *replay = (MbReplay){ .past = merges->pdata[i], .conflicts = g_ptr_array_new_with_free_func(g_free) };
        g_ptr_array_add(replays, replay);
    }

    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    Work work = { config, replays, 0, finished };
    g_autofree Worker *workers = g_new(Worker, handles->len);
    for (guint i = 0; i < handles->len; i++) {
        workers[i] = (Worker){ &work, handles->pdata[i], NULL };
        workers[i].thread = g_thread_new("replay", work_off, &workers[i]);
    }
    for (guint done = 0; done < replays->len; done++) {
        mb_log_progress("Replaying", done, replays->len);
        g_async_queue_pop(finished);
    }
    mb_log_progress_end();
    for (guint i = 0; i < handles->len; i++)
        g_thread_join(workers[i].thread);
    return replays;
}
