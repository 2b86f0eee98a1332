/* Reads the command line and runs one command. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "bot/cli/output.h"
#include "bot/sys/log.h"

#define ADDRESS_OF(name) &mb_command_##name,
static const MbCommand *const commands[] = { MB_COMMANDS(ADDRESS_OF) };

static MbInvocation invocation;
static gboolean wants_help;
static gboolean wants_version;
static gboolean quiet;
static gboolean verbose;

/* "Filenames" are GLib's word for arguments that stay the bytes they were, in any locale. */
static const GOptionEntry common_options[] = {
    { "directory", 'C', 0, G_OPTION_ARG_FILENAME, &invocation.directory, "Use the clone at DIR (default: here)",
      "DIR" },
    { "repo", 0, 0, G_OPTION_ARG_FILENAME, &invocation.repo, "Use this repository, with no clone", "OWNER/NAME|URL" },
    { "config", 0, 0, G_OPTION_ARG_FILENAME, &invocation.config_file, "Read the settings from FILE", "FILE" },
    { "dry-run", 'n', 0, G_OPTION_ARG_NONE, &invocation.dry_run, "Show the plan and change nothing", NULL },
    { "json", 0, 0, G_OPTION_ARG_NONE, &invocation.json, "Print one JSON object on stdout", NULL },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print only results, warnings and errors", NULL },
    { "verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose, "Also log each call to the forge", NULL },
    { "help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Show this help", NULL },
    { "version", 0, 0, G_OPTION_ARG_NONE, &wants_version, "Show the version", NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &invocation.arguments, NULL, NULL },
    G_OPTION_ENTRY_NULL,
};

static bool takes_value(const GOptionEntry *options, const char *word)
{
    for (const GOptionEntry *option = options; option && option->long_name; option++) {
        bool is_long = g_str_has_prefix(word, "--") && g_str_equal(word + 2, option->long_name);
        bool is_short = option->short_name && word[1] == option->short_name && word[2] == '\0';
        if (is_long || is_short)
            return option->arg != G_OPTION_ARG_NONE;
    }
    return false;
}

/* Removes the first word that is neither an option nor its value, and returns it; or NULL. */
static const char *take_word(GPtrArray *words)
{
    for (guint i = 1; i < words->len; i++) {
        const char *word = words->pdata[i];
        if (word[0] != '-')
            return g_ptr_array_remove_index(words, i);
        bool skips = !g_str_equal(word, "--") && takes_value(common_options, word);
        for (size_t c = 0; c < G_N_ELEMENTS(commands); c++)
            skips = skips || takes_value(commands[c]->options, word);
        i += skips;
    }
    return NULL;
}

static const MbCommand *find_command(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_strcmp0(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

/* The commands that @name is the first word of, or all for NULL. */
static GPtrArray *find_family(const char *name)
{
    GPtrArray *family = g_ptr_array_new();
    g_autofree char *prefix = name ? g_strconcat(name, " ", NULL) : g_strdup("");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_has_prefix(commands[i]->name, prefix))
            g_ptr_array_add(family, (void *)commands[i]);
    return family;
}

/* Removes the command's name, which is one word or two, and returns it; or NULL. */
static char *take_name(GPtrArray *words)
{
    const char *first = take_word(words);
    if (g_strcmp0(first, "help") == 0) {
        wants_help = true;
        first = take_word(words);
    }
    g_autoptr(GPtrArray) family = find_family(first);
    return first ? g_strjoin(" ", first, family->len ? take_word(words) : NULL, NULL) : NULL;
}

static void print_options(const GOptionEntry *options)
{
    for (const GOptionEntry *option = options; option && option->long_name && option->description; option++) {
        const char flag[] = { '-', option->short_name, ',', '\0' };
        g_autofree char *usage = g_strjoin(" ", option->long_name, option->arg_description, NULL);
        printf("  %-3s --%-21s %s\n", option->short_name ? flag : "", usage, option->description);
    }
}

static void print_help(const char *name, const MbCommand *command)
{
    g_autoptr(GPtrArray) family = find_family(name);
    if (command) {
        printf("Usage: mergebot %s %s [OPTION...]\n\n%s.\n\nOptions:\n", command->name, command->arguments,
               command->summary);
        print_options(command->options);
    } else {
        printf("Usage: mergebot %s%sCOMMAND ... [OPTION...]\n\n%sCommands (each has a --help of its own):\n",
               name ? name : "", name ? " " : "",
               name ? "" : "Keeps a project's version branches merged forward and installable.\n\n");
        for (guint i = 0; i < family->len; i++) {
            const MbCommand *member = family->pdata[i];
            printf("  %-16s %s\n", member->name, member->summary);
        }
        printf("\nOptions:\n");
    }
    print_options(common_options);
    printf("\nExamples:\n%s\n\n"
           "The forge's token comes from GH_TOKEN, GITHUB_TOKEN or the file that MERGEBOT_TOKEN_FILE names.\n"
           "Exit status: 0 done or on its way, 1 a person is needed, 2 wrong usage or configuration, 3 a failure.\n",
           (command ? command : (const MbCommand *)family->pdata[0])->examples);
}

static bool parse_options(const MbCommand *command, GPtrArray *words, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_add_main_entries(context, common_options, NULL);
    if (command && command->options)
        g_option_context_add_main_entries(context, command->options, NULL);

    g_autoptr(GError) fault = NULL;
    int count = (int)words->len;
    char **vector = (char **)words->pdata;
    /* A script that asked for JSON gets it for a usage error too. */
    bool asks_json = g_strv_contains((const char *const *)vector, "--json");
    if (!g_option_context_parse(context, &count, &vector, &fault)) {
        invocation.json = asks_json;
        return mb_fail(error, MB_ERROR_CONFIG, "%s; see 'mergebot %s%s--help'", fault->message,
                       command ? command->name : "", command ? " " : "");
    }
    if (!invocation.arguments)
        invocation.arguments = g_new0(char *, 1);
    return true;
}

static bool refuse_name(const char *name, GError **error)
{
    g_autofree char *first = g_strndup(name, strcspn(name, " "));
    g_autoptr(GPtrArray) family = find_family(first);
    if (!family->len)
        return mb_fail(error, MB_ERROR_CONFIG, "there is no command '%s'; 'mergebot --help' lists them", name);
    g_autoptr(GString) choices = g_string_new(NULL);
    for (guint i = 0; i < family->len; i++)
        g_string_append_printf(choices, "%s'%s'", i ? ", " : "", ((const MbCommand *)family->pdata[i])->name);
    return mb_fail(error, MB_ERROR_CONFIG, "there is no command '%s', but there is %s; see 'mergebot %s --help'", name,
                   choices->str, first);
}

static bool check_usage(const char *name, const MbCommand *command, GError **error)
{
    if (!name)
        return mb_fail(error, MB_ERROR_CONFIG, "name a command; 'mergebot --help' lists them");
    if (!command)
        return refuse_name(name, error);
    guint count = g_strv_length(invocation.arguments);
    if (count < command->least_arguments || count > command->most_arguments)
        return mb_fail(error, MB_ERROR_CONFIG, "usage: mergebot %s %s; see 'mergebot %s --help'", name,
                       command->arguments, name);
    return true;
}

static MbExit run(const MbCommand *command, GError **error)
{
    mb_git_init();
    MbExit code = command->run(&invocation, error);
    if (*error && invocation.project)
        mb_remote_note_failure(invocation.project->remote, *error);
    else if (!*error && invocation.dry_run && command->changes_branches)
        mb_log(MB_LOG_INFO, "Dry run: nothing was changed.");
    g_clear_pointer(&invocation.project, mb_project_free);
    return code;
}

static MbExit dispatch(char **argv, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, NULL, true);
    for (char **word = argv; *word; word++)
        g_ptr_array_add(words, *word);
    g_autofree char *name = take_name(words);
    g_autoptr(GPtrArray) family = find_family(name);
    const MbCommand *command = find_command(name);
    if (!parse_options(command, words, error))
        return MB_EXIT_USAGE;

    if (wants_version || (wants_help && (command || family->len))) {
        invocation.json = false;
        if (wants_version)
            printf("mergebot %s\n", MB_VERSION);
        else
            print_help(name, command);
        return MB_EXIT_DONE;
    }
    if (!check_usage(name, command, error) || !command)
        return MB_EXIT_USAGE;
    mb_log_set_level(verbose ? MB_LOG_DEBUG : quiet ? MB_LOG_WARNING : MB_LOG_INFO);
    return run(command, error);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN); /* a peer that hangs up is an error to report */
    invocation.output = json_pack("{s:[]}", "results");

    g_autoptr(GError) error = NULL;
    MbExit code = dispatch(argv, &error);
    if (error) {
        mb_log(MB_LOG_ERROR, "%s", error->message);
        json_object_set_new(invocation.output, "error", mb_output_text(error->message));
        code = mb_exit_for_error((MbErrorCode)error->code);
    }
    if (invocation.json) {
        json_object_set_new(invocation.output, "dry_run", json_boolean(invocation.dry_run));
        json_dumpf(invocation.output, stdout, JSON_INDENT(2));
        putchar('\n');
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        mb_log(MB_LOG_ERROR, "cannot write to stdout");
        return MB_EXIT_FAILED;
    }
    return (int)code;
}
