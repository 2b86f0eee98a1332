/* Runs a job by its kind. */
#include <malloc.h>
#include <string.h>

#include "bot/server/gate.h"
#include "bot/server/server.h"
#include "bot/server/triage.h"
#include "bot/sys/log.h"

enum {
    PAGE_SIZE = 500
};

static bool is_waiting(const MbStanding *standing)
{
    for (guint i = 0; i < standing->hops->len; i++)
        if (g_str_equal(((const MbStandingHop *)standing->hops->pdata[i])->status, "waiting"))
            return true;
    return false;
}

/* Rate limits pause by installation, and the job's may be unknown or stale. An order tells the store the true one. */
static bool note_installation(MbServer *server, const MbJob *job, int64_t installation, GError **error)
{
    const MbOrder order = { job->repository, installation, MB_JOB_RECHECK, "", NULL, MB_JOB_RECONCILE, true };
    return !installation || installation == job->installation || mb_store_enqueue(server->store, &order, 1, error);
}

/* It may now have an owner that is not served, and must never be served under two names at once. */
static bool follow_rename(const MbVisit *visit, const char *name, GError **error)
{
    MbServer *server = visit->server;
    const MbOrder order = { name, 0, MB_JOB_SYNC, "", NULL, "rename", false };
    mb_visit_record(visit, "follow a rename", "renamed", name, NULL);
    return mb_store_rename_repo(server->store, visit->job->repository, name, error) &&
           (!mb_server_serves(server->settings, name) || mb_store_enqueue(server->store, &order, 1, error));
}

/* Whatever calls for a sync may be the verdict or the merge that a sweep has been waiting for. */
static bool resume_sweep(MbServer *server, const MbJob *job, const MbStanding *standing, GError **error)
{
    const MbOrder order = { job->repository, 0, MB_JOB_SWEEP, "", NULL, job->kind, true };
    bool is_news = g_str_equal(job->kind, MB_JOB_RECHECK) || g_str_equal(job->kind, MB_JOB_SYNC);
    return !is_news || !standing->awaits_ci || !server->settings->sweep ||
           mb_store_enqueue(server->store, &order, 1, error);
}

static bool visit(MbServer *server, const MbJob *job, bool (*act)(const MbVisit *, GError **), GError **error)
{
    g_autoptr(MbStoredRepo) stored = NULL;
    if (!mb_store_find_repo(server->store, job->repository, &stored, error))
        return false;
    g_autoptr(MbStanding) before = mb_standing_parse(stored ? stored->state : NULL);
    if (!resume_sweep(server, job, before, error))
        return false;
    if (g_str_equal(job->kind, MB_JOB_RECHECK) && !is_waiting(before))
        return true;

    g_auto(MbPlace) place = { 0 };
    bool is_ours = mb_server_serves(server->settings, job->repository);
    if (is_ours && !mb_account_find_place(server->account, job->repository, job->installation, &place, &is_ours, error))
        return false;
    if (!is_ours) {
        mb_log(MB_LOG_INFO, "forgetting the repository: it is not listed any more, or the App is not installed there");
        return mb_store_forget_repos(server->store, job->repository, 0, error);
    }
    if (!note_installation(server, job, place.installation, error))
        return false;
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbProject) project = mb_project_fetch(&place, &fault);
    const MbVisit look = { server, job, project, before };
    if (project)
        mb_forge_keep_name(project->forge);
    if (project && act(&look, &fault))
        return true;
    if (project && mb_forge_get_new_name(project->forge))
        return follow_rename(&look, mb_forge_get_new_name(project->forge), error);
    if (g_error_matches(fault, MB_ERROR, MB_ERROR_FORGE))
        mb_account_drop_token(server->account, job->repository);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

/* What waits for a delivery that was lost is taken up on the timer. */
static bool resume_waiting(MbServer *server, const MbJob *job, GError **error)
{
    if (!g_str_equal(job->kind, MB_JOB_SYNC) || !g_strv_contains((const char *const *)job->causes, MB_JOB_RECONCILE))
        return true;
    const MbOrder order = { job->repository, 0, MB_JOB_TRIAGE, "", NULL, MB_JOB_RECONCILE, true };
    bool is_due = false;
    return mb_gate_order_waiting(server, job, MB_NO_OID, error) && mb_triage_is_due(server, job, &is_due, error) &&
           (!is_due || mb_store_enqueue(server->store, &order, 1, error));
}

static bool run_sync(MbServer *server, const MbJob *job, GError **error)
{
    return resume_waiting(server, job, error) && visit(server, job, mb_visit_sync, error);
}

static bool run_gate(MbServer *server, const MbJob *job, GError **error)
{
    bool is_due = false;
    return mb_gate_is_due(server, job, &is_due, error) && (!is_due || visit(server, job, mb_visit_gate, error));
}

static bool run_triage(MbServer *server, const MbJob *job, GError **error)
{
    bool is_due = false;
    return mb_triage_is_due(server, job, &is_due, error) && (!is_due || visit(server, job, mb_visit_triage, error));
}

static bool run_preview(MbServer *server, const MbJob *job, GError **error)
{
    return visit(server, job, mb_visit_preview, error);
}

static bool run_sweep(MbServer *server, const MbJob *job, GError **error)
{
    return visit(server, job, mb_visit_sweep, error);
}

static void order_sync(GArray *orders, const char *repository, int64_t installation)
{
    const MbOrder order = { repository, installation, MB_JOB_SYNC, "", NULL, MB_JOB_RECONCILE, true };
    g_array_append_val(orders, order);
}

static bool enqueue(MbServer *server, const GArray *orders, GError **error)
{
    if (orders->len > 0 && !mb_store_enqueue(server->store, (const MbOrder *)orders->data, orders->len, error))
        return false;
    MbWorkers *workers = g_atomic_pointer_get(&server->workers);
    if (workers)
        mb_workers_wake(workers);
    return true;
}

static bool reconcile_known(MbServer *server, GHashTable *known, GError **error)
{
    for (const char *after = "";;) {
        g_autoptr(GPtrArray) repos = mb_store_list_repos(server->store, after, PAGE_SIZE, error);
        g_autoptr(GArray) orders = g_array_new(false, false, sizeof(MbOrder));
        for (guint i = 0; repos && i < repos->len; i++) {
            const MbStoredRepo *repo = repos->pdata[i];
            char *name = g_ascii_strdown(repo->name, -1);
            g_hash_table_add(known, name);
            order_sync(orders, repo->name, 0);
            after = name;
        }
        if (!repos || !enqueue(server, orders, error))
            return false;
        if (repos->len < PAGE_SIZE)
            return true;
    }
}

static bool discover(MbServer *server, const char *listed, GHashTable *known, GError **error)
{
    g_autoptr(GArray) orders = g_array_new(false, false, sizeof(MbOrder));
    g_autoptr(GPtrArray) repos = NULL;
    if (!strchr(listed, '/') && !(repos = mb_account_list_repos(server->account, listed, error)))
        return false;
    if (!repos && !g_hash_table_contains(known, listed))
        order_sync(orders, listed, 0);
    for (guint i = 0; repos && i < repos->len; i++) {
        const MbHostedRepo *repo = repos->pdata[i];
        g_autofree char *name = g_ascii_strdown(repo->name, -1);
        if (!g_hash_table_contains(known, name) && mb_server_serves(server->settings, name))
            order_sync(orders, repo->name, repo->installation);
    }
    return enqueue(server, orders, error);
}

/* One owner that cannot be listed holds up neither the known repositories nor the other owners. */
static bool run_reconcile(MbServer *server, G_GNUC_UNUSED const MbJob *job, GError **error)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!reconcile_known(server, known, error))
        return false;
    for (char **listed = server->settings->owners; *listed; listed++) {
        g_autoptr(GError) fault = NULL;
        if (!discover(server, *listed, known, &fault))
            mb_log(MB_LOG_WARNING, "cannot look for new repositories of %s, until the next reconcile: %s", *listed,
                   fault->message);
    }
    return true;
}

static bool run_sweep_all(MbServer *server, G_GNUC_UNUSED const MbJob *job, GError **error)
{
    for (g_autofree char *after = g_strdup("");;) {
        g_autoptr(GPtrArray) repos = mb_store_list_repos(server->store, after, PAGE_SIZE, error);
        g_autoptr(GArray) orders = g_array_new(false, false, sizeof(MbOrder));
        for (guint i = 0; repos && i < repos->len; i++) {
            const MbStoredRepo *repo = repos->pdata[i];
            g_autoptr(MbStanding) standing = mb_standing_parse(repo->state);
            const MbOrder order = { repo->name, 0, MB_JOB_SWEEP, "", NULL, "schedule", true };
            if (standing->has_rules)
                g_array_append_val(orders, order);
            g_free(after);
            after = g_ascii_strdown(repo->name, -1);
        }
        if (!repos || !enqueue(server, orders, error))
            return false;
        if (repos->len < PAGE_SIZE)
            return true;
    }
}

static bool run_prune(MbServer *server, G_GNUC_UNUSED const MbJob *job, GError **error)
{
    return mb_store_prune(server->store, server->settings->audit_days, error);
}

bool mb_server_run_job(const MbJob *job, void *server, GError **error)
{
    static const struct {
        const char *kind;
        bool (*run)(MbServer *server, const MbJob *job, GError **error);
    } kinds[] = {
        { MB_JOB_SYNC, run_sync },           { MB_JOB_RECHECK, run_sync }, { MB_JOB_PREVIEW, run_preview },
        { MB_JOB_RECONCILE, run_reconcile }, { MB_JOB_PRUNE, run_prune },  { MB_JOB_SWEEP, run_sweep },
        { MB_JOB_SWEEP_ALL, run_sweep_all }, { MB_JOB_GATE, run_gate },    { MB_JOB_TRIAGE, run_triage },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_equal(job->kind, kinds[i].kind)) {
            bool ok = kinds[i].run(server, job, error);
            malloc_trim(0); /* what a large repository took goes back to the system */
            return ok;
        }
    }
    return mb_fail(error, MB_ERROR_CONFIG, "this release knows no job of the kind '%s'; upgrade it", job->kind);
}
