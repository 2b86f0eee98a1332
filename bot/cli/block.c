/* `mergebot block` and `mergebot unblock`. */
#include "bot/jobs/compat/block.h"
#include "bot/cli/output.h"
#include "bot/sys/log.h"

static char *reason;
static char *address;
static char *when;
static char *review;
static char *branch;

#define BRANCH_OPTION                                                                                                  \
    {                                                                                                                  \
        "branch", 0, 0, G_OPTION_ARG_FILENAME, &branch, "Act on this branch only", "NAME"                              \
    }

static const GOptionEntry block_options[] = {
    { "reason", 0, 0, G_OPTION_ARG_FILENAME, &reason, "What the releases break (required)", "TEXT" },
    { "link", 0, 0, G_OPTION_ARG_FILENAME, &address, "Where to read more, such as the upstream issue", "URL" },
    { "when", 0, 0, G_OPTION_ARG_FILENAME, &when, "Only on branches that admit one of these too", "REQUIREMENT" },
    { "review", 0, 0, G_OPTION_ARG_FILENAME, &review, "When to look at the block again", "YYYY-MM-DD" },
    BRANCH_OPTION,
    G_OPTION_ENTRY_NULL,
};

static const GOptionEntry unblock_options[] = { BRANCH_OPTION, G_OPTION_ENTRY_NULL };

/* A proposal is what was asked for, so it needs no person in the sense of the exit status. */
static MbExit conclude(const MbProject *project, const GPtrArray *results)
{
    if (!results)
        return MB_EXIT_FAILED;
    if (branch && g_strcmp0(branch, project->default_branch) != 0)
        mb_log(MB_LOG_INFO, "The rules are on the default branch, and stay as they are.");
    return mb_exit_for_proposals(results);
}

static MbPinRule *read_rule(const char *requirement, GError **error)
{
    if (!reason) {
        mb_fail(error, MB_ERROR_CONFIG, "say what the releases break, with --reason TEXT");
        return NULL;
    }
    g_autoptr(MbPinRule) rule = mb_pin_rule_new(MB_PIN_BLOCK, requirement, error);
    const char *const details[][2] = {
        { "reason", reason }, { "link", address }, { "when", when }, { "review", review }
    };
    for (size_t i = 0; rule && i < G_N_ELEMENTS(details); i++)
        if (details[i][1] && !mb_pin_rule_set(rule, details[i][0], details[i][1], error))
            return NULL;
    return g_steal_pointer(&rule);
}

static MbExit run_block(MbInvocation *invocation, GError **error)
{
    g_autoptr(MbPinRule) rule = read_rule(invocation->arguments[0], error);
    MbProject *project = rule ? mb_invocation_open_project(invocation, error) : NULL;
    g_autoptr(GPtrArray) results =
        project ? mb_block(project, rule, (MbBlockOptions){ branch, mb_output_result, invocation }, error) : NULL;
    return conclude(project, results);
}

static MbExit run_unblock(MbInvocation *invocation, GError **error)
{
    const MbBlockOptions options = { branch, mb_output_result, invocation };
    MbProject *project = mb_invocation_open_project(invocation, error);
    g_autoptr(GPtrArray) results = project ? mb_unblock(project, invocation->arguments[0], options, error) : NULL;
    return conclude(project, results);
}

const MbCommand mb_command_block = {
    .name = "block",
    .arguments = "REQUIREMENT --reason TEXT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Keep the releases that match out of every manifest",
    .examples = "  mergebot block 'jax>=0.3.15' --reason 'removes config.omnistaging_enabled'\n"
                "  mergebot block 'transformers==4.52.*' --when 'torch<2.5' --reason 'NameError at import'\n"
                "  mergebot block 'lodash@4.17.20' --reason 'breaks templates' --branch release/2.x",
    .options = block_options,
    .changes_branches = true,
    .run = run_block,
};

const MbCommand mb_command_unblock = {
    .name = "unblock",
    .arguments = "PACKAGE",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Lift a block, and take out what it put in",
    .examples = "  mergebot unblock jax               lift every block of jax\n"
                "  mergebot unblock 'jax==0.4.36'     lift one of several",
    .options = unblock_options,
    .changes_branches = true,
    .run = run_unblock,
};
