/* Reads the output of one step of a job for its failures, and tells the real ones from faults of the infrastructure. */
#pragma once

#include "rules/triage/findings.h"

typedef struct MbStep MbStep;

MbStep *mb_step_new(void);
void mb_step_free(MbStep *step);
void mb_step_read(MbStep *step, const MbRunLine *line, unsigned phrases);

/* Adds what the step has shown to @findings, and starts afresh. With @replaces, that takes the place of what was there,
 * unless it is nothing. */
void mb_step_end(MbStep *step, MbFindings *findings, bool replaces);
