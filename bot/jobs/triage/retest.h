/* Runs a pull request's failed jobs again, because someone asked. */
#pragma once

#include "bot/jobs/project.h"

/* Runs the failed jobs of the open pull requests whose head is @commit again; triage.reruns does not bound it.
 * Stores in *words what happened, as Markdown. */
bool mb_retest(MbProject *project, MbOid commit, char **words, GError **error);
