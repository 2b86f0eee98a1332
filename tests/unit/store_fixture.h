/* A store for each test: a real file or, where TEST_DATABASE has a URL, the schema store_test of that PostgreSQL.
 * tests/e2e/test_replicas.py starts one. */
#pragma once

#include <libpq-fe.h>

#include "bot/store/work.h"
#include "bot/sys/files.h"
#include "tests/unit/unit.h"

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, open_store, remove_store)

static char *directory;
static char *path;
static MbStore *store;

static const char *database; /* NULL for SQLite */

static inline void choose_database(void)
{
    database = g_getenv("TEST_DATABASE");
    g_setenv("PGOPTIONS", "-c search_path=store_test -c client_min_messages=warning", true);
}

static inline PGconn *send_to_database(const char *script)
{
    PGconn *connection = PQconnectdb(database);
    PGresult *result = PQexec(connection, script);
    assert_string_equal(PQresultErrorMessage(result), "");
    PQclear(result);
    return connection;
}

static inline void empty_database(void)
{
    PQfinish(send_to_database("DROP SCHEMA IF EXISTS store_test CASCADE; CREATE SCHEMA store_test"));
}

static inline int open_store(G_GNUC_UNUSED void **state)
{
    directory = mb_files_make_temporary_directory(NULL);
    path = database ? g_strdup(database) : g_build_filename(directory, "new", "store.db", NULL);
    if (database)
        empty_database();
    store = mb_store_open(path, true, NULL);
    return !store;
}

static inline int remove_store(G_GNUC_UNUSED void **state)
{
    mb_store_free(store);
    mb_files_remove_tree(directory);
    g_free(path);
    g_free(directory);
    return 0;
}

static inline int64_t in_an_hour(void)
{
    return g_get_real_time() + G_TIME_SPAN_HOUR;
}

static inline void place(MbOrder order)
{
    assert_true(mb_store_enqueue(store, &order, 1, NULL));
}

static inline void push(const char *repository, const char *hint)
{
    place((MbOrder){ repository, 0, "sync", "", hint, hint, false });
}

static inline MbJob *claim(void)
{
    MbJob *job = NULL;
    assert_true(mb_store_claim(store, G_TIME_SPAN_HOUR, &job, NULL));
    return job;
}

static inline bool end_as(const MbJob *job, MbEnding ending)
{
    bool has_ended = false;
    assert_true(mb_store_end_job(store, job, &ending, &has_ended, NULL));
    return has_ended;
}

static inline bool end(const MbJob *job, MbEndKind kind, int64_t until_us)
{
    return end_as(job, (MbEnding){ kind, false, until_us, "it broke" });
}

static inline void lapse(const MbJob *job)
{
    assert_true(mb_store_renew(store, job, -G_TIME_SPAN_HOUR, NULL));
}

/* Compares the whole queue, each job written as "STATE repository hints". */
static inline void assert_queue(const char *expected)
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
static inline void assert_turns(const char *expected)
{
    g_autoptr(GString) turns = g_string_new(NULL);
    for (MbJob *job; (job = claim()); mb_job_free(job)) {
        g_string_append(turns, job->repository);
        end(job, MB_END_DONE, 0);
    }
    assert_string_equal(turns->str, expected);
}

static inline guint count_lapsed(void)
{
    g_autoptr(GPtrArray) lapsed = mb_store_list_lapsed(store, NULL);
    return lapsed->len;
}
