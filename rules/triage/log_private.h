/* What a finished log holds, for the files that judge it. */
#pragma once

#include "rules/triage/driver.h"
#include "rules/triage/findings.h"
#include "rules/triage/log.h"

/* Lends those of the steps that failed; where the log marks none, those of the last step that has any. */
const MbFindings *mb_run_log_get_findings(const MbRunLog *log);
const MbDriverWarning *mb_run_log_get_driver_warning(const MbRunLog *log);

/* Lends the package, or NULL if the log does not show it. */
const MbInstalled *mb_run_log_find_installed(const MbRunLog *log, MbScheme scheme, const char *name);
