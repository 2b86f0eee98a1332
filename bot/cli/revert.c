/* `mergebot revert`. */
#include "bot/jobs/revert.h"
#include "bot/cli/output.h"

static char *reason;
static char *branch;
static gboolean merge;

static const GOptionEntry revert_options[] = {
    { "reason", 0, 0, G_OPTION_ARG_FILENAME, &reason, "What the change breaks (required)", "TEXT" },
    { "branch", 0, 0, G_OPTION_ARG_FILENAME, &branch, "Act on this branch only: the others keep the change", "NAME" },
    { "merge", 0, 0, G_OPTION_ARG_NONE, &merge, "Land it and forward it, as far as the branches' rules allow", NULL },
    G_OPTION_ENTRY_NULL,
};

static MbExit run(MbInvocation *invocation, GError **error)
{
    if (!reason) {
        mb_fail(error, MB_ERROR_CONFIG, "say what the change breaks, with --reason TEXT");
        return MB_EXIT_USAGE;
    }
    const MbRevertOptions options = { .change = invocation->arguments[0],
                                      .reason = reason,
                                      .branch = branch,
                                      .may_land = merge,
                                      .on_result = mb_output_result,
                                      .data = invocation };
    MbProject *project = mb_invocation_open_project(invocation, error);
    g_autoptr(GPtrArray) results = project ? mb_revert(project, options, error) : NULL;
    if (!results)
        return MB_EXIT_FAILED;
    return merge ? mb_exit_for_results(results) : mb_exit_for_proposals(results);
}

const MbCommand mb_command_revert = {
    .name = "revert",
    .arguments = "COMMIT|#PR --reason TEXT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Take a change out of the branches that hold it",
    .examples = "  mergebot revert '#1993' --reason 'a test needs changes'     quote the #, or the shell drops it\n"
                "  mergebot revert 6c970612 --reason 'leaks memory' --merge\n"
                "  mergebot revert 6c970612 --reason 'too risky for 2.x' --branch release/2.x",
    .options = revert_options,
    .changes_branches = true,
    .run = run,
};
