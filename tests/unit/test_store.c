/* The store keeps what it was given: among other writers, on a full disk, and through a copy. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tests/unit/store_fixture.h"

TEST(the_store_is_for_its_owner_alone)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    struct stat status;
    assert_true(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    assert_true(stat(log, &status) == 0 && (status.st_mode & 0777) == 0600);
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

/* Returns what the threads have counted together. */
static int count_side_by_side(GThreadFunc run)
{
    int count = 0;
    GThread *threads[SENDERS];
    for (int i = 0; i < SENDERS; i++)
        threads[i] = g_thread_new("sender", run, &count);
    for (int i = 0; i < SENDERS; i++)
        g_thread_join(threads[i]);
    return count;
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
    int accepted = count_side_by_side(send_deliveries);
    bool has_ended = false;
    bool may_end = mb_store_end_job(store, job, &(MbEnding){ .kind = MB_END_DONE }, &has_ended, NULL);
    MbJob *none = NULL;
    bool may_idle = mb_store_claim(store, 0, &none, NULL);
    bool was_writable = mb_store_is_writable(store);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_true(accepted == 0 && !may_end && may_idle && !was_writable);
    assert_true(mb_store_is_writable(store));
    assert_queue("R a 1");
    assert_int_equal(count_side_by_side(send_deliveries), DELIVERIES);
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

TEST(any_bytes_are_kept_and_ordered_as_bytes)
{
    const char *odd = "\xff \xc3 \xed\xa0\x80 \xf4\x8f\xbb\xbf é '\"\\ $1 TEXT";
    const char *names[] = { "n/B", "n/_", "n/a", "n/\xfe", "n/\xff" };
    push("I/\"{,\\", odd);
    g_autoptr(MbJob) job = claim();
    assert_string_equal(job->hints[0], odd);
    for (size_t i = G_N_ELEMENTS(names); i-- > 0;)
        assert_true(mb_store_write_note(store, job, names[i], odd, NULL));

    assert_note("i/\"{,\\", "n/\xff", odd);
    g_autoptr(GPtrArray) listed = mb_store_list_notes(store, job->repository, "n/", NULL);
    assert_int_equal(listed->len, G_N_ELEMENTS(names));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_string_equal(listed->pdata[i], names[i]);
}

enum {
    ROUNDS = 20
};

static int hints_sent, hints_done, jobs_running[2];

/* Counts failures, and jobs that ran beside another of their repository. */
static void *send_and_work(void *faults)
{
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *hint = g_strdup_printf("%d", g_atomic_int_add(&hints_sent, 1));
        const MbOrder orders[] = { { round % 2 ? "0" : "1", 0, "sync", round % 3 ? "" : "7", hint, hint, false },
                                   { round % 2 ? "1" : "0", 0, "sync", "", NULL, hint, false } };
        g_autoptr(MbJob) job = NULL;
        bool is_new = false;
        bool is_well = mb_store_accept(store, hint, orders, 2, &is_new, NULL) &&
                       mb_store_claim(store, G_TIME_SPAN_HOUR, &job, NULL);
        if (job) {
            int *running = &jobs_running[job->repository[0] - '0'];
            is_well = g_atomic_int_add(running, 1) == 0 && mb_store_save_state(store, job, hint, NULL);
            g_atomic_int_add(running, -1);
            const MbEnding ending = { .kind = round % 4 ? MB_END_DONE : MB_END_RETRY, .reason = "it broke" };
            if (ending.kind == MB_END_DONE)
                g_atomic_int_add(&hints_done, (int)g_strv_length(job->hints));
            bool has_ended = false;
            is_well = mb_store_end_job(store, job, &ending, &has_ended, NULL) && has_ended && is_well;
        }
        g_atomic_int_add((int *)faults, !is_well);
    }
    return NULL;
}

TEST(writers_side_by_side_lose_nothing_and_run_one_job_a_repository)
{
    assert_int_equal(count_side_by_side(send_and_work), 0);
    for (MbJob *job; (job = claim()); mb_job_free(job)) {
        hints_done += (int)g_strv_length(job->hints);
        end(job, MB_END_DONE, 0);
    }
    assert_int_equal(hints_done, SENDERS * ROUNDS);
    assert_int_equal(count_side_by_side(send_deliveries), 0); /* their ids were all seen above */
}

/* PostgreSQL takes a moment to see that a server has left. */
static int64_t copy_store(const char *from, const char *to)
{
    MbStoreCopy copy = { 0 };
    for (int tries = 0; !mb_store_copy(from, to, false, &copy, NULL); tries++) {
        assert_true(database && tries < 1000);
        g_usleep(10000);
    }
    g_free(copy.from);
    g_free(copy.to);
    return copy.rows;
}

TEST(a_copy_keeps_everything)
{
    g_autofree char *first = g_build_filename(directory, "first.db", NULL);
    g_autofree char *second = g_build_filename(directory, "second.db", NULL);
    g_autoptr(MbCron) daily = mb_cron_parse("@daily", NULL);
    g_autoptr(GArray) many = g_array_new(false, false, sizeof(MbOrder));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < 501; i++) {
        g_ptr_array_add(names, g_strdup_printf("many/%d", i));
        g_array_append_vals(many, &(MbOrder){ names->pdata[i], 9, "sync", "", NULL, "", false }, 1);
    }
    bool is_new = false;
    int64_t wait = 0;
    assert_true(mb_store_accept(store, "", &(MbOrder){ "a", 1, "sync", "", "\xff", "", false }, 1, &is_new, NULL));
    g_autoptr(MbJob) running = claim();
    assert_true(mb_store_write_note(store, running, "name", "value", NULL));
    assert_true(mb_store_save_state(store, running, "state", NULL));
    assert_true(mb_store_enqueue(store, (MbOrder *)many->data, many->len, NULL));
    g_autoptr(MbJob) paused = claim();
    assert_true(mb_store_save_state(store, paused, "former", NULL));
    end(paused, MB_END_PAUSED, in_an_hour());
    assert_true(mb_store_forget_repos(store, paused->repository, 0, NULL));
    assert_true(mb_store_tend_schedule(store, "prune", daily, &wait, NULL));
    push("last", NULL);
    g_autoptr(MbJob) last = claim();
    end(last, MB_END_DONE, 0);
    assert_false(mb_store_copy(path, first, false, &(MbStoreCopy){ 0 }, NULL)); /* it is in use */
    g_clear_pointer(&store, mb_store_free);

    const int64_t rows = 502 + 501 + 6; /* repositories, jobs, and one of each other kind */
    assert_int_equal(copy_store(path, first), rows);
    if (database)
        empty_database();
    assert_int_equal(copy_store(first, database ? database : second), rows);
    assert_false(mb_store_copy(database ? database : second, first, false, &(MbStoreCopy){ 0 }, NULL));

    store = mb_store_open(database ? database : second, false, NULL);
    assert_note("a", "name", "value");
    g_autoptr(GPtrArray) lapsed = mb_store_list_lapsed(store, NULL);
    assert_string_equal(((MbJob *)lapsed->pdata[0])->hints[0], "\xff");
    assert_true(mb_store_accept(store, "", NULL, 0, &is_new, NULL) && !is_new);
    push(paused->repository, NULL);
    g_autoptr(MbJob) next = claim();
    assert_true(next->id > last->id);
    g_autoptr(MbStoredRepo) back = NULL;
    assert_true(mb_store_find_repo(store, paused->repository, &back, NULL));
    assert_string_equal(back->state, "former");
    assert_true(mb_store_audit(store, next, "what", "merged", "why", NULL, NULL));
    g_autoptr(GPtrArray) audit = mb_store_list_audit(store, NULL, 10, NULL);
    assert_int_equal(audit->len, 2);
    assert_string_equal(((MbAuditEntry *)audit->pdata[1])->outcome, "paused");
}

static void *open_replica(void *opened)
{
    g_autoptr(MbStore) replica = mb_store_open(path, true, NULL);
    g_atomic_int_add((int *)opened, replica != NULL);
    return NULL;
}

TEST(replicas_start_together_and_leave_the_leases_alone)
{
    empty_database();
    assert_null(mb_store_open(path, false, NULL));
    assert_int_equal(count_side_by_side(open_replica), SENDERS);
    push("a", "1");
    mb_job_free(claim());

    assert_int_equal(count_side_by_side(open_replica), SENDERS);

    assert_int_equal(count_lapsed(), 0);
}

TEST(a_claim_steps_over_a_locked_repository)
{
    push("a", "1");
    push("b", "1");
    PGconn *stalled = send_to_database("BEGIN; SELECT FROM locks WHERE slot = hashtext('a') & 1023 FOR UPDATE");
    assert_turns("b");
    PQclear(PQexec(stalled, "COMMIT"));
    PQfinish(stalled);
    assert_turns("a");
}

TEST(a_new_job_is_news_to_another_replica)
{
    g_autoptr(MbStore) other = mb_store_open(path, true, NULL);
    assert_true(mb_store_await_news(other, 0)); /* it has only now begun to listen */
    assert_false(mb_store_await_news(other, 0));
    push("a", "1");
    assert_true(mb_store_await_news(other, 60000));
}

/* Each ends the job that it finds, so that a second firing would not just join the first. */
static void *tend_and_work(void *fired)
{
    g_autoptr(MbCron) cron = mb_cron_parse("@every 1d", NULL);
    g_autoptr(MbJob) job = NULL;
    int64_t wait = 0;
    bool has_ended = false;
    if (mb_store_tend_schedule(store, "prune", cron, &wait, NULL) && mb_store_claim(store, 0, &job, NULL) && job)
        mb_store_end_job(store, job, &(MbEnding){ .kind = MB_END_DONE }, &has_ended, NULL);
    g_atomic_int_add((int *)fired, has_ended);
    return NULL;
}

TEST(a_schedule_fires_once_among_replicas)
{
    assert_int_equal(count_side_by_side(tend_and_work), 0);
    PQfinish(send_to_database("UPDATE schedules SET fired_at = 1"));
    int fired = count_side_by_side(tend_and_work);
    tend_and_work(&fired); /* every claim above may have met a lock */
    assert_int_equal(fired, 1);
    assert_queue("");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(notes_need_the_lease_and_follow_a_rename),
        STORE_TEST(pruning_keeps_what_is_recent),
        STORE_TEST(any_bytes_are_kept_and_ordered_as_bytes),
        STORE_TEST(writers_side_by_side_lose_nothing_and_run_one_job_a_repository),
        STORE_TEST(a_copy_keeps_everything),
    };
    const struct CMUnitTest on_sqlite[] = {
        STORE_TEST(the_store_is_for_its_owner_alone),
        STORE_TEST(only_a_new_server_lapses_the_leases),
        STORE_TEST(a_full_disk_fails_all_who_share_a_commit_and_passes),
    };
    const struct CMUnitTest on_postgres[] = {
        STORE_TEST(replicas_start_together_and_leave_the_leases_alone),
        STORE_TEST(a_claim_steps_over_a_locked_repository),
        STORE_TEST(a_new_job_is_news_to_another_replica),
        STORE_TEST(a_schedule_fires_once_among_replicas),
    };
    choose_database();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures +
           (database ? cmocka_run_group_tests(on_postgres, NULL, NULL) : cmocka_run_group_tests(on_sqlite, NULL, NULL));
}
