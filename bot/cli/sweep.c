/* `mergebot sweep`. */
#include "bot/jobs/compat/sweep.h"
#include "bot/cli/output.h"
#include "bot/sys/log.h"

static char *branch;
static gboolean offline;

static const GOptionEntry options[] = {
    { "branch", 0, 0, G_OPTION_ARG_FILENAME, &branch, "Act on this branch alone", "NAME" },
    { "offline", 0, 0, G_OPTION_ARG_NONE, &offline, "Read no registry", NULL },
    G_OPTION_ENTRY_NULL,
};

/* A proposal is a sweep's usual outcome, and calls for no more than a review. */
static MbExit exit_for(const MbSweepReport *report)
{
    return report->registry_failed ? MB_EXIT_FAILED : mb_exit_for_proposals(report->results);
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    MbProject *project = mb_invocation_open_project(invocation, error);
    if (!project)
        return MB_EXIT_FAILED;
    g_autoptr(MbRegistries) registries = offline ? NULL : mb_registries_new(&(MbRegistrySettings){ 0 });
    g_auto(MbSweepReport) report = { 0 };
    mb_sweep(project, (MbSweepOptions){ branch, registries, invocation->config_file != NULL }, &report, error);

    for (guint i = 0; i < report.results->len; i++)
        mb_output_result(report.results->pdata[i], invocation);
    for (guint i = 0; i < report.skipped->len; i++)
        mb_log(MB_LOG_INFO, "Skipped: %s", (const char *)report.skipped->pdata[i]);
    if (report.dashboard)
        mb_log(MB_LOG_INFO, "Dashboard: %s", report.dashboard);
    json_object_set_new(invocation->output, "skipped", mb_output_texts(report.skipped));
    json_object_set_new(invocation->output, "dashboard", mb_output_text(report.dashboard));
    return exit_for(&report);
}

const MbCommand mb_command_sweep = {
    .name = "sweep",
    .arguments = "",
    .summary = "Bring every live branch in line with the rules on releases",
    .examples = "  mergebot sweep --dry-run               show the plan\n"
                "  mergebot sweep                         propose pins, and probe new releases\n"
                "  mergebot sweep --offline --branch v2   apply the rules to one branch, reading no registry",
    .options = options,
    .changes_branches = true,
    .run = run,
};
