/* `mergebot store copy`. */
#include "bot/store/store.h"
#include "bot/cli/output.h"
#include "bot/server/settings.h"
#include "bot/sys/log.h"

static char *settings_file;

static const GOptionEntry options[] = {
    { "settings", 0, 0, G_OPTION_ARG_FILENAME, &settings_file, "Read the server's settings from FILE", "FILE" },
    G_OPTION_ENTRY_NULL,
};

static bool check_usage(const MbInvocation *invocation, GError **error)
{
    if (invocation->repo || invocation->config_file)
        return mb_fail(error, MB_ERROR_CONFIG, "a store is copied whole: leave out --repo and --config");
    if (g_regex_match_simple("://[^/@]*:.*@|password=", invocation->arguments[0], G_REGEX_RAW, 0))
        return mb_fail(error, MB_ERROR_CONFIG,
                       "other users can read a password among the arguments; put it in PGPASSWORD or PGPASSFILE");
    return true;
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    g_autoptr(MbServerSettings) settings =
        check_usage(invocation, error) ? mb_server_settings_read(settings_file, false, error) : NULL;
    MbStoreCopy copy = { 0 };
    if (!settings || !mb_store_copy(invocation->arguments[0], settings->store, invocation->dry_run, &copy, error))
        return MB_EXIT_FAILED;
    json_object_set_new(invocation->output, "from", mb_output_text(copy.from));
    json_object_set_new(invocation->output, "to", mb_output_text(copy.to));
    json_object_set_new(invocation->output, "rows", json_integer(copy.rows));
    mb_log(MB_LOG_INFO, "%s %" G_GINT64_FORMAT " rows from '%s' to '%s'.",
           invocation->dry_run ? "Dry run: would copy" : "Copied", copy.rows, copy.from, copy.to);
    g_free(copy.from);
    g_free(copy.to);
    return MB_EXIT_DONE;
}

const MbCommand mb_command_store_copy = {
    .name = "store copy",
    .arguments = "FROM",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Copy a stopped server's store into the empty one that the settings name",
    .examples = "  MERGEBOT_STORE=postgresql://mergebot@db/mergebot mergebot store copy store.db\n"
                "  mergebot store copy /var/lib/mergebot/store.db --settings /etc/mergebot/server.yml",
    .options = options,
    .run = run,
};
