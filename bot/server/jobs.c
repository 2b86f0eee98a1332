/* Runs a job by its kind. */
#include <malloc.h>

#include "bot/server/gate.h"
#include "bot/server/rounds.h"
#include "bot/server/triage.h"

static bool prune(MbServer *server, GError **error)
{
    return mb_store_prune(server->store, server->settings->audit_days, error);
}

typedef struct {
    const char *name;
    /* For a job on one repository: */
    MbVisitCheck *is_due; /* NULL if it always is */
    MbVisitor *visit;
    /* For one that belongs to none: */
    bool (*run)(MbServer *server, GError **error);
} Kind;

static const Kind kinds[] = {
    { MB_JOB_SYNC, .is_due = mb_sync_is_due, .visit = mb_visit_sync },
    { MB_JOB_RECHECK, .is_due = mb_recheck_is_due, .visit = mb_visit_sync },
    { MB_JOB_PREVIEW, .visit = mb_visit_preview },
    { MB_JOB_GATE, .is_due = mb_gate_is_due, .visit = mb_visit_gate },
    { MB_JOB_TRIAGE, .is_due = mb_triage_is_due, .visit = mb_visit_triage },
    { MB_JOB_SWEEP, .visit = mb_visit_sweep },
    { MB_JOB_RECONCILE, .run = mb_rounds_reconcile },
    { MB_JOB_SWEEP_ALL, .run = mb_rounds_sweep },
    { MB_JOB_PRUNE, .run = prune },
};

static bool run(const Kind *kind, MbServer *server, const MbJob *job, GError **error)
{
    g_autoptr(MbStoredRepo) stored = NULL;
    if (kind->visit && !mb_store_find_repo(server->store, job->repository, &stored, error))
        return false;
    g_autoptr(MbStanding) before = mb_standing_parse(stored ? stored->state : NULL);
    const MbVisit visit = { server, job, .before = before };
    bool is_due = true;
    if (kind->is_due && !kind->is_due(&visit, &is_due, error))
        return false;
    if (!is_due)
        return true;
    bool ok = kind->visit ? mb_visit_make(visit, kind->visit, error) : kind->run(server, error);
    malloc_trim(0); /* what a large repository took goes back to the system */
    return ok;
}

bool mb_server_run_job(const MbJob *job, void *server, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(job->kind, kinds[i].name))
            return run(&kinds[i], server, job, error);
    return mb_fail(error, MB_ERROR_CONFIG, "this release knows no job of the kind '%s'; upgrade it", job->kind);
}
