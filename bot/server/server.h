/* The running server, as its parts share it. A delivery becomes jobs (dispatch.c), a worker runs each (jobs.c), and
 * what a job did is kept as the repository's standing. */
#pragma once

#include "bot/forge/account.h"
#include "bot/jobs/project.h"
#include "bot/registry/registry.h"
#include "bot/server/settings.h"
#include "bot/server/standing.h"
#include "bot/server/workers.h"
#include "rules/chain/chain.h"
#include "webhooks/listener.h"

/* The kinds of job. They are stored, so they keep their names. */
#define MB_JOB_SYNC "sync"           /* brings a repository's chain in step; its hints are branches that were pushed */
#define MB_JOB_RECHECK "recheck"     /* the same, but only if a pull request there is waiting */
#define MB_JOB_PREVIEW "preview"     /* says how the pull request that is its subject will forward */
#define MB_JOB_GATE "gate"           /* obeys and merges a pull request; its subject is the number, or the head */
#define MB_JOB_RECONCILE "reconcile" /* queues a sync for every repository */
#define MB_JOB_SWEEP "sweep"         /* brings a repository's pins in line with its rules */
#define MB_JOB_SWEEP_ALL "sweep-all" /* queues a sweep for every repository that has such rules */
#define MB_JOB_PRUNE "prune"

typedef struct {
    const MbServerSettings *settings;
    MbStore *store;
    MbAccount *account;
    MbWorkers *workers; /* set a moment after the first job may have started: see mb_server_wake */
} MbServer;

/* Serves until SIGTERM or SIGINT. */
bool mb_serve(const MbServerSettings *settings, GError **error);

/* Stores the jobs that @event calls for, and returns the answer to its delivery. */
MbPage mb_server_dispatch(MbServer *server, const MbEvent *event);

/* Tells the workers that there may be a new job. */
void mb_server_wake(MbServer *server);

/* An MbJobRunner. */
bool mb_server_run_job(const MbJob *job, void *server, GError **error);

/* One job's look at its repository. */
typedef struct {
    MbServer *server;
    const MbJob *job;
    MbProject *project; /* NULL until it is fetched; it has no configuration yet */
    const MbStanding *before;
} MbVisit;

/* Stores whether the job is worth a token and a fetch. The visit has no project. */
typedef bool MbVisitCheck(const MbVisit *visit, bool *is_due, GError **error);
MbVisitCheck mb_sync_is_due;
MbVisitCheck mb_recheck_is_due;

typedef bool MbVisitor(const MbVisit *visit, GError **error);
MbVisitor mb_visit_sync;
MbVisitor mb_visit_preview;
MbVisitor mb_visit_sweep;

/* Signs in, fetches, and calls @visitor. Forgets a repository that is not served any more, and follows a rename. */
bool mb_visit_make(MbVisit visit, MbVisitor *visitor, GError **error);

/* Keeps @standing for the next visit. */
bool mb_visit_save(const MbVisit *visit, const MbStanding *standing, GError **error);

/* Reads the configuration and finds the chain. Where the configuration is broken or does not fit the branches, that is
 * no failure: it stores NULL, and the reason in *broken unless that is NULL. */
bool mb_visit_survey(const MbVisit *visit, MbChain **chain, char **broken, GError **error);

/* Returns the registries that the operator has named. */
MbRegistries *mb_visit_open_registries(const MbVisit *visit);

/* Logs it and writes it to the audit log. @url may be NULL. */
void mb_visit_record(const MbVisit *visit, const char *what, const char *outcome, const char *reason, const char *url);
