/* The workflow runs of GitHub Actions and Gitea Actions. The contract at the top of forge.h holds here too. */
#pragma once

#include "bot/forge/forge.h"
#include "bot/sys/http.h"

/* What started a run says whose code it can have run. */
typedef enum {
    MB_TRIGGER_OTHER, /* another run, a comment, a person's inputs, a merge queue: it may have checked anything out */
    MB_TRIGGER_PUSH,
    MB_TRIGGER_SCHEDULE,
    MB_TRIGGER_PULL,
    MB_TRIGGER_PULL_TARGET, /* the base's workflow, about a pull request */
} MbTrigger;

/* The latest attempt of a run. Its names may be a stranger's. */
typedef struct {
    int64_t id;
    char *workflow; /* the same in each run of one workflow */
    char *name;
    char *url; /* for people */
    MbTrigger trigger;
    bool is_own;  /* the forge says that the branch is this repository's */
    char *branch; /* or a tag; may be "" */
    int64_t pull; /* Gitea gives this instead of the two above; else 0 */
    MbOid commit;
    unsigned attempt; /* from 1 */
    MbCi outcome;     /* MB_CI_PENDING until all of it has finished; MB_CI_NONE if it was cancelled or skipped */
    int64_t created;
    int64_t updated;
} MbRun;

typedef struct {
    int64_t id;
    int64_t check; /* its check run, or 0 */
    char *name;
    unsigned attempt;
    MbCi outcome;
} MbRunJob;

/* For g_ptr_array_sort. */
int mb_runs_newest_first(const void *a, const void *b);

/* The next three return MbRuns, newest first; none where Actions is off, or the token may not list them. */

/* Those of @commit, less the ones that a newer run of the same kind has replaced. */
GPtrArray *mb_forge_list_runs(MbForge *forge, MbOid commit, GError **error);

/* The latest few of a @workflow that @trigger started on a branch called @branch, which may be a fork's. */
GPtrArray *mb_forge_list_past_runs(MbForge *forge, const char *workflow, const char *branch, MbTrigger trigger,
                                   GError **error);

/* The latest few that failed. */
GPtrArray *mb_forge_list_failed_runs(MbForge *forge, GError **error);

/* Whether @run tested the head of @pull. Forks share commits and the names of branches, so neither is enough. */
bool mb_run_is_of_pull(const MbRun *run, const MbPull *pull);

/* Returns the MbRunJobs of its latest attempt. */
GPtrArray *mb_forge_list_run_jobs(MbForge *forge, const MbRun *run, GError **error);

/* Streams the job's log into @sink. It gets nothing if the log has expired, was never sent, or is refused. */
bool mb_forge_read_job_log(MbForge *forge, const MbRunJob *job, MbHttpSink *sink, GError **error);

/* Returns the errors that the forge has noted on the job, as lines: a lost runner shows only there. */
char *mb_forge_read_job_errors(MbForge *forge, const MbRunJob *job, GError **error);

/* Runs the failed jobs again. Stores NULL in *refusal, or why the forge will not, as a phrase in plain text. */
bool mb_forge_rerun(MbForge *forge, const MbRun *run, char **refusal, GError **error);

bool mb_forge_can_rerun(const MbForge *forge);

/* Why one cannot. */
#define MB_NO_RERUNS "Gitea's API cannot run jobs again, so use the button on the run's page"
