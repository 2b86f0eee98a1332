/* Decides what the server does about a diagnosed run. */
#include "rules/triage/plan.h"

static MbTriagePlan tell(const char *why)
{
    return (MbTriagePlan){ MB_STEP_TELL, why };
}

static MbTriagePlan plan_pin(const MbFailureFacts *facts, const char *rule)
{
    if (!facts->is_trusted)
        return tell("Nothing is pinned, since the run may hold a fork's code, which can write anything into a log.");
    if (!rule)
        return tell("Nothing is pinned, since the evidence does not settle which release to keep out.");
    if (facts->has_changed_requirement)
        return tell("Nothing is pinned, since the requirements were changed here, and may ask for that release.");
    if (facts->is_bots)
        return tell("Nothing is pinned for a pull request of mergebot's own.");
    if (!facts->is_live)
        return tell("Nothing is pinned, since the base is no live branch.");
    return (MbTriagePlan){ MB_STEP_PIN, NULL };
}

MbTriagePlan mb_triage_plan(const MbFailureFacts *facts, const MbConfig *config)
{
    switch (facts->diagnosis->verdict) {
    case MB_VERDICT_INFRASTRUCTURE:
        if (facts->attempt > config->triage.reruns)
            return tell("It is not run again, since it has had the re-runs that `triage.reruns` allows.");
        return (MbTriagePlan){ MB_STEP_RERUN, NULL };
    case MB_VERDICT_BASE_FAILS:
        return facts->is_bots ? tell(NULL) : (MbTriagePlan){ MB_STEP_AWAIT_BASE, NULL };
    case MB_VERDICT_DEPENDENCY:
        return plan_pin(facts, facts->diagnosis->block);
    case MB_VERDICT_DRIVER:
        return plan_pin(facts, facts->diagnosis->driver);
    case MB_VERDICT_UNKNOWN:
        break;
    }
    return (MbTriagePlan){ MB_STEP_NONE, NULL };
}

static const char *why_not_to_land(const MbCulpritFacts *facts, const MbConfig *config)
{
    if (facts->has_rival)
        return "It is only proposed, since the logs leave room for another cause.";
    if (facts->is_frozen)
        return "It is only proposed, since the branch is frozen.";
    if (facts->is_in_older)
        return "It is only proposed, since an older branch holds the change too.";
    if (facts->age > config->revert.within)
        return "It is only proposed, since the change is older than `revert.within`.";
    if (facts->landed_today >= config->revert.per_day)
        return "It is only proposed, since `revert.per-day` is used up.";
    return NULL;
}

MbTriagePlan mb_triage_plan_culprit(const MbCulpritFacts *facts, const MbConfig *config)
{
    if (config->revert.culprit == MB_CULPRIT_OFF || !facts->parent_was_green || !facts->is_read_whole)
        return (MbTriagePlan){ MB_STEP_NONE, NULL };
    if (facts->is_revert)
        return tell("It is a revert itself, so a person has to decide.");
    if (!facts->was_red_before && facts->attempt > config->triage.reruns)
        return (MbTriagePlan){ MB_STEP_CONFIRM, "It has had the re-runs that `triage.reruns` allows." };
    if (!facts->was_red_before)
        return (MbTriagePlan){ MB_STEP_CONFIRM, NULL };
    if (config->revert.culprit == MB_CULPRIT_PROPOSE)
        return (MbTriagePlan){ MB_STEP_PROPOSE_REVERT, NULL };
    const char *why = why_not_to_land(facts, config);
    return (MbTriagePlan){ why ? MB_STEP_PROPOSE_REVERT : MB_STEP_REVERT, why };
}
