/* The jobs that go round all repositories, and queue a job for each. */
#include "bot/server/rounds.h"

#include <string.h>

#include "bot/sys/log.h"

enum {
    BATCH = 200 /* repositories read or queued at a time: deliveries wait for the store meanwhile */
};

static void order(GArray *orders, const char *kind, const char *repository, int64_t installation, const char *cause)
{
    const MbOrder job = { repository, installation, kind, "", NULL, cause, true };
    g_array_append_val(orders, job);
}

static bool enqueue(MbServer *server, const GArray *orders, GError **error)
{
    for (guint done = 0; done < orders->len; done += BATCH) {
        if (!mb_store_enqueue(server->store, &g_array_index(orders, MbOrder, done), MIN(BATCH, orders->len - done),
                              error))
            return false;
        mb_server_wake(server);
    }
    return true;
}

/* Adds to @orders what @repo calls for. */
typedef void Chooser(GArray *orders, const MbStoredRepo *repo, void *context);

static bool go_round(MbServer *server, Chooser *choose, void *context, GError **error)
{
    for (g_autofree char *after = g_strdup("");;) {
        g_autoptr(GPtrArray) repos = mb_store_list_repos(server->store, after, BATCH, error);
        g_autoptr(GArray) orders = g_array_new(false, false, sizeof(MbOrder));
        for (guint i = 0; repos && i < repos->len; i++)
            choose(orders, repos->pdata[i], context);
        if (!repos || !enqueue(server, orders, error))
            return false;
        if (repos->len < BATCH)
            return true;
        g_free(after);
        after = g_ascii_strdown(((const MbStoredRepo *)repos->pdata[BATCH - 1])->name, -1);
    }
}

static void choose_sync(GArray *orders, const MbStoredRepo *repo, void *known)
{
    g_hash_table_insert(known, g_ascii_strdown(repo->name, -1), g_strdup(repo->name));
    order(orders, MB_JOB_SYNC, repo->name, 0, MB_JOB_RECONCILE);
}

/* An App can go on reading a public repository from which it was removed, so these need a full look. */
static void order_unlisted(GArray *orders, const char *owner, GHashTable *known)
{
    g_autofree char *prefix = g_strconcat(owner, "/", NULL);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, known);
    for (void *key = NULL, *name = NULL; g_hash_table_iter_next(&iterator, &key, &name);)
        if (name && g_str_has_prefix(key, prefix))
            order(orders, MB_JOB_SYNC, name, 0, "unlisted");
}

/* @known leads from each name in lower case to its spelling or, once a listing has shown it, to NULL. */
static bool discover(MbServer *server, const char *listed, GHashTable *known, GError **error)
{
    g_autoptr(GArray) orders = g_array_new(false, false, sizeof(MbOrder));
    if (strchr(listed, '/')) {
        if (!g_hash_table_contains(known, listed))
            order(orders, MB_JOB_SYNC, listed, 0, MB_JOB_RECONCILE);
        return enqueue(server, orders, error);
    }
    g_autoptr(GPtrArray) repos = mb_account_list_repos(server->account, listed, error);
    if (!repos)
        return false;
    for (guint i = 0; i < repos->len; i++) {
        const MbHostedRepo *repo = repos->pdata[i];
        if (g_hash_table_insert(known, g_ascii_strdown(repo->name, -1), NULL)) /* it is new */
            order(orders, MB_JOB_SYNC, repo->name, repo->installation, MB_JOB_RECONCILE);
    }
    order_unlisted(orders, listed, known);
    return enqueue(server, orders, error);
}

bool mb_rounds_reconcile(MbServer *server, GError **error)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!go_round(server, choose_sync, known, error))
        return false;
    for (char **listed = server->settings->owners; *listed; listed++) {
        g_autoptr(GError) fault = NULL;
        if (!discover(server, *listed, known, &fault))
            mb_log(MB_LOG_WARNING, "cannot look for new repositories of %s, until the next reconcile: %s", *listed,
                   fault->message);
    }
    return true;
}

static void choose_sweep(GArray *orders, const MbStoredRepo *repo, G_GNUC_UNUSED void *context)
{
    g_autoptr(MbStanding) standing = mb_standing_parse(repo->state);
    if (standing->has_rules)
        order(orders, MB_JOB_SWEEP, repo->name, 0, "schedule");
}

bool mb_rounds_sweep(MbServer *server, GError **error)
{
    return go_round(server, choose_sweep, NULL, error);
}
