/* Decides what the server does about a diagnosed run. */
#pragma once

#include "rules/config.h"
#include "rules/triage/diagnosis.h"

typedef enum {
    MB_STEP_NONE, /* the cause is not known: say nothing */
    MB_STEP_TELL,
    MB_STEP_RERUN,
    MB_STEP_AWAIT_BASE,
    MB_STEP_PIN,
    MB_STEP_CONFIRM, /* see whether the branch stays red: run it again or, if there is a why, wait for a person to */
    MB_STEP_PROPOSE_REVERT,
    MB_STEP_REVERT,
} MbTriageStep;

typedef struct {
    MbTriageStep step;
    const char *why; /* a sentence on why no more is done, or NULL */
} MbTriagePlan;

typedef struct {
    const MbDiagnosis *diagnosis;
    unsigned attempt;             /* from 1 */
    bool is_trusted;              /* the code that wrote the log is the repository's own */
    bool is_bots;                 /* it is a pull request of mergebot's, whose head other jobs look after */
    bool is_live;                 /* the branch that would get a pin takes pins */
    bool has_changed_requirement; /* the change itself may have asked for the release */
} MbFailureFacts;

MbTriagePlan mb_triage_plan(const MbFailureFacts *facts, const MbConfig *config);

/* Of a branch whose failure nothing else explains. */
typedef struct {
    bool parent_was_green; /* the commit's first parent, in the same workflow */
    bool is_read_whole;    /* no failed job's log was missing or cut short */
    bool is_revert;
    bool was_red_before; /* an earlier attempt was just as unexplained */
    unsigned attempt;
    bool has_rival;        /* a version has moved too, the re-run failed in another way, or there is no green log */
    bool is_frozen;        /* the branch */
    bool is_in_older;      /* an older live branch holds the change as well, or a copy */
    int64_t age;           /* seconds since it reached the branch */
    unsigned landed_today; /* other reverts that were let land in the last 24 hours */
} MbCulpritFacts;

MbTriagePlan mb_triage_plan_culprit(const MbCulpritFacts *facts, const MbConfig *config);
