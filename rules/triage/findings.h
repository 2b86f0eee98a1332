/* What went wrong in one or more steps of a job. Its size is fixed, whatever the log's. */
#pragma once

#include "rules/triage/phrases.h"
#include "rules/triage/signature.h"
#include "rules/triage/trace.h"

#define MB_FAILURE_LIMIT 64
#define MB_ERROR_LINE_LIMIT 4

typedef enum {
    MB_FAILURE_EXCEPTION,
    MB_FAILURE_BUILD,
    MB_FAILURE_RESOLVER,
    MB_FAILURE_TEST,
} MbFailureKind;

typedef struct {
    MbFailureKind kind;
    char text[MB_QUOTE_SIZE];
    MbTrace trace;
} MbFailure;

/* A line that speaks of the infrastructure. */
typedef struct {
    unsigned phrases; /* 0 for none */
    char text[MB_QUOTE_SIZE];
} MbFault;

typedef struct {
    size_t failure_count;
    MbFailure failures[MB_FAILURE_LIMIT]; /* the first distinct ones that no fault explains */
    MbSignature signature;                /* of all such */

    /* Lines that merely call themselves errors. Programs that pass print those too, so they count only by themselves.
     */
    size_t error_count;
    char errors[MB_ERROR_LINE_LIMIT][MB_QUOTE_SIZE];
    MbSignature error_signature;

    MbFault fault; /* what made it fail, if that was the infrastructure */
} MbFindings;

/* Lends what an exception or a failed test says, without the test's name; else NULL. */
const char *mb_failure_get_message(const MbFailure *failure);

void mb_findings_clear(MbFindings *findings);
bool mb_findings_are_empty(const MbFindings *findings);
void mb_findings_add_failure(MbFindings *findings, const MbFailure *failure, uint64_t hash);
void mb_findings_add_error(MbFindings *findings, const char *text);

/* Adds those of a later failed step. */
void mb_findings_merge(MbFindings *findings, const MbFindings *later);

const MbSignature *mb_findings_get_signature(const MbFindings *findings);
