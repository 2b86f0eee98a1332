/* `mergebot serve`. */
#include "bot/cli/command.h"
#include "bot/git/budget.h"
#include "bot/server/server.h"

static char *settings_file;

static const GOptionEntry options[] = {
    { "settings", 0, 0, G_OPTION_ARG_FILENAME, &settings_file, "Read the server's settings from FILE", "FILE" },
    G_OPTION_ENTRY_NULL,
};

static MbExit run(MbInvocation *invocation, GError **error)
{
    if (invocation->dry_run || invocation->repo || invocation->config_file) {
        mb_fail(error, MB_ERROR_CONFIG,
                "a server takes no --dry-run, --repo or --config: MERGEBOT_OWNERS names its repositories, each has its "
                "own mergebot.yml, and --settings names the server's file");
        return MB_EXIT_USAGE;
    }
    int64_t budget = 0; /* each job reads it again; a mistake would fail them all */
    if (!mb_budget_read(&budget, error))
        return MB_EXIT_USAGE;
    g_autoptr(MbServerSettings) settings = mb_server_settings_read(settings_file, true, error);
    return settings && mb_serve(settings, error) ? MB_EXIT_DONE : MB_EXIT_FAILED;
}

const MbCommand mb_command_serve = {
    .name = "serve",
    .arguments = "",
    .summary = "Take webhooks, and keep every chain of an organisation in step",
    .examples = "  MERGEBOT_OWNERS=acme MERGEBOT_WEBHOOK_SECRET_FILE=secret.txt mergebot serve\n"
                "  mergebot serve --settings /etc/mergebot/server.yml",
    .options = options,
    .run = run,
};
