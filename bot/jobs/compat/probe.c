/* Lets the project's CI judge the newest release that a rule keeps out.
 *
 * 1. A probe is the eased rule itself, with its pins, as a pull request into the default branch: merging it is all that
 *    a green verdict calls for there. The other branches follow the rule.
 * 2. Its head is named after the release, so a pull request that was closed is the record that it has been tried. One
 *    that was withdrawn has had no verdict. */
#include "bot/git/history.h"
#include "bot/jobs/comment.h"
#include "bot/jobs/compat/sweeping.h"

typedef struct {
    MbSweep *sweep;
    MbTip branch;
    const MbPinRule *rule;
    MbResult *result;
    MbPackageRelease release; /* borrows its version */
    char *subject;            /* `jax 0.3.17` */
    MbPinRule *eased;         /* NULL if there is nothing to try */
    MbProposal *proposal;
    MbPins *pins;
    bool is_admitted;  /* by some manifest of the probe that kept it out before */
    bool is_refused;   /* by some other, so that CI may never install it */
    bool is_forbidden; /* by another rule */
} Probe;

static void probe_clear(Probe *probe)
{
    g_free(probe->subject);
    mb_pin_rule_free(probe->eased);
    mb_proposal_free(probe->proposal);
    mb_pins_free(probe->pins);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Probe, probe_clear)

/* Says how the probe stands, where that is not a pull request's status. */
static bool conclude(Probe *probe, const char *phrase)
{
    char *text = g_strconcat(probe->subject, " ", phrase, NULL);
    g_hash_table_insert(probe->sweep->probes, g_strdup(probe->rule->value), text);
    return mb_result_set(probe->result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "%s", text);
}

static bool find_candidate(Probe *probe, GError **error)
{
    MbSweep *sweep = probe->sweep;
    g_autoptr(GPtrArray) files = mb_manifests_list(sweep->manifests, probe->branch.tip, error);
    if (!files)
        return false;
    MbPackage package = mb_sweep_locate(sweep, files, probe->rule->ban);
    const GPtrArray *releases = mb_sweep_get_releases(sweep, package);
    const char *newest = releases ? mb_releases_get_newest(package.scheme, releases) : NULL;
    if (releases && !newest)
        mb_sweep_skip(sweep, "probes of %s: the registry has no release of it", package.name);
    if (!newest) {
        sweep->has_unseen_probes = true;
        return true;
    }
    for (guint i = 0; i < releases->len; i++)
        if (((const MbPackageRelease *)releases->pdata[i])->version == newest)
            probe->release = *(const MbPackageRelease *)releases->pdata[i];
    probe->subject = g_strconcat(probe->rule->ban->package, " ", newest, NULL);
    g_autoptr(GError) fault = NULL;
    probe->eased = mb_rule_ease(probe->rule, package.scheme, releases, newest, &fault);
    if (fault)
        mb_sweep_skip(sweep, "the probe of %s: %s", probe->subject, fault->message);
    return true;
}

/* conda gets a release later than PyPI, and CI would pass on the old one meanwhile. */
static bool is_to_be_had(Probe *probe, const MbBan *candidate, const MbDependency *dependency)
{
    const MbPackage package = { mb_dialect_get_scheme(dependency->dialect), dependency->name };
    const GPtrArray *releases = mb_sweep_get_releases(probe->sweep, package);
    for (guint i = 0; releases && i < releases->len; i++)
        if (mb_ban_covers(candidate, package.scheme, ((const MbPackageRelease *)releases->pdata[i])->version))
            return true;
    return false;
}

static void check_lock(Probe *probe, const MbManifest *file)
{
    g_autoptr(GPtrArray) held = mb_lock_find_versions(file->path, file->text, probe->rule->ban->package,
                                                      probe->sweep->project->config->compat.aliases);
    if (held->len == 0 || g_ptr_array_find_with_equal_func(held, probe->release.version, g_str_equal, NULL))
        return;
    probe->is_refused = true;
    mb_pin_notes_add(probe->pins->remarks, file->path, 0, "holds another release: see that CI has installed %s",
                     probe->subject);
}

static bool work_out(Probe *probe, GError **error)
{
    MbSweep *sweep = probe->sweep;
    g_autoptr(GPtrArray) lift = g_ptr_array_new();
    g_autoptr(GPtrArray) impose = g_ptr_array_new();
    g_autoptr(GPtrArray) keep = g_ptr_array_copy(sweep->rules, NULL, NULL);
    g_ptr_array_add(lift, probe->rule->ban);
    g_ptr_array_add(impose, probe->eased);
    g_ptr_array_remove(keep, (void *)probe->rule);
    const MbPinRequest request = { .branch = probe->branch, .lift = lift, .keep = keep, .impose = impose };
    if (!(probe->pins = mb_pins_work_out(sweep->manifests, request, error)))
        return false;

    g_autofree char *exactly = g_strconcat("==", probe->release.version, NULL);
    g_autoptr(MbBan) candidate = mb_ban_for_package(probe->rule->ban, exactly, error);
    g_autoptr(GPtrArray) files = candidate ? mb_manifests_list(sweep->manifests, probe->pins->tree, error) : NULL;
    for (guint i = 0; files && i < files->len; i++) {
        const MbManifest *file = files->pdata[i];
        if (file->refresh && file->text)
            check_lock(probe, file);
        for (guint k = 0; k < file->dependencies->len; k++) {
            const MbDependency *dependency = file->dependencies->pdata[k];
            if (!mb_sweep_names(sweep, candidate, dependency))
                continue;
            probe->is_forbidden |=
                mb_sweep_forbids(sweep, probe->branch.name, dependency, &probe->release, probe->rule);
            bool admits = mb_ban_overlaps(candidate, dependency->dialect, dependency->range);
            probe->is_admitted |= admits;
            if (admits && is_to_be_had(probe, candidate, dependency))
                continue;
            probe->is_refused = true;
            mb_pin_notes_add(probe->pins->remarks, file->path, mb_dependency_line(dependency, file->text),
                             "%s %s: see that CI has installed it",
                             admits ? "has a registry that does not show" : "still keeps out", probe->subject);
        }
    }
    return files != NULL;
}

static bool was_tried(const Probe *probe, bool *tried, GError **error)
{
    const MbProposal *proposal = probe->proposal;
    MbForge *forge = probe->sweep->project->forge;
    *tried = false;
    if (!forge || proposal->pull)
        return true;
    g_autoptr(GPtrArray) pulls = mb_forge_find_pulls(forge, proposal->head, proposal->target, error);
    for (guint i = 0; pulls && i < pulls->len; i++)
        *tried = *tried || mb_marker_read(((const MbPull *)pulls->pdata[i])->body).stage != MB_STAGE_WITHDRAWN;
    return pulls != NULL;
}

static bool withdraw(Probe *probe, const char *note, GError **error)
{
    mb_sweep_forget(probe->sweep, probe->proposal->head);
    return mb_proposal_withdraw(probe->proposal, note, error);
}

static bool finish_tried(Probe *probe, GError **error)
{
    return withdraw(probe, "", error) && conclude(probe, "has had its probe, and is not tried again");
}

static bool close_red(Probe *probe, GError **error)
{
    MbProject *project = probe->sweep->project;
    g_autoptr(MbPull) pull = g_steal_pointer(&probe->proposal->pull);
    const char *note = "Closed: CI failed with this release, so the rule stays, and the release is not tried again. "
                       "A newer one will be.";
    probe->result->pull_number = pull->number;
    probe->result->pull_url = g_strdup(pull->url);
    return (project->dry_run || (mb_comment_once(project->forge, pull, note, MB_OUTCOME_MARKER, false, error) &&
                                 mb_forge_close_pull(project->forge, pull, pull->body, error))) &&
           finish_tried(probe, error);
}

/* A failure says nothing of the release if CI fails without it too. */
static bool weigh_red(Probe *probe, GError **error)
{
    MbProject *project = probe->sweep->project;
    const MbProposal *proposal = probe->proposal;
    g_autoptr(MbCommit) head = mb_commit_read(project->repo, proposal->head_tip, error);
    g_autoptr(GHashTable) without = NULL;
    if (!head || (head->parent_count > 0 && !(without = mb_forge_read_checks(project->forge, head->parents[0], error))))
        return false;
    if (!without || mb_ci_sum(without, NULL) != MB_CI_RED)
        return close_red(probe, error);
    if (!project->dry_run && !mb_oid_equal(head->parents[0], probe->branch.tip))
        return withdraw(probe, "Closed: CI failed without this release too. It is tried again on the new tip.", error);
    probe->result->pull_number = proposal->pull->number;
    probe->result->pull_url = g_strdup(proposal->pull->url);
    return mb_result_set(probe->result, MB_STATUS_WAITING, proposal->head_tip,
                         "the probe of %s waits for '%s' itself to pass CI", probe->subject, probe->branch.name);
}

static bool offer(Probe *probe, GError **error)
{
    MbCi verdict = MB_CI_NONE;
    if (!mb_pins_record(probe->pins, probe->sweep->project->repo, probe->rule, probe->eased, error) ||
        !mb_sweep_read_ci(probe->proposal, probe->pins->tree, &verdict, error))
        return false;
    if (probe->pins->locks->len > 0) /* CI has failed on the stale lock, or installed the old release from it */
        verdict = MB_CI_NONE;
    if (verdict == MB_CI_RED)
        return weigh_red(probe, error);

    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    g_ptr_array_add(rules, probe->eased);
    const MbPinWords words = { "Try", probe->subject,
                               "This admits a new release, so that CI can judge it. If CI passes, merging this eases "
                               "the rule, and the other branches follow. If it fails, mergebot closes this.",
                               rules, !probe->is_refused };
    if (!mb_sweep_offer(probe->sweep, probe->proposal, probe->pins, words, probe->result, error))
        return false;
    if (verdict == MB_CI_GREEN && probe->result->status == MB_STATUS_PROPOSED)
        mb_result_set(probe->result, MB_STATUS_PROPOSED, probe->result->commit,
                      "CI has passed with %s; merge '%s' to ease the rule", probe->subject, probe->proposal->head);
    return true;
}

static bool run(Probe *probe, bool opens, GError **error)
{
    MbSweep *sweep = probe->sweep;
    if (!find_candidate(probe, error))
        return false;
    if (!probe->eased)
        return mb_result_set(probe->result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "no release to try");
    if (!(probe->proposal = mb_pins_observe(sweep->project, "probe", probe->subject, probe->branch, true, error)))
        return false;
    bool is_out = mb_oid_is_set(probe->proposal->head_tip);
    if (opens ? g_hash_table_contains(sweep->probed, probe->proposal->head) && is_out : !is_out)
        return mb_result_set(probe->result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "not this step's to do");
    g_hash_table_add(sweep->probed, g_strdup(probe->proposal->head));

    bool tried = false;
    if (!was_tried(probe, &tried, error) || (!tried && !work_out(probe, error)))
        return false;
    if (tried)
        return finish_tried(probe, error);
    if (probe->is_forbidden || !probe->is_admitted || !probe->pins->has_changed)
        return withdraw(probe, "Closed: this would no longer make CI install the release.", error) &&
               conclude(probe, probe->is_forbidden ? "is not probed while another rule keeps it out"
                                                   : "is not probed: lifting the rule's pins would not let it in");
    return offer(probe, error);
}

bool mb_sweep_judge_probe(MbSweep *sweep, MbTip branch, const void *rule, MbResult *result, GError **error)
{
    g_auto(Probe) probe = { .sweep = sweep, .branch = branch, .rule = rule, .result = result };
    return run(&probe, false, error);
}

bool mb_sweep_open_probe(MbSweep *sweep, MbTip branch, const void *rule, MbResult *result, GError **error)
{
    g_auto(Probe) probe = { .sweep = sweep, .branch = branch, .rule = rule, .result = result };
    return run(&probe, true, error);
}

bool mb_sweep_drop_probes(MbSweep *sweep, MbTip branch, GError **error)
{
    g_autoptr(GPtrArray) heads = mb_repo_list_branches(sweep->project->repo, error);
    g_autofree char *ending = g_strconcat("--", branch.name, NULL);
    for (guint i = 0; heads && !sweep->has_unseen_probes && i < heads->len; i++) {
        const char *head = ((const MbRef *)heads->pdata[i])->name;
        if (!g_str_has_prefix(head, MB_BOT_BRANCH_PREFIX "probe/") || !g_str_has_suffix(head, ending) ||
            g_hash_table_contains(sweep->probed, head))
            continue;
        const MbProposalQuery query = { head, branch.name, branch.tip, branch.tip, "", false };
        g_autoptr(MbProposal) proposal = mb_proposal_observe(sweep->project, query, error);
        if (!proposal)
            return false;
        if (proposal->has_people) /* someone is at work on it */
            continue;
        if (!mb_proposal_withdraw(proposal, "Closed: there is another release to try, or the rule has changed.", error))
            return false;
        mb_sweep_forget(sweep, head);
    }
    return heads != NULL;
}
