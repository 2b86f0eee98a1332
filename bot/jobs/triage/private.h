/* One round of triage, as its parts share it. */
#pragma once

#include "bot/forge/reply.h"
#include "bot/forge/runs.h"
#include "bot/jobs/compat/pins.h"
#include "bot/jobs/triage/triage.h"
#include "rules/triage/plan.h"
#include "rules/triage/words.h"

/* The prefixes of the notes, and what follows each. */
#define MB_NOTE_PULL MB_TRIAGE_NOTES "pull/"       /* a number: the runs that were looked into, or a draft comment */
#define MB_NOTE_TOLD MB_TRIAGE_DUE "pull/"         /* a number: its comment has a finding; what it waits for */
#define MB_NOTE_RUN MB_TRIAGE_NOTES "run/"         /* an id: how far a branch's run was looked into */
#define MB_NOTE_SUSPECT MB_TRIAGE_NOTES "suspect/" /* an id: the run's first unexplained attempt, and how it failed */
#define MB_NOTE_REVERT MB_TRIAGE_NOTES "revert/"   /* a commit: when its revert was let land */
#define MB_NOTE_LANDING MB_TRIAGE_DUE "revert/"    /* a commit: that revert waits for its checks */

typedef struct {
    const MbTriageSetting *setting;
    MbProject *project;
    int64_t now;
    MbManifests *manifests;
    GPtrArray *live; /* of MbRef, oldest first */
    GHashTable *frozen;
    GHashTable *histories; /* history.c's memory */
} MbTriage;

/* notes.c. A note is a JSON object; one that does not exist reads as an empty one. */
json_t *mb_triage_read_note(const MbTriage *triage, const char *name, GError **error);

/* Drops it if @note is NULL. */
bool mb_triage_write_note(const MbTriage *triage, const char *name, const json_t *note, GError **error);
GPtrArray *mb_triage_list_notes(const MbTriage *triage, const char *prefix, GError **error);
void mb_triage_record(const MbTriage *triage, const char *subject, const char *outcome, const char *reason,
                      const char *url);

/* history.c */

bool mb_triage_is_live(const MbTriage *triage, const char *branch);

/* Stores whether @run tested a commit of this repository's branch of that name, and not a fork's or a tag. */
bool mb_triage_is_branch_run(const MbTriage *triage, const MbRun *run, bool *is_of_branch, GError **error);

/* Lends the recent such MbRuns of @workflow on @branch that have passed or failed, newest first. */
const GPtrArray *mb_triage_get_history(MbTriage *triage, const char *workflow, const char *branch, GError **error);

/* Lends the newest green one of @runs that came before @red, or NULL. */
const MbRun *mb_triage_find_green(const GPtrArray *runs, const MbRun *red);

/* finding.c */

typedef struct {
    const MbRun *red;
    const MbRun *green; /* the last good run of the repository's own code, or NULL */
    const MbRun *base;  /* the base's latest run if that has failed, or NULL */
    bool is_trusted;
} MbRunsToCompare;

typedef struct {
    char *job;
    MbDiagnosis *diagnosis; /* NULL if no job has failed */
    MbFailedJob failure;    /* borrows the two */
    bool is_read_whole;
    bool has_green_log;
} MbFinding;

void mb_finding_clear(MbFinding *finding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbFinding, mb_finding_clear)

/* Reads the logs of the failed jobs, and stores the diagnosis that says most. */
bool mb_triage_find(const MbTriage *triage, MbRunsToCompare runs, MbFinding *finding, GError **error);

/* remedy.c. Each adds to @action, in Markdown, what became of it. */

bool mb_triage_rerun(const MbTriage *triage, const MbRun *run, GString *action, GError **error);

/* Returns what that adds if the forge agrees. */
char *mb_triage_describe_rerun(const MbTriage *triage, const MbRun *run);

/* Returns the rule that @finding calls for; NULL if there is none. */
MbPinRule *mb_triage_make_rule(const MbFinding *finding);

/* Stores in *is_deferred whether compat.limit has kept it back. */
bool mb_triage_pin(const MbTriage *triage, const MbPinRule *rule, const char *branch, GString *action,
                   bool *is_deferred, GError **error);

/* Stores whether @commit's manifests keep out what @rule does. */
bool mb_triage_has_pin(const MbTriage *triage, const MbPinRule *rule, MbTip commit, bool *has_pin, GError **error);

/* Fails with the error of @result, if trying again may cure that. */
bool mb_triage_check_result(const MbResult *result, GError **error);

/* Stores whether the changes from @before to @after may be what brought in the release that @rule keeps out. */
bool mb_triage_changes_requirement(const MbTriage *triage, const MbPinRule *rule, MbOid before, MbOid after,
                                   bool *changes, GError **error);

/* branch.c: @run has failed, and is a live branch's. */
bool mb_triage_branch_run(MbTriage *triage, const MbRun *run, GError **error);

/* culprit.c: nothing else explains that. */
bool mb_triage_blame(MbTriage *triage, const MbRun *run, const MbFinding *finding, GError **error);

/* Takes the reverts that wait for their checks further. */
bool mb_triage_resume_reverts(MbTriage *triage, GError **error);

/* pull.c: @runs are those of the head of @pull, which is open. */
bool mb_triage_pull(MbTriage *triage, const MbPull *pull, const GPtrArray *runs, GError **error);

/* waiting.c. @waits is a JSON array. */

/* Adds that the base has to pass @run's workflow; with a @rule, at a commit that has that pin. */
void mb_triage_add_wait(json_t *waits, const MbRun *run, const MbPinRule *rule);

/* If all @waits are over, updates @pull unless it is a fork's or @is_updated, and stores the comment that says so;
 * else stores NULL. */
bool mb_triage_end_waits(MbTriage *triage, const MbPull *pull, const GPtrArray *runs, const json_t *waits,
                         bool is_updated, char **words, GError **error);
