/* Runs a sweep's steps in order: verdicts on probes, which may ease the rules; then each branch; then new probes, which
 * get whatever room compat.limit leaves; then the dashboard. */
#include "bot/jobs/compat/sweeping.h"

#include "bot/jobs/retry.h"

void mb_sweep_report_clear(MbSweepReport *report)
{
    g_clear_pointer(&report->results, g_ptr_array_unref);
    g_clear_pointer(&report->skipped, g_ptr_array_unref);
    g_clear_pointer(&report->dashboard, g_free);
}

static void forget_observations(MbSweep *sweep)
{
    g_clear_pointer(&sweep->manifests, mb_manifests_free);
    g_clear_pointer(&sweep->branches, g_ptr_array_unref);
    g_clear_pointer(&sweep->open, g_ptr_array_unref);
    g_clear_pointer(&sweep->rules, g_ptr_array_unref);
    g_clear_pointer(&sweep->former, g_ptr_array_unref);
    g_hash_table_remove_all(sweep->frozen);
}

static void sweep_clear(MbSweep *sweep)
{
    forget_observations(sweep);
    g_hash_table_unref(sweep->frozen);
    g_hash_table_unref(sweep->probed);
    g_hash_table_unref(sweep->probes);
    g_hash_table_unref(sweep->answers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbSweep, sweep_clear)

static bool observe(MbSweep *sweep, GError **error)
{
    MbProject *project = sweep->project;
    sweep->manifests = mb_manifests_new(project->repo, project->config);
    sweep->branches = mb_pins_list_branches(project, sweep->options.branch, sweep->frozen, error);
    sweep->open = sweep->branches ? mb_pins_list_open(project, error) : NULL;
    return sweep->open && mb_sweep_find_rules(sweep, error);
}

/* Takes @step to its end, and reports the result unless it is no news. Returns whether it may have landed, as one
 * that failed may have. */
static bool take(MbSweep *sweep, const char *source, const char *name, MbSweepStep *step, const void *data)
{
    g_autoptr(MbResult) result = NULL;
    MbRetry retry = { .project = sweep->project };
    do {
        MbTip branch = { .name = name };
        mb_result_free(result);
        result = mb_result_new(source, name);
        if (mb_project_read_tip(sweep->project, name, &branch.tip, &retry.error))
            step(sweep, branch, data, result, &retry.error);
    } while (mb_retry_again(&retry, result));
    if (result->status == MB_STATUS_FAILED)
        sweep->has_unseen_probes = true;
    bool may_have_landed = mb_status_has_landed(result->status) || result->status == MB_STATUS_FAILED;
    if (result->status != MB_STATUS_UP_TO_DATE || result->pull_number || step == mb_sweep_apply_rules)
        g_ptr_array_add(sweep->report->results, g_steal_pointer(&result));
    return may_have_landed;
}

static int place_of(const MbSweep *sweep, const char *branch)
{
    for (guint i = 0; i < sweep->branches->len; i++)
        if (g_strcmp0(((const MbRef *)sweep->branches->pdata[i])->name, branch) == 0)
            return (int)i;
    return -1;
}

static int compare_results(const void *a, const void *b, void *sweep)
{
    return place_of(sweep, (*(MbResult *const *)a)->target) - place_of(sweep, (*(MbResult *const *)b)->target);
}

/* A probe changes the rules in the default branch, so they have to come from there. */
static bool may_probe(MbSweep *sweep, const MbPinRule *rule)
{
    const char *home = sweep->project->default_branch;
    if (!mb_rule_invites_probes(rule))
        return false;
    if (!sweep->options.has_own_config && mb_pin_rule_covers_branch(rule, home))
        return true;
    mb_sweep_skip(sweep, "probes for %s: they need a rule that stands on the default branch and covers it",
                  rule->value);
    sweep->has_unseen_probes = true;
    return false;
}

static bool take_up_eased_rules(MbSweep *sweep, GError **error)
{
    MbProject *project = sweep->project;
    forget_observations(sweep);
    g_clear_pointer(&project->config, mb_config_free);
    return mb_remote_fetch(project->remote, error) && mb_project_read_config(project, error) && observe(sweep, error);
}

static bool judge_probes(MbSweep *sweep, GError **error)
{
    MbTip home = { .name = sweep->project->default_branch };
    for (guint i = 0; i < sweep->rules->len; i++) {
        const MbPinRule *rule = sweep->rules->pdata[i];
        if (may_probe(sweep, rule) && take(sweep, "probe", home.name, mb_sweep_judge_probe, rule) &&
            !sweep->project->dry_run && !take_up_eased_rules(sweep, error))
            return false;
    }
    return mb_project_read_tip(sweep->project, home.name, &home.tip, error) && mb_sweep_drop_probes(sweep, home, error);
}

static bool keep_dashboard(MbSweep *sweep, GError **error)
{
    const MbProject *project = sweep->project;
    MbTip home = { .name = project->default_branch };
    bool sees_all = !sweep->options.branch && sweep->options.registries;
    if (!project->forge || project->dry_run || !sees_all || !home.name || !*project->config->compat.dashboard)
        return true;
    if (mb_project_read_tip(sweep->project, home.name, &home.tip, error) && mb_sweep_keep_dashboard(sweep, home, error))
        return true;
    g_prefix_error(error, "cannot keep the dashboard issue (compat.dashboard turns it off): ");
    return false;
}

static void free_result(void *result)
{
    mb_result_free(result);
}

static void free_list(void *list)
{
    g_ptr_array_unref(list);
}

bool mb_sweep(MbProject *project, MbSweepOptions options, MbSweepReport *report, GError **error)
{
    *report = (MbSweepReport){ .results = g_ptr_array_new_with_free_func(free_result),
                               .skipped = g_ptr_array_new_with_free_func(g_free) };
    g_auto(MbSweep) sweep = { .project = project,
                              .options = options,
                              .report = report,
                              .now = g_get_real_time() / G_USEC_PER_SEC,
                              .frozen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              .probed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              .probes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              .answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_list) };
    if (!observe(&sweep, error))
        return false;
    bool probes = place_of(&sweep, project->default_branch) >= 0;
    if (probes && !judge_probes(&sweep, error))
        return false;
    for (guint i = 0; i < sweep.branches->len; i++) {
        const char *name = ((const MbRef *)sweep.branches->pdata[i])->name;
        take(&sweep, "rules", name, mb_sweep_apply_rules, NULL);
        take(&sweep, "releases", name, mb_sweep_follow_releases, NULL);
    }
    for (guint i = 0; probes && i < sweep.rules->len; i++)
        if (may_probe(&sweep, sweep.rules->pdata[i]))
            take(&sweep, "probe", project->default_branch, mb_sweep_open_probe, sweep.rules->pdata[i]);
    g_ptr_array_sort_with_data(report->results, compare_results, &sweep);
    return keep_dashboard(&sweep, error);
}
