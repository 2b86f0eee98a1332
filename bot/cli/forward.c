/* `mergebot forward`. */
#include "bot/jobs/forward.h"
#include "bot/cli/output.h"
#include "bot/sys/log.h"

static char *to;
static gboolean allow_newer;

static const GOptionEntry options[] = {
    { "to", 0, 0, G_OPTION_ARG_FILENAME, &to, "Make one hop, into TARGET", "TARGET" },
    { "allow-newer", 0, 0, G_OPTION_ARG_NONE, &allow_newer, "Forward a branch that a newer one was merged into", NULL },
    G_OPTION_ENTRY_NULL,
};

static void show_route(MbInvocation *invocation, const MbRoute *route)
{
    static const char *const flows[] = { [MB_FLOW_CHAIN] = "chain", [MB_FLOW_TO_LAST] = "to-last" };
    json_object_set_new(invocation->output, "chain",
                        json_pack("{s:o, s:s?, s:o}", "branches", mb_output_texts(route->chain), "flow",
                                  flows[route->flow], "reasons", mb_output_texts(route->reasons)));

    g_autoptr(GString) links = g_string_new(NULL);
    for (guint i = 0; i < route->chain->len; i++)
        g_string_append_printf(links, "%s%s", i > 0 ? " < " : "", (const char *)route->chain->pdata[i]);
    mb_log(MB_LOG_INFO, "Chain: %s", links->len > 0 ? links->str : "none");
    for (guint i = 0; i < route->reasons->len; i++)
        mb_log(MB_LOG_INFO, "  %s", (const char *)route->reasons->pdata[i]);
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    const char *branch = invocation->arguments[0];
    MbProject *project = mb_invocation_open_project(invocation, error);
    if (!project)
        return MB_EXIT_FAILED;
    g_autoptr(MbRoute) route =
        mb_survey_route(project->repo, project->config, project->default_branch, branch, to, error);
    if (!route)
        return MB_EXIT_FAILED;

    show_route(invocation, route);
    if (route->hops->len == 0)
        mb_log(MB_LOG_INFO, "Nothing to do: '%s' flows into no other branch.", branch);
    g_autoptr(GPtrArray) results =
        mb_forward(project, route, (MbForwardOptions){ allow_newer, mb_output_result, invocation });
    return mb_exit_for_results(results);
}

const MbCommand mb_command_forward = {
    .name = "forward",
    .arguments = "BRANCH",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Merge a branch into the next one, and on down the chain",
    .examples = "  mergebot forward branch-25.10 --dry-run    show the chain and the plan\n"
                "  mergebot forward branch-25.10              merge it all the way\n"
                "  mergebot forward release/1.4 --to main     make one hop\n"
                "  mergebot --repo acme/app forward v1.3      work without a clone",
    .options = options,
    .changes_branches = true,
    .run = run,
};
