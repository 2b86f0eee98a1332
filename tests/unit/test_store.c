/* The store's promises, on a real file. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "bot/store/work.h"
#include "bot/sys/files.h"
#include "tests/unit/unit.h"

static char *directory;
static char *path;
static MbStore *store;

static int open_store(G_GNUC_UNUSED void **state)
{
    directory = mb_files_make_temporary_directory(NULL);
    path = g_build_filename(directory, "new", "store.db", NULL);
    store = mb_store_open(path, true, NULL);
    return !store;
}

static int remove_store(G_GNUC_UNUSED void **state)
{
    mb_store_free(store);
    mb_files_remove_tree(directory);
    g_free(path);
    g_free(directory);
    return 0;
}

static int64_t in_an_hour(void)
{
    return g_get_real_time() + G_TIME_SPAN_HOUR;
}

static void place(MbOrder order)
{
    assert_true(mb_store_enqueue(store, &order, 1, NULL));
}

static void push(const char *repository, const char *hint)
{
    place((MbOrder){ repository, 0, "sync", "", hint, hint, false });
}

static MbJob *claim(void)
{
    MbJob *job = NULL;
    assert_true(mb_store_claim(store, in_an_hour(), &job, NULL));
    return job;
}

static void end(const MbJob *job, MbEndKind kind, int64_t until_us)
{
    assert_true(mb_store_end_job(store, job, &(MbEnding){ kind, false, until_us, "it broke" }, NULL));
}

/* Compares the whole queue, each job written as "STATE repository hints". */
static void assert_queue(const char *expected)
{
    g_autoptr(GPtrArray) jobs = mb_store_list_jobs(store, 100, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < jobs->len; i++) {
        const MbJob *job = jobs->pdata[i];
        g_autofree char *hints = g_strjoinv(",", job->hints);
        g_string_append_printf(text, "%s%c %s %s", i > 0 ? "; " : "", "QRP"[job->state], job -> repository, hints);
    }
    assert_string_equal(text->str, expected);
}

/* Runs every job that is due, one by one, and compares the order of their repositories. */
static void assert_turns(const char *expected)
{
    g_autoptr(GString) turns = g_string_new(NULL);
    for (MbJob *job; (job = claim()); mb_job_free(job)) {
        g_string_append(turns, job->repository);
        end(job, MB_END_DONE, 0);
    }
    assert_string_equal(turns->str, expected);
}

TEST(the_store_is_for_its_owner_alone)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    struct stat status;
    assert_true(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    assert_true(stat(log, &status) == 0 && (status.st_mode & 0777) == 0600);
}

TEST(a_burst_is_one_job_and_a_push_during_it_is_another)
{
    push("acme/app", "a");
    push("Acme/App", "b");
    push("acme/app", "b");
    g_autoptr(MbJob) first = claim();
    push("acme/app", "c");
    assert_queue("R acme/app a,b; Q acme/app c");
    assert_null(claim());

    end(first, MB_END_DONE, 0);
    assert_queue("Q acme/app c");
}

TEST(hints_and_causes_are_bounded)
{
    for (int i = 0; i < 205; i++) {
        g_autofree char *hint = g_strdup_printf("it's\n%d", i);
        push("a", hint);
    }
    g_autoptr(MbJob) job = claim();
    assert_int_equal(g_strv_length(job->hints), 200);
    assert_int_equal(g_strv_length(job->causes), 5);
    assert_string_equal(job->causes[4], "it's 204");
}

TEST(a_retry_takes_in_the_job_that_waits_and_backs_off_until_a_push)
{
    push("a", "1");
    g_autoptr(MbJob) job = claim();
    push("a", "2");
    end(job, MB_END_RETRY, in_an_hour());
    assert_queue("Q a 1,2");
    assert_null(claim());

    g_ptr_array_unref(mb_store_retry_jobs(store, job->id, false, NULL));
    g_autoptr(MbJob) again = claim();
    assert_int_equal(again->attempts, 1);
    assert_int_equal(g_strv_length(again->causes), 2);

    end(again, MB_END_RETRY, in_an_hour());
    push("a", "3");
    g_autoptr(MbJob) woken = claim();
    assert_int_equal(g_strv_length(woken->hints), 3);
}

TEST(a_parked_job_stays_in_sight_until_its_copy_succeeds)
{
    push("a", "1");
    g_autoptr(MbJob) first = claim();
    push("a", "2");
    end(first, MB_END_PARKED, 0);
    assert_queue("P a 1; Q a 1,2");

    g_autoptr(MbJob) second = claim();
    end(second, MB_END_PARKED, 0);
    assert_queue("P a 1,2");
    g_autoptr(GPtrArray) jobs = mb_store_list_jobs(store, 1, NULL);
    assert_int_equal(((MbJob *)jobs->pdata[0])->id, first->id);
    assert_int_equal(((MbJob *)jobs->pdata[0])->attempts, 2);

    push("a", "3");
    assert_queue("P a 1,2; Q a 1,2,3");
    assert_turns("a");
    assert_queue("");
}

TEST(the_copy_of_a_job_that_crashes_rests_first)
{
    push("a", "1");
    g_autoptr(MbJob) job = claim();
    assert_true(mb_store_end_job(store, job, &(MbEnding){ MB_END_PARKED, true, in_an_hour(), "it died" }, NULL));
    push("a", "2");
    assert_null(claim());

    g_autoptr(GPtrArray) retried = mb_store_retry_jobs(store, 0, false, NULL);
    assert_int_equal(retried->len, 1);
    assert_queue("Q a 1,2");
    assert_turns("a");
}

TEST(repositories_take_turns)
{
    for (const char *const *subject = (const char *const[]){ "1", "2", "3", NULL }; *subject; subject++)
        place((MbOrder){ "a", 0, "preview", *subject, NULL, "", false });
    push("b", NULL);
    push("c", NULL);
    assert_turns("abcaa");
}

TEST(background_jobs_yield_but_not_for_ever)
{
    place((MbOrder){ "X", 0, "sync", "", NULL, "", true });
    place((MbOrder){ "Y", 0, "sync", "", NULL, "", true });
    place((MbOrder){ "a", 0, "sync", "", NULL, "", true });
    for (char name[] = "a"; name[0] <= 'f'; name[0]++)
        push(name, NULL);
    assert_turns("abcdXefY");
}

TEST(a_pause_holds_one_installation_and_costs_no_attempt)
{
    place((MbOrder){ "a", 1, "sync", "", NULL, "", false });
    place((MbOrder){ "b", 1, "sync", "", NULL, "", false });
    place((MbOrder){ "c", 2, "sync", "", NULL, "", false });
    g_autoptr(MbJob) job = claim();
    end(job, MB_END_PAUSED, in_an_hour());
    place((MbOrder){ "b", 0, "preview", "7", NULL, "", false });
    assert_turns("c");

    MbQueueCounts counts;
    assert_true(mb_store_count_jobs(store, &counts, NULL));
    assert_int_equal(counts.jobs[MB_JOB_QUEUED], 3);
    assert_int_equal(counts.paused_installations, 1);
    assert_int_equal(counts.oldest_due_at, 0);
    g_autoptr(GPtrArray) jobs = mb_store_list_jobs(store, 1, NULL);
    assert_int_equal(((MbJob *)jobs->pdata[0])->attempts, 0);

    g_ptr_array_unref(mb_store_retry_jobs(store, 0, false, NULL));
    assert_null(claim());
}

static guint count_lapsed(void)
{
    g_autoptr(GPtrArray) lapsed = mb_store_list_lapsed(store, NULL);
    return lapsed->len;
}

TEST(only_the_present_lease_counts)
{
    push("a", "1");
    g_autoptr(GPtrArray) stale = g_ptr_array_new_with_free_func((GDestroyNotify)mb_job_free);
    g_ptr_array_add(stale, claim());
    assert_int_equal(count_lapsed(), 0);
    assert_true(mb_store_renew(store, stale, 1, NULL));
    assert_int_equal(count_lapsed(), 1);
    end(stale->pdata[0], MB_END_RETRY, 0);

    g_autoptr(MbJob) present = claim();
    assert_true(mb_store_save_state(store, present, "present", NULL));
    assert_true(mb_store_save_state(store, stale->pdata[0], "stale", NULL));
    assert_true(mb_store_renew(store, stale, 1, NULL));
    end(stale->pdata[0], MB_END_DONE, 0);
    assert_queue("R a 1");
    assert_int_equal(count_lapsed(), 0);
    g_autoptr(MbStoredRepo) repo = NULL;
    assert_true(mb_store_find_repo(store, "A", &repo, NULL));
    assert_string_equal(repo->state, "present");
}

TEST(only_a_new_server_lapses_the_leases)
{
    push("a", "1");
    mb_job_free(claim());
    assert_null(mb_store_open(path, true, NULL));
    mb_store_free(mb_store_open(path, false, NULL));
    assert_int_equal(count_lapsed(), 0);

    mb_store_free(store);
    store = mb_store_open(path, true, NULL);
    assert_int_equal(count_lapsed(), 1);
}

TEST(a_forgotten_repository_leaves_no_job)
{
    place((MbOrder){ "a", 1, "sync", "", NULL, "", false });
    place((MbOrder){ "b", 1, "sync", "", NULL, "", false });
    place((MbOrder){ "C", 2, "sync", "", NULL, "", false });
    place((MbOrder){ "d", 2, "sync", "", "kept", "", false });
    g_autoptr(MbJob) running = claim();
    assert_true(mb_store_forget_repos(store, NULL, 1, NULL));
    assert_true(mb_store_forget_repos(store, "c", 0, NULL));
    end(running, MB_END_RETRY, 0);

    assert_queue("Q d kept");
    g_autoptr(GPtrArray) repos = mb_store_list_repos(store, "", 10, NULL);
    assert_int_equal(repos->len, 1);
}

TEST(pruning_keeps_what_is_recent)
{
    push("a", "1");
    g_autoptr(MbJob) job = claim();
    for (int i = 0; i < 501; i++)
        assert_true(mb_store_audit(store, job, "what", "merged", "why", NULL, NULL));
    assert_true(mb_store_prune(store, 1, NULL));
    g_autoptr(GPtrArray) kept = mb_store_list_audit(store, "A", 1000, NULL);
    assert_int_equal(kept->len, 501);

    assert_true(mb_store_prune(store, -1, NULL));
    g_autoptr(GPtrArray) left = mb_store_list_audit(store, NULL, 1000, NULL);
    assert_int_equal(left->len, 0);
}

enum {
    SENDERS = 8,
    DELIVERIES = 50,
};

/* Sends the same deliveries as every other sender, and counts those that it got in first. */
static void *send_deliveries(void *accepted)
{
    for (int i = 0; i < DELIVERIES; i++) {
        g_autofree char *id = g_strdup_printf("%d", i);
        bool is_new = false;
        if (mb_store_accept(store, id, &(MbOrder){ id, 0, "sync", "", NULL, id, false }, 1, &is_new, NULL) && is_new)
            g_atomic_int_inc((int *)accepted);
    }
    return NULL;
}

static int count_accepted(void)
{
    int accepted = 0;
    GThread *threads[SENDERS];
    for (int i = 0; i < SENDERS; i++)
        threads[i] = g_thread_new("sender", send_deliveries, &accepted);
    for (int i = 0; i < SENDERS; i++)
        g_thread_join(threads[i]);
    return accepted;
}

TEST(a_full_disk_fails_all_who_share_a_commit_and_passes)
{
    push("a", "1");
    g_autoptr(MbJob) job = claim();
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);

    /* Nothing is asserted meanwhile: cmocka's output may be going to a file. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1, usual.rlim_max });
    int accepted = count_accepted();
    bool has_ended = mb_store_end_job(store, job, &(MbEnding){ .kind = MB_END_DONE }, NULL);
    MbJob *none = NULL;
    bool may_idle = mb_store_claim(store, 0, &none, NULL);
    bool was_writable = mb_store_is_writable(store);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_true(accepted == 0 && !has_ended && may_idle && !was_writable);
    assert_true(mb_store_is_writable(store));
    assert_queue("R a 1");
    assert_int_equal(count_accepted(), DELIVERIES);
    g_autoptr(GPtrArray) repos = mb_store_list_repos(store, "", 100, NULL);
    assert_int_equal(repos->len, DELIVERIES + 1);
}

static void assert_note(const char *repository, const char *name, const char *expected)
{
    g_autofree char *value = NULL;
    assert_true(mb_store_read_note(store, repository, name, &value, NULL));
    assert_string_equal(value ? value : "(none)", expected);
}

TEST(notes_need_the_lease_and_follow_a_rename)
{
    push("A", "1");
    g_autoptr(MbJob) job = claim();
    const char *writes[][2] = { { "x/1", "old" }, { "x/1", "new" }, { "x/2", "" }, { "x/2", NULL }, { "y%", "y" } };
    for (size_t i = 0; i < G_N_ELEMENTS(writes); i++)
        assert_true(mb_store_write_note(store, job, writes[i][0], writes[i][1], NULL));
    end(job, MB_END_DONE, 0);

    assert_false(mb_store_write_note(store, job, "x/1", "late", NULL));
    assert_true(mb_store_rename_repo(store, "a", "b", NULL));
    assert_true(mb_store_prune(store, 1, NULL));

    assert_note("a", "x/1", "(none)");
    assert_note("B", "x/1", "new");
    g_autoptr(GPtrArray) names = mb_store_list_notes(store, "b", "x/", NULL);
    assert_int_equal(names->len, 1);
    assert_string_equal(names->pdata[0], "x/1");
}

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, open_store, remove_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(the_store_is_for_its_owner_alone),
        STORE_TEST(a_burst_is_one_job_and_a_push_during_it_is_another),
        STORE_TEST(hints_and_causes_are_bounded),
        STORE_TEST(a_retry_takes_in_the_job_that_waits_and_backs_off_until_a_push),
        STORE_TEST(a_parked_job_stays_in_sight_until_its_copy_succeeds),
        STORE_TEST(the_copy_of_a_job_that_crashes_rests_first),
        STORE_TEST(repositories_take_turns),
        STORE_TEST(background_jobs_yield_but_not_for_ever),
        STORE_TEST(a_pause_holds_one_installation_and_costs_no_attempt),
        STORE_TEST(only_the_present_lease_counts),
        STORE_TEST(only_a_new_server_lapses_the_leases),
        STORE_TEST(a_forgotten_repository_leaves_no_job),
        STORE_TEST(notes_need_the_lease_and_follow_a_rename),
        STORE_TEST(pruning_keeps_what_is_recent),
        STORE_TEST(a_full_disk_fails_all_who_share_a_commit_and_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
