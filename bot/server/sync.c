/* Brings one repository's chain in step, from git's state alone.
 *
 * 1. The server acts only where there is a configuration file or a history of forward merges, and never on defaults in
 *    the place of a broken configuration.
 * 2. What it finds unforwarded when it first may act is the backlog. A branch leaves that when it moves, when a
 *    delivery names it, or when someone starts its forward by hand. The backlog is stored before anything is pushed.
 * 3. A hop that was in step and has not moved costs no call to the forge.
 * 4. A sync that takes up no hop depends on the refs alone. The standing then rests at them, and a reconcile that finds
 *    the same ones need not sync. */
#include "bot/git/digest.h"
#include "bot/git/history.h"
#include "bot/jobs/compat/sweep.h"
#include "bot/jobs/config_report.h"
#include "bot/jobs/forward.h"
#include "bot/jobs/forward/remind.h"
#include "bot/server/gate.h"
#include "bot/server/metrics.h"
#include "bot/server/server.h"
#include "bot/sys/log.h"
#include "rules/text.h"

#define UP_TO_DATE "up-to-date"
#define BACKLOG "backlog"

enum {
    NEW_BRANCH_SECONDS = 60 * 60 /* how long before its push a new branch's last commit may have been made */
};

typedef struct {
    const MbVisit *visit;
    MbStanding *standing;
    GError *failure; /* the first that trying again may cure; the other hops go on meanwhile */
} Sync;

static bool pause_repository(Sync *sync, const char *why, bool is_broken, GError **error)
{
    const MbVisit *visit = sync->visit;
    if (g_strcmp0(visit->before->paused, why) != 0) {
        if (is_broken && !mb_config_report(visit->project, why, error))
            return false;
        mb_visit_record(visit, "read the settings", is_broken ? "paused" : "idle", why, NULL);
    }
    for (guint i = 0; is_broken && i < visit->before->links->len; i++) {
        const MbStandingLink *link = visit->before->links->pdata[i];
        mb_standing_add_link(sync->standing, link->name, link->state);
    }
    sync->standing->paused = g_strdup(why);
    sync->standing->is_broken = is_broken;
    return mb_visit_save(visit, sync->standing, error);
}

static GHashTable *copy_backlog(GHashTable *backlog)
{
    GHashTable *copy = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, backlog);
    for (void *branch, *tip; g_hash_table_iter_next(&iterator, &branch, &tip);)
        g_hash_table_insert(copy, g_strdup(branch), g_strdup(tip));
    return copy;
}

static bool was_link(const MbStanding *standing, const char *name)
{
    for (guint i = 0; i < standing->links->len; i++)
        if (g_str_equal(((const MbStandingLink *)standing->links->pdata[i])->name, name))
            return true;
    return false;
}

static bool is_backlog(const MbVisit *visit, const MbLink *link)
{
    const MbStanding *before = visit->before;
    bool turns_it_on = !before->backlog && before->paused && g_strcmp0(link->name, visit->project->default_branch) == 0;
    if (!turns_it_on && g_strv_contains((const char *const *)visit->job->hints, link->name))
        return false;
    if (!before->backlog || g_strcmp0(g_hash_table_lookup(before->backlog, link->name), link->tip.hex) == 0)
        return true;
    /* An old branch that a change of the settings has brought into the chain. */
    return !was_link(before, link->name) && link->time < before->time - NEW_BRANCH_SECONDS;
}

static void note_links(Sync *sync, const MbChain *chain)
{
    static const char *const states[] = {
        [MB_STATE_OPEN] = "open", [MB_STATE_FROZEN] = "frozen", [MB_STATE_CLOSED] = "closed"
    };
    g_clear_pointer(&sync->standing->backlog, g_hash_table_unref);
    sync->standing->backlog = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        mb_standing_add_link(sync->standing, link->name, states[link->state]);
        if (is_backlog(sync->visit, link))
            g_hash_table_insert(sync->standing->backlog, g_strdup(link->name), g_strdup(link->tip.hex));
    }
}

/* A stop that has no pull request would otherwise show on the operator's page alone. */
static void tell_maintainers(Sync *sync, MbStandingHop *hop)
{
    g_autofree char *line = mb_text_line(hop->reason);
    g_autoptr(GError) error = NULL;
    if (mb_forge_set_status(sync->visit->project->forge, hop->source_tip, "mergebot/chain", MB_MARK_FAILURE, line,
                            &error))
        return;
    mb_log(MB_LOG_WARNING, "cannot report that the chain has stopped: %s", error->message);
    if (error->code == MB_ERROR_FORGE)
        return;
    hop->source_tip = MB_NO_OID; /* so that it is news to the next try */
    g_clear_pointer(&sync->standing->rests_at, g_free);
    if (!sync->failure)
        sync->failure = g_steal_pointer(&error);
}

/* Adds @hop to the standing with what is known of it from before, and audits it if it is news. */
static MbStandingHop *note_hop(Sync *sync, MbStandingHop hop, const char *outcome, bool is_stuck_unseen)
{
    const MbStandingHop *before = mb_standing_find_hop(sync->visit->before, hop.source, hop.target);
    bool is_behind = !g_str_equal(hop.status, UP_TO_DATE);
    bool goes_on = before && before->since && (before->pull == hop.pull || !hop.pull || !before->pull) &&
                   g_str_equal(before->status, BACKLOG) == g_str_equal(hop.status, BACKLOG);
    hop.since = !is_behind ? 0 : goes_on ? before->since : sync->standing->time;
    hop.was_reminded = is_behind && goes_on && before->was_reminded;

    bool is_news =
        before ? !g_str_equal(before->status, outcome) || (is_behind && !g_str_equal(before->reason, hop.reason))
               : !g_str_equal(outcome, UP_TO_DATE);
    if (is_news) {
        g_autofree char *what = g_strdup_printf("forward %s to %s", hop.source, hop.target);
        mb_visit_record(sync->visit, what, outcome, hop.reason, hop.url);
        mb_metrics_count(MB_COUNT_FORWARDS, outcome);
    }
    if (is_stuck_unseen && (is_news || !before || !mb_oid_equal(before->source_tip, hop.source_tip)))
        tell_maintainers(sync, &hop);
    return mb_standing_add_hop(sync->standing, &hop);
}

static void note_plainly(Sync *sync, const MbHop *hop, MbOid source_tip, const char *status, const char *reason)
{
    const MbStandingHop known = { hop->source, hop->target, (char *)status, (char *)reason, .source_tip = source_tip };
    note_hop(sync, known, status, g_str_equal(status, mb_status_get_name(MB_STATUS_FAILED)));
}

static void note_failure(Sync *sync, const MbResult *result)
{
    if (result->fault == MB_ERROR_RATE_LIMIT) {
        g_clear_error(&sync->failure);
        mb_fail_rate_limit(&sync->failure, result->retry_time, "%s", result->reason);
    } else if (result->fault != MB_ERROR_CONFIG && !sync->failure) {
        mb_fail(&sync->failure, result->fault, "%s to %s: %s", result->source, result->target, result->reason);
    }
}

static void forward(Sync *sync, const MbHop *hop, MbOid source_tip)
{
    MbProject *project = sync->visit->project;
    g_clear_pointer(&sync->standing->rests_at, g_free);
    g_autoptr(MbResult) result = mb_forward_hop(project, hop);
    const char *outcome = mb_status_get_name(result->status);
    const MbStandingHop seen = { .source = hop->source,
                                 .target = hop->target,
                                 .status = (char *)(mb_status_has_landed(result->status) ? UP_TO_DATE : outcome),
                                 .reason = result->reason,
                                 .source_tip = source_tip,
                                 .pull = result->pull_number,
                                 .url = result->pull_url };
    MbStandingHop *noted = note_hop(sync, seen, outcome, result->status == MB_STATUS_CONFLICT && !result->pull_number);
    if (result->stale && mb_status_has_landed(result->status))
        mb_visit_record(sync->visit, "correct stale versions", "proposed", result->stale->reason,
                        result->stale->pull_url);
    if (result->status == MB_STATUS_FAILED)
        note_failure(sync, result);

    int64_t patience = project->config->forward.remind_after;
    bool needs_person = result->status == MB_STATUS_CONFLICT || result->status == MB_STATUS_PROPOSED;
    if (needs_person && noted->pull && !noted->was_reminded && patience > 0 && !sync->failure &&
        sync->standing->time - noted->since >= patience)
        noted->was_reminded = mb_remind(project, result, sync->standing->time - noted->since, &sync->failure);
}

static bool take_hop(Sync *sync, const MbHop *hop, GError **error)
{
    MbRepo *repo = sync->visit->project->repo;
    MbOid source;
    MbOid target;
    bool has_arrived = false;
    bool is_under_way = false;
    if (!mb_repo_branch_tip(repo, hop->source, &source, error) ||
        !mb_repo_branch_tip(repo, hop->target, &target, error) ||
        !mb_history_contains(repo, target, source, &has_arrived, error) ||
        !mb_forward_is_under_way(repo, hop, &is_under_way, error))
        return false;
    const MbStandingHop *before = mb_standing_find_hop(sync->visit->before, hop->source, hop->target);
    bool is_old = g_strcmp0(g_hash_table_lookup(sync->standing->backlog, hop->source), source.hex) == 0;
    bool was_in_step = before && g_str_equal(before->status, UP_TO_DATE) && mb_oid_equal(before->source_tip, source);
    g_autofree char *advice = g_strdup_printf(
        "it was behind when the server first looked; `mergebot forward %s`, or the next push, forwards it",
        hop->source);

    bool is_held = false;
    if (!has_arrived && before && before->pull && !mb_gate_is_held(sync->visit, before->pull, &is_held, error))
        return false;
    if (is_held) {
        g_clear_pointer(&sync->standing->rests_at, g_free);
        MbStandingHop held = *before;
        held.status = (char *)mb_status_get_name(MB_STATUS_WAITING);
        held.reason = (char *)"its pull request is on hold";
        note_hop(sync, held, held.status, false);
        return true;
    }
    if (has_arrived)
        g_hash_table_remove(sync->standing->backlog, hop->source);
    if (is_under_way || !(is_old || (has_arrived && was_in_step)))
        forward(sync, hop, source);
    else
        note_plainly(sync, hop, source, has_arrived ? UP_TO_DATE : BACKLOG, has_arrived ? "nothing to merge" : advice);
    return true;
}

static bool take_hops(Sync *sync, const MbChain *chain, GError **error)
{
    for (guint i = 0; i + 1 < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        if (link->state == MB_STATE_CLOSED)
            continue;
        g_autoptr(GError) doubt = NULL;
        g_autoptr(MbRoute) route = mb_route_through(chain, link->name, &doubt);
        const MbHop next = { link->name, ((const MbLink *)chain->links->pdata[i + 1])->name, MB_STATE_OPEN };
        if (!route)
            note_plainly(sync, &next, link->tip, mb_status_get_name(MB_STATUS_FAILED), doubt->message);
        else if (route->hops->len > 0 && !take_hop(sync, route->hops->pdata[0], error))
            return false;
    }
    return true;
}

/* Stores the backlog beside the hops as they last stood. */
static bool save_backlog(const Sync *sync, GError **error)
{
    MbStanding interim = *sync->standing;
    interim.rests_at = NULL;
    interim.hops = sync->visit->before->hops;
    return sync->visit->before->backlog || mb_visit_save(sync->visit, &interim, error);
}

bool mb_visit_sync(const MbVisit *visit, GError **error)
{
    g_autoptr(MbStanding) standing = mb_standing_parse(NULL);
    standing->time = g_get_real_time() / G_USEC_PER_SEC;
    standing->backlog = visit->before->backlog ? copy_backlog(visit->before->backlog) : NULL;
    Sync sync = { visit, standing, NULL };

    MbProject *project = visit->project;
    g_autofree char *digest = mb_digest_of_fetched(project->remote, NULL);
    standing->rests_at = digest ? mb_standing_describe_rest(digest) : NULL;
    g_autoptr(MbChain) chain = NULL;
    g_autofree char *broken = NULL;
    if (!mb_visit_survey(visit, &chain, &broken, error))
        return false;
    if (!chain)
        return pause_repository(&sync, broken, true, error);
    if (visit->before->is_broken && !mb_config_report(project, NULL, error))
        return false;
    if (!mb_chain_invites(chain, project->config)) {
        g_clear_pointer(&standing->backlog, g_hash_table_unref);
        return pause_repository(&sync,
                                "It has no mergebot.yml and no history of forward merges; add the file to turn "
                                "forwarding on.",
                                false, error);
    }

    note_links(&sync, chain);
    /* After the last rule has gone, one more sweep clears the dashboard. */
    standing->has_rules = visit->before->has_rules || project->config->compat.rules->len > 0;
    bool ok = mb_sweep_awaits_ci(project, &standing->awaits_ci, error) && save_backlog(&sync, error) &&
              take_hops(&sync, chain, error) && mb_visit_save(visit, standing, error);
    g_autoptr(GError) failure = sync.failure;
    if (ok && failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return ok && !sync.failure;
}
