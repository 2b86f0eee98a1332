/* The rules of the queue: which jobs become one, whose turn it is, and what follows each ending. */
#include "tests/unit/store_fixture.h"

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
    const MbEnding crash = { MB_END_PARKED, true, in_an_hour(), "it died" };
    assert_false(end_as(job, crash)); /* its lease still holds */
    lapse(job);
    assert_true(end_as(job, crash));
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

TEST(a_claim_in_the_foreground_never_takes_a_background_job)
{
    place((MbOrder){ "X", 0, "sync", "", NULL, "", true });
    for (char name[] = "a"; name[0] <= 'f'; name[0]++)
        push(name, NULL);
    for (MbJob *job = NULL; mb_store_claim_foreground(store, G_TIME_SPAN_HOUR, &job, NULL) && job; mb_job_free(job))
        end(job, MB_END_DONE, 0);
    assert_queue("Q X ");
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

TEST(only_the_present_lease_counts)
{
    push("a", "1");
    g_autoptr(MbJob) stale = claim();
    assert_int_equal(count_lapsed(), 0);
    lapse(stale);
    assert_int_equal(count_lapsed(), 1);
    end(stale, MB_END_RETRY, 0);

    g_autoptr(MbJob) present = claim();
    assert_true(mb_store_save_state(store, present, "present", NULL));
    assert_false(mb_store_save_state(store, stale, "stale", NULL));
    assert_false(mb_store_audit(store, stale, "what", "merged", "why", NULL, NULL));
    mb_store_act_for(stale);
    bool has_written = mb_store_enqueue(store, &(MbOrder){ "b", 0, "sync", "", NULL, "", false }, 1, NULL) ||
                       mb_store_forget_repos(store, "a", 0, NULL) || mb_store_rename_repo(store, "a", "b", NULL) ||
                       mb_store_prune(store, -1, NULL);
    mb_store_act_for(NULL);
    assert_false(has_written);
    lapse(stale);
    assert_false(end(stale, MB_END_DONE, 0));
    assert_queue("R a 1");
    assert_int_equal(count_lapsed(), 0);
    g_autoptr(MbStoredRepo) repo = NULL;
    assert_true(mb_store_find_repo(store, "A", &repo, NULL));
    assert_string_equal(repo->state, "present");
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_burst_is_one_job_and_a_push_during_it_is_another),
        STORE_TEST(hints_and_causes_are_bounded),
        STORE_TEST(a_retry_takes_in_the_job_that_waits_and_backs_off_until_a_push),
        STORE_TEST(a_parked_job_stays_in_sight_until_its_copy_succeeds),
        STORE_TEST(the_copy_of_a_job_that_crashes_rests_first),
        STORE_TEST(repositories_take_turns),
        STORE_TEST(background_jobs_yield_but_not_for_ever),
        STORE_TEST(a_claim_in_the_foreground_never_takes_a_background_job),
        STORE_TEST(a_pause_holds_one_installation_and_costs_no_attempt),
        STORE_TEST(only_the_present_lease_counts),
        STORE_TEST(a_forgotten_repository_leaves_no_job),
    };
    choose_database();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
