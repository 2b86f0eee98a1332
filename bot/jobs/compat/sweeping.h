/* One sweep, as its parts share it. */
#pragma once

#include "bot/jobs/compat/pins.h"
#include "bot/jobs/compat/sweep.h"
#include "rules/compat/releases.h"

typedef struct {
    MbProject *project;
    MbSweepOptions options;
    MbSweepReport *report;
    int64_t now;
    MbManifests *manifests;
    GPtrArray *branches; /* of MbRef, oldest first */
    GHashTable *frozen;
    GPtrArray *open;        /* of MbOpenPin */
    GPtrArray *rules;       /* borrows the MbPinRules in force: not those that an open `unblock` takes away */
    GPtrArray *former;      /* the MbPinRules that those have replaced */
    GHashTable *probed;     /* the heads of the probes that are still due */
    GHashTable *probes;     /* a rule's value, to how its probe stands, as a phrase */
    GHashTable *answers;    /* lookup.c's memory */
    bool has_unseen_probes; /* a fault has hidden whether some probe is still due */
    unsigned outages[MB_SCHEME_MAVEN + 1];
    unsigned misses; /* counts the questions that a registry should have answered and did not */
} MbSweep;

/* One piece of work on one branch. It may leave @result at MB_STATUS_AGAIN. */
typedef bool MbSweepStep(MbSweep *sweep, MbTip branch, const void *data, MbResult *result, GError **error);

/* lookup.c */

typedef struct {
    MbScheme scheme;
    const char *name;
} MbPackage;

void mb_sweep_skip(MbSweep *sweep, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Each notes why it gives NULL. The first lends its list. */
const GPtrArray *mb_sweep_get_releases(MbSweep *sweep, MbPackage package);
GPtrArray *mb_sweep_list_needs(MbSweep *sweep, MbPackage package, const char *version);

/* Says where to look @ban's package up, going by how the MbManifests in @files name it. */
MbPackage mb_sweep_locate(const MbSweep *sweep, const GPtrArray *files, const MbBan *ban);

/* Whether @dependency is the package of @ban. */
bool mb_sweep_names(const MbSweep *sweep, const MbBan *ban, const MbDependency *dependency);

/* Whether a rule other than @except keeps @release of @dependency off @branch. */
bool mb_sweep_forbids(const MbSweep *sweep, const char *branch, const MbDependency *dependency,
                      const MbPackageRelease *release, const MbPinRule *except);

/* offers.c */

/* Stores CI's verdict on the proposal's pull request, if that holds just the change to @tree; else MB_CI_NONE. */
bool mb_sweep_read_ci(const MbProposal *proposal, MbOid tree, MbCi *verdict, GError **error);

/* As mb_pins_offer, within compat.limit. It lands only if @words allow it, compat.merge does, and CI is green. */
bool mb_sweep_offer(MbSweep *sweep, MbProposal *proposal, const MbPins *pins, MbPinWords words, MbResult *result,
                    GError **error);

/* Takes a head that has been merged or withdrawn out of sweep->open. */
void mb_sweep_forget(MbSweep *sweep, const char *head);

/* in_force.c: fills in sweep->rules and sweep->former. */
bool mb_sweep_find_rules(MbSweep *sweep, GError **error);

/* floors.c: adds to @clashes an MbPinNote for each dependency in @files that cannot be installed under @rule. */
void mb_sweep_check_floors(MbSweep *sweep, const GPtrArray *files, const MbPinRule *rule, GPtrArray *clashes);

MbSweepStep mb_sweep_apply_rules;     /* apply.c */
MbSweepStep mb_sweep_follow_releases; /* upkeep.c */

/* probe.c. Its steps take a rule that invites probes, and the default branch. */
MbSweepStep mb_sweep_judge_probe;
MbSweepStep mb_sweep_open_probe;

/* Withdraws the probes into @branch that no rule calls for any more. */
bool mb_sweep_drop_probes(MbSweep *sweep, MbTip branch, GError **error);

/* dashboard.c */
bool mb_sweep_keep_dashboard(MbSweep *sweep, MbTip home, GError **error);
