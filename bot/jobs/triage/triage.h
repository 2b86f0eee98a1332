/* Looks into failed workflow runs, and acts on what their logs show.
 *
 * 1. Runs are read from the forge, at their latest attempt. A repeat gives no second re-run, comment or pull request.
 * 2. Only a log that the repository's own code wrote can lead to a pin or a revert.
 * 3. The store's notes spare work and hold who waits. What must not be lost is noted before it is acted on. */
#pragma once

#include "bot/jobs/project.h"
#include "bot/registry/registry.h"
#include "bot/store/store.h"

/* The prefix of the notes that exist while even a green run may call for something. */
#define MB_TRIAGE_DUE "triage/due/"
/* The prefix of all its notes: there are some once it has met a workflow run. */
#define MB_TRIAGE_NOTES "triage/"

typedef struct {
    MbProject *project;
    MbRegistries *registries;
    MbStore *store;
    const MbJob *job;
    void (*record)(const void *data, const char *what, const char *outcome, const char *reason, const char *url);
    const void *data;
} MbTriageSetting;

/* Looks at the runs of @commit. Given none, it catches up on what failed in the last day and on all that waits. */
bool mb_triage(const MbTriageSetting *setting, MbOid commit, GError **error);
