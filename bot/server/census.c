/* A summary of how all the repositories stand. */
#include "bot/server/census.h"

#include <time.h>

enum {
    BATCH = 200, /* repositories read at a time: the store is never held for long */
    REUSE_FACTOR = 100,
};

const char *const mb_hop_status_words[] = { "failed", "conflict", "proposed", "waiting", "backlog", "up-to-date" };
const char *const mb_repo_state_words[] = { "broken",     "needs-person", "waiting", "backlog",
                                            "up-to-date", "paused",       "new" };

MbHopStatus mb_census_classify_hop(const MbStandingHop *hop)
{
    for (MbHopStatus status = 0; status <= MB_HOP_UP_TO_DATE; status++)
        if (g_str_equal(hop->status, mb_hop_status_words[status]))
            return status;
    return MB_HOP_WAITING;
}

MbRepoState mb_census_classify_repo(const MbStanding *standing)
{
    static const MbRepoState brought_by[] = {
        [MB_HOP_FAILED] = MB_REPO_NEEDS_PERSON,   [MB_HOP_CONFLICT] = MB_REPO_NEEDS_PERSON,
        [MB_HOP_PROPOSED] = MB_REPO_NEEDS_PERSON, [MB_HOP_WAITING] = MB_REPO_WAITING,
        [MB_HOP_BACKLOG] = MB_REPO_BACKLOG,       [MB_HOP_UP_TO_DATE] = MB_REPO_UP_TO_DATE,
    };
    if (standing->paused)
        return standing->is_broken ? MB_REPO_BROKEN : MB_REPO_PAUSED;
    if (!standing->time)
        return MB_REPO_NEW;
    MbHopStatus worst = MB_HOP_UP_TO_DATE;
    for (guint i = 0; i < standing->hops->len; i++)
        worst = MIN(worst, mb_census_classify_hop(standing->hops->pdata[i]));
    return brought_by[worst];
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a && b ? MIN(a, b) : MAX(a, b);
}

static void count_repo(MbCensus *census, const MbStoredRepo *stored)
{
    g_autoptr(MbStanding) standing = mb_standing_parse(stored->state);
    MbCensusRepo repo = { .name = g_strdup(stored->name), .state = mb_census_classify_repo(standing) };
    for (guint i = 0; !standing->paused && i < standing->hops->len; i++) {
        const MbStandingHop *hop = standing->hops->pdata[i];
        MbHopStatus status = mb_census_classify_hop(hop);
        census->hops_in[status]++;
        census->oldest_since[status] = earlier(census->oldest_since[status], hop->since);
        repo.since = earlier(repo.since, hop->since);
    }
    census->repos_in[repo.state]++;
    g_array_append_val(census->repos, repo);
}

static int by_urgency(const void *left, const void *right)
{
    const MbCensusRepo *a = left;
    const MbCensusRepo *b = right;
    if (a->state != b->state)
        return a->state < b->state ? -1 : 1;
    if (a->since != b->since)
        return a->since < b->since ? -1 : 1;
    return g_ascii_strcasecmp(a->name, b->name);
}

static void clear_census(void *data)
{
    MbCensus *census = data;
    for (guint i = 0; i < census->repos->len; i++)
        g_free(g_array_index(census->repos, MbCensusRepo, i).name);
    g_array_unref(census->repos);
}

void mb_census_unref(MbCensus *census)
{
    g_atomic_rc_box_release_full(census, clear_census);
}

static MbCensus *count_all(MbStore *store, GError **error)
{
    g_autoptr(MbCensus) census = g_atomic_rc_box_new0(MbCensus);
    GArray *repos = census->repos = g_array_new(false, false, sizeof(MbCensusRepo));
    for (bool has_more = true; has_more;) {
        const char *last = repos->len ? g_array_index(repos, MbCensusRepo, repos->len - 1).name : "";
        g_autoptr(GPtrArray) batch = mb_store_list_repos(store, last, BATCH, error);
        if (!batch)
            return NULL;
        for (guint i = 0; i < batch->len; i++)
            count_repo(census, batch->pdata[i]);
        has_more = batch->len == BATCH;
    }
    g_array_sort(repos, by_urgency);
    return g_steal_pointer(&census);
}

static int64_t thread_cpu_us(void)
{
    struct timespec used = { 0 };
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (int64_t)used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
}

MbCensus *mb_census_take(MbStore *store, GError **error)
{
    static GMutex lock;
    static MbCensus *latest;
    static int64_t good_until;

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!latest || g_get_monotonic_time() >= good_until) {
        int64_t start = thread_cpu_us();
        MbCensus *fresh = count_all(store, error);
        if (!fresh)
            return NULL;
        g_clear_pointer(&latest, mb_census_unref);
        latest = fresh;
        good_until = g_get_monotonic_time() + (thread_cpu_us() - start) * REUSE_FACTOR;
    }
    return g_atomic_rc_box_acquire(latest);
}
