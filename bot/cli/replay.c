/* `mergebot replay`. */
#include "bot/jobs/replay.h"

#include <stdio.h>
#include <unistd.h>

#include "bot/cli/output.h"
#include "bot/jobs/survey/past.h"
#include "rules/text.h"

static char *limit_text;

static const GOptionEntry options[] = {
    { "limit", 0, 0, G_OPTION_ARG_FILENAME, &limit_text, "Replay only the newest N merges", "N" },
    G_OPTION_ENTRY_NULL,
};

static const struct {
    const char *name;
    const char *meaning;
    bool is_listed; /* each such merge gets a line of its own */
} outcomes[MB_REPLAY_OUTCOMES] = {
    [MB_REPLAY_CLEAN_SAME] = { "clean-same", "no conflict; lands as git merges it", false },
    [MB_REPLAY_CLEAN_HELD] = { "clean-held", "no conflict, but a person is asked", true },
    [MB_REPLAY_LANDED_SAME] = { "landed-same", "resolved and landed; equals what people committed", false },
    [MB_REPLAY_LANDED_DIFFERS] = { "landed-differs", "resolved and landed; people committed something else", true },
    [MB_REPLAY_PROPOSED_SAME] = { "proposed-same", "resolved and proposed; equals what people committed", false },
    [MB_REPLAY_PROPOSED_DIFFERS] = { "proposed-differs", "resolved and proposed; people committed something else",
                                     true },
    [MB_REPLAY_LEFT] = { "left", "a conflict that is left to a person", true },
    [MB_REPLAY_FAILED] = { "failed", "could not be replayed", true },
};

static json_t *replay_to_json(const MbReplay *replay)
{
    const MbPastMerge *past = replay->past;
    return json_pack("{s:s, s:o, s:o, s:s, s:s, s:s, s:o, s:o, s:o}", "merge", past->merge.hex, "source",
                     mb_output_text(past->source), "target", mb_output_text(past->target), "source_tip",
                     past->source_tip.hex, "target_tip", past->target_tip.hex, "outcome",
                     outcomes[replay->outcome].name, "conflicts", mb_output_texts(replay->conflicts), "reason",
                     mb_output_text(replay->reason), "diff", mb_output_text(replay->diff));
}

static void add_to_json(json_t *output, const GPtrArray *replays, const guint *counts)
{
    for (guint i = 0; i < replays->len; i++)
        json_array_append_new(json_object_get(output, "results"), replay_to_json(replays->pdata[i]));
    json_t *summary = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        json_object_set_new(summary, outcomes[i].name, json_integer(counts[i]));
    json_object_set_new(output, "summary", summary);
}

/* A terminal would act on a file's control characters. A pipe gets the bytes as they are. */
static void print_diff(const char *diff)
{
    if (!isatty(STDOUT_FILENO)) {
        fputs(diff, stdout);
        return;
    }
    while (*diff) {
        size_t length = strcspn(diff, "\t\n");
        g_autofree char *piece = g_strndup(diff, length);
        g_autofree char *shown = mb_text_line(piece);
        fputs(shown, stdout);
        diff += length;
        if (*diff)
            putchar(*diff++);
    }
}

static void print_replay(const MbReplay *replay)
{
    const MbPastMerge *past = replay->past;
    g_autofree char *text =
        g_strdup_printf("%-16s  %.10s  %s -> %s%s%s", outcomes[replay->outcome].name, past->merge.hex, past->source,
                        past->target, replay->reason ? "  " : "", replay->reason ? replay->reason : "");
    g_autofree char *line = mb_text_line(text);
    puts(line);
    if (replay->diff) {
        print_diff(replay->diff);
        putchar('\n');
    }
}

static void print_summary(guint total, const guint *counts)
{
    printf("Replayed %u forward merge%s:\n", total, total == 1 ? "" : "s");
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        if (counts[i] > 0)
            printf("%7u  %-16s  %s\n", counts[i], outcomes[i].name, outcomes[i].meaning);

    guint landed = counts[MB_REPLAY_LANDED_SAME] + counts[MB_REPLAY_LANDED_DIFFERS];
    guint proposed = counts[MB_REPLAY_PROPOSED_SAME] + counts[MB_REPLAY_PROPOSED_DIFFERS];
    guint conflicts = landed + proposed + counts[MB_REPLAY_LEFT];
    if (conflicts > 0)
        printf("Of %u with conflicts, mergebot would have landed %u, proposed %u and left %u.\n", conflicts, landed,
               proposed, counts[MB_REPLAY_LEFT]);
    if (counts[MB_REPLAY_LANDED_DIFFERS] + counts[MB_REPLAY_PROPOSED_DIFFERS] > 0)
        puts("In the diffs, - is what people committed and + is mergebot's result.");
}

static void print_report(const GPtrArray *replays, const guint *counts)
{
    if (replays->len == 0) {
        puts("Found no forward merges to replay. Cherry-picks and squashed merges leave none; if your version\n"
             "branches have unusual names, set branches.pattern in mergebot.yml.");
        return;
    }
    for (guint i = 0; i < replays->len; i++) {
        const MbReplay *replay = replays->pdata[i];
        if (outcomes[replay->outcome].is_listed)
            print_replay(replay);
    }
    print_summary(replays->len, counts);
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    guint64 limit = 0;
    if (limit_text && !g_ascii_string_to_unsigned(limit_text, 10, 1, G_MAXUINT, &limit, NULL)) {
        mb_fail(error, MB_ERROR_CONFIG, "--limit is '%s'; give a number of merges, from 1", limit_text);
        return MB_EXIT_USAGE;
    }
    invocation->dry_run = true;
    MbProject *project = mb_invocation_open_project(invocation, error);
    if (!project)
        return MB_EXIT_FAILED;
    g_autoptr(GPtrArray) merges = mb_past_survey(project->repo, project->config, project->default_branch, limit, error);
    g_autoptr(GPtrArray) replays = merges ? mb_replay(project->repo, project->config, merges, error) : NULL;
    if (!replays)
        return MB_EXIT_FAILED;

    guint counts[MB_REPLAY_OUTCOMES] = { 0 };
    for (guint i = 0; i < replays->len; i++)
        counts[((const MbReplay *)replays->pdata[i])->outcome]++;
    if (invocation->json)
        add_to_json(invocation->output, replays, counts);
    else
        print_report(replays, counts);
    return replays->len > 0 && counts[MB_REPLAY_FAILED] == replays->len ? MB_EXIT_FAILED : MB_EXIT_DONE;
}

const MbCommand mb_command_replay = {
    .name = "replay",
    .arguments = "",
    .summary = "Show what mergebot would have done with the past forward merges",
    .examples = "  mergebot replay                     redo them all, and change nothing\n"
                "  mergebot replay --limit 50          only the newest 50\n"
                "  mergebot --repo acme/app replay     work without a clone",
    .options = options,
    .run = run,
};
