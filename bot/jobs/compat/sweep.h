/* Brings every live branch in line with the rules on releases. Git and the forge hold all its state. */
#pragma once

#include "bot/jobs/project.h"
#include "bot/jobs/result.h"
#include "bot/registry/registry.h"

typedef struct {
    const char *branch;       /* the only one to act on, or NULL */
    MbRegistries *registries; /* NULL to read none */
    bool has_own_config;      /* the rules are not those of the default branch */
} MbSweepOptions;

typedef struct {
    GPtrArray *results; /* of MbResult, oldest branch first; their source is "rules", "releases" or "probe" */
    GPtrArray *skipped; /* sentences */
    bool registry_failed;
    char *dashboard; /* the address, or NULL */
} MbSweepReport;

void mb_sweep_report_clear(MbSweepReport *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbSweepReport, mb_sweep_report_clear)

/* Fills in @report, on failure too. A fault on one branch is a result, and a registry's is something skipped. */
bool mb_sweep(MbProject *project, MbSweepOptions options, MbSweepReport *report, GError **error);

/* Stores whether a sweep has a branch out that it will act on once CI has spoken. */
bool mb_sweep_awaits_ci(MbProject *project, bool *awaits, GError **error);
