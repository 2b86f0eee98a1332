/* `mergebot diagnose`. */
#include <errno.h>
#include <stdio.h>

#include "bot/cli/output.h"
#include "bot/sys/files.h"
#include "bot/sys/log.h"
#include "rules/text.h"
#include "rules/triage/diagnosis.h"

enum {
    CHUNK_SIZE = 64 * 1024,
    SHOWN_MOVE_LIMIT = 20,
};

static char *base_path;

static const GOptionEntry options[] = {
    { "base", 0, 0, G_OPTION_ARG_FILENAME, &base_path, "Compare with the failed log of the base branch", "LOG" },
    G_OPTION_ENTRY_NULL,
};

static const char *const scheme_names[] = {
    [MB_SCHEME_PEP440] = "pep440",
    [MB_SCHEME_CONDA] = "conda",
    [MB_SCHEME_SEMVER] = "semver",
    [MB_SCHEME_MAVEN] = "maven",
};

/* The clone is read in place, which takes no fetch. Returns NULL without an error outside a repository. */
static MbConfig *read_clone_config(const char *directory, GError **error)
{
    g_auto(MbPlace) place = { .in_place = mb_repo_discover(directory, NULL) };
    g_autoptr(MbProject) project = place.in_place ? mb_project_open(&place, NULL, false, error) : NULL;
    return project ? g_steal_pointer(&project->config) : NULL;
}

static MbConfig *read_config(const MbInvocation *invocation, GError **error)
{
    if (invocation->config_file) {
        g_autoptr(GBytes) text = mb_files_read(invocation->config_file, MB_CONFIG_SIZE_LIMIT, error);
        return text ? mb_config_parse(invocation->config_file, text, error) : NULL;
    }
    g_autoptr(GError) fault = NULL;
    MbConfig *config = read_clone_config(invocation->directory ? invocation->directory : ".", &fault);
    if (fault)
        mb_log(MB_LOG_WARNING, "going on without the clone's settings: %s", fault->message);
    return config ? config : mb_config_new_default();
}

static bool is_packed(const char *start, size_t length)
{
    return length >= 4 && (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "\x1f\x8b\x08", 3) == 0);
}

static bool stream(FILE *file, const char *path, MbRunLog *log, GError **error)
{
    g_autofree char *chunk = g_malloc(CHUNK_SIZE);
    for (bool is_first = true; !feof(file); is_first = false) {
        size_t length = fread(chunk, 1, CHUNK_SIZE, file);
        if (ferror(file))
            return mb_fail(error, MB_ERROR_CONFIG, "cannot read the log '%s': %s", path, g_strerror(errno));
        if (is_first && is_packed(chunk, length))
            return mb_fail(error, MB_ERROR_CONFIG, "'%s' is an archive; unpack it, and name the failed job's log",
                           path);
        mb_run_log_feed(log, chunk, length);
    }
    mb_run_log_finish(log);
    return true;
}

/* Leaves *log alone if there is no @path. */
static bool read_log(const char *path, const MbConfig *config, MbRunLog **log, GError **error)
{
    if (!path)
        return true;
    bool is_stdin = g_str_equal(path, "-");
    if (is_stdin && feof(stdin))
        return mb_fail(error, MB_ERROR_CONFIG, "only one log can come from stdin; give the others as files");
    FILE *file = is_stdin ? stdin : fopen(path, "rbe");
    if (!file)
        return mb_fail(error, MB_ERROR_CONFIG, "cannot read the log '%s': %s", path, g_strerror(errno));
    *log = mb_run_log_new(config->triage.infrastructure);
    bool is_read = stream(file, path, *log, error);
    if (!is_stdin)
        fclose(file);
    return is_read;
}

static char *advise_block(const MbDiagnosis *diagnosis)
{
    g_autofree char *block = mb_text_shell_word(diagnosis->block);
    const MbMove *move = diagnosis->suspects->pdata[0];
    g_autofree char *words = g_strdup_printf("CI fails with %s %s", move->name, move->new_version);
    g_autofree char *reason = mb_text_shell_word(words);
    return g_strdup_printf("mergebot block %s --reason %s", block, reason);
}

/* Returns NULL where there is nothing to advise. */
static char *advise(const MbDiagnosis *diagnosis, bool has_green)
{
    if (diagnosis->block)
        return advise_block(diagnosis);
    switch (diagnosis->verdict) {
    case MB_VERDICT_INFRASTRUCTURE:
        return g_strdup("run the failed jobs again");
    case MB_VERDICT_BASE_FAILS:
        return g_strdup("fix the base, then update this branch from it");
    case MB_VERDICT_DRIVER:
        return g_strdup_printf("add `- cuda-driver: \"%s\"` to compat.rules, then run `mergebot sweep`",
                               diagnosis->driver ? diagnosis->driver : "the version that nvidia-smi shows");
    case MB_VERDICT_DEPENDENCY:
        return g_strdup("try the old version of each suspect, then keep the bad one out with `mergebot block`");
    case MB_VERDICT_UNKNOWN:
        break;
    }
    return has_green || !diagnosis->signature ? NULL : g_strdup("give the log of the last green run as well");
}

static void print_moves(const char *heading, const GPtrArray *moves)
{
    if (moves->len > 0)
        printf("\n%s:\n", heading);
    for (guint i = 0; i < MIN(moves->len, SHOWN_MOVE_LIMIT); i++) {
        const MbMove *move = moves->pdata[i];
        printf("  %s %s -> %s%s%s\n", move->name, move->old_version, move->new_version, move->why ? ": " : "",
               move->why ? move->why : "");
    }
    if (moves->len > SHOWN_MOVE_LIMIT)
        printf("  and %u more, which --json lists\n", moves->len - SHOWN_MOVE_LIMIT);
}

static void print_diagnosis(const MbDiagnosis *diagnosis, const char *next)
{
    printf("%s: %s\n", mb_verdict_get_name(diagnosis->verdict), diagnosis->reason);
    for (guint i = 0; i < diagnosis->evidence->len; i++)
        printf("%s  %s\n", i == 0 ? "\nEvidence:\n" : "", (const char *)diagnosis->evidence->pdata[i]);
    if (diagnosis->suspects->len > 0)
        print_moves("Suspects", diagnosis->suspects);
    else
        print_moves("Moved", diagnosis->moves);
    if (next)
        printf("\nNext: %s\n", next);
}

static json_t *describe_moves(const GPtrArray *moves)
{
    json_t *list = json_array();
    for (guint i = 0; i < moves->len; i++) {
        const MbMove *move = moves->pdata[i];
        json_array_append_new(list, json_pack("{s:s, s:s, s:s?, s:s, s:s?}", "scheme", scheme_names[move->scheme],
                                              "name", move->name, "old", move->old_version, "new", move->new_version,
                                              "why", move->why));
    }
    return list;
}

/* Versions by scheme and name. */
static json_t *describe_installed(const GPtrArray *installed)
{
    json_t *schemes = json_object();
    for (guint i = 0; i < installed->len; i++) {
        const MbInstalled *package = installed->pdata[i];
        const char *scheme = scheme_names[package->scheme];
        if (!json_object_get(schemes, scheme))
            json_object_set_new(schemes, scheme, json_object());
        json_object_set_new(json_object_get(schemes, scheme), package->name, json_string(package->version));
    }
    return schemes;
}

static void describe(json_t *output, const MbDiagnosis *diagnosis, const MbRunLog *red, const char *next)
{
    json_object_set_new(output, "verdict", json_string(mb_verdict_get_name(diagnosis->verdict)));
    json_object_set_new(output, "reason", mb_output_text(diagnosis->reason));
    json_object_set_new(output, "evidence", mb_output_texts(diagnosis->evidence));
    json_object_set_new(output, "next", mb_output_text(next));
    json_object_set_new(output, "block", mb_output_text(diagnosis->block));
    json_object_set_new(output, "cuda_driver", mb_output_text(diagnosis->driver));
    json_object_set_new(output, "signature", mb_output_text(diagnosis->signature));
    json_object_set_new(output, "suspects", describe_moves(diagnosis->suspects));
    json_object_set_new(output, "moves", describe_moves(diagnosis->moves));
    json_object_set_new(output, "installed", describe_installed(mb_run_log_get_installed(red)));
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    g_autoptr(MbConfig) config = read_config(invocation, error);
    g_autoptr(MbRunLog) red = NULL;
    g_autoptr(MbRunLog) green = NULL;
    g_autoptr(MbRunLog) base = NULL;
    if (!config || !read_log(invocation->arguments[0], config, &red, error) ||
        !read_log(invocation->arguments[1], config, &green, error) || !read_log(base_path, config, &base, error))
        return MB_EXIT_USAGE;

    g_autoptr(MbDiagnosis) diagnosis = mb_diagnose(&(MbDiagnosisFacts){ .red = red, .green = green, .base = base });
    g_autofree char *next = advise(diagnosis, green != NULL);
    if (invocation->json)
        describe(invocation->output, diagnosis, red, next);
    else
        print_diagnosis(diagnosis, next);
    return MB_EXIT_DONE;
}

const MbCommand mb_command_diagnose = {
    .name = "diagnose",
    .arguments = "RED_LOG [GREEN_LOG]",
    .least_arguments = 1,
    .most_arguments = 2,
    .summary = "Say why a CI job failed, from its log",
    .examples = "  mergebot diagnose red.log green.log         did a dependency move since the last green run?\n"
                "  mergebot diagnose red.log --base main.log   does the base fail in the same way?\n"
                "  gh run view --log-failed 123 | mergebot diagnose -",
    .options = options,
    .run = run,
};
