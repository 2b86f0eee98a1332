/* What the server says about a failed run. Whatever comes from a log or a workflow stays text. */
#pragma once

#include "rules/objects.h"
#include "rules/triage/diagnosis.h"

/* Ends the one comment on a pull request. */
#define MB_TRIAGE_MARKER "<!-- mergebot:triage -->"

typedef struct {
    const char *workflow;
    const char *job;
    const char *url; /* of the run */
    const MbDiagnosis *diagnosis;
} MbFailedJob;

/* Returns a section of the comment: the finding, its evidence and then @action, which is Markdown and may be empty. */
char *mb_triage_tell(const MbFailedJob *failure, const char *action);

/* Returns the finding and its last line of evidence as one line of plain text: for a rule, a revert or the audit log.
 */
char *mb_triage_summarize(const MbFailedJob *failure);

/* Returns the comment for when none of the earlier findings holds at @commit, where CI has passed or not. */
char *mb_triage_retract(MbOid commit, bool has_passed);
