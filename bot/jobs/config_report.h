/* Reports on a repository's configuration where its maintainers will see it. */
#pragma once

#include "bot/jobs/project.h"

/* Sets the status `mergebot/config` on the commit that last changed the file: a failure that says @fault or, for NULL,
 * a success. Safe to repeat. A token that may not set statuses is only logged. */
bool mb_config_report(MbProject *project, const char *fault, GError **error);
