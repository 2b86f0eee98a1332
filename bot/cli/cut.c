/* `mergebot release cut`. */
#include <stdio.h>

#include "bot/cli/output.h"
#include "bot/git/patch.h"
#include "bot/jobs/release/cut.h"
#include "rules/text.h"

static gboolean alpha_tag;
static gboolean move_default;
static gboolean retarget;

static const GOptionEntry cut_options[] = {
    { "alpha-tag", 0, 0, G_OPTION_ARG_NONE, &alpha_tag, "Tag the first commit of the next line, like v26.02.00a",
      NULL },
    { "move-default", 0, 0, G_OPTION_ARG_NONE, &move_default, "Make the new branch the default branch", NULL },
    { "retarget", 0, 0, G_OPTION_ARG_NONE, &retarget, "Move people's open pull requests to the new branch", NULL },
    G_OPTION_ENTRY_NULL,
};

static void print_line(const char *text)
{
    g_autofree char *line = mb_text_line(text);
    puts(line);
}

/* A file's own control characters must not reach the terminal, but for its tabs and line ends. */
static void print_diff(const char *branch, const char *diff)
{
    g_autofree char *heading = g_strdup_printf("Changes on %s:", branch);
    print_line(heading);
    g_autofree char *shown = g_utf8_make_valid(diff, -1);
    for (char *c = shown; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\t' && *c != '\n' && !g_str_has_prefix(c, "\r\n"))
            *c = '?';
    puts(shown);
}

static void show_left(MbInvocation *invocation, const MbCutEdit *edit)
{
    for (guint i = 0; i < edit->bump->left->len; i++) {
        const MbLeft *left = edit->bump->left->pdata[i];
        if (invocation->json) {
            json_array_append_new(json_object_get(invocation->output, "left"),
                                  json_pack("{s:o, s:o, s:I, s:o, s:s}", "branch", mb_output_text(edit->branch), "path",
                                            mb_output_text(left->path), "line", (json_int_t)left->line, "text",
                                            mb_output_text(left->text), "reason", left->why));
            continue;
        }
        g_autofree char *heading = g_strdup_printf("Left as they are on %s:", edit->branch);
        g_autofree char *line = g_strdup_printf("  %s:%u: %s  (%s)", left->path, left->line, left->text, left->why);
        if (i == 0)
            print_line(heading);
        print_line(line);
    }
}

static bool show_diff(MbInvocation *invocation, MbRepo *repo, const MbCutEdit *edit, GError **error)
{
    g_autofree char *diff = mb_patch_between(repo, edit->before, edit->bump->tree, edit->bump->paths, error);
    if (diff && *diff && invocation->json)
        json_array_append_new(
            json_object_get(invocation->output, "diffs"),
            json_pack("{s:o, s:o}", "branch", mb_output_text(edit->branch), "diff", mb_output_text(diff)));
    else if (diff && *diff)
        print_diff(edit->branch, diff);
    return diff != NULL;
}

static void describe(json_t *output, const MbCut *cut)
{
    json_t *retargeted = json_array();
    for (guint i = 0; i < cut->retargeted->len; i++)
        json_array_append_new(retargeted, json_integer(g_array_index(cut->retargeted, int64_t, i)));
    json_object_set_new(output, "branch", mb_output_text(cut->plan->branch));
    json_object_set_new(output, "version", mb_output_text(cut->plan->to));
    json_object_set_new(output, "tag", mb_output_text(cut->tag));
    json_object_set_new(output, "retargeted", retargeted);
    json_object_set_new(output, "notes", mb_output_texts(cut->notes));
    json_object_set_new(output, "left", json_array());
    json_object_set_new(output, "diffs", json_array());
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    const MbCutOptions options = { invocation->arguments[0], alpha_tag, move_default, retarget };
    MbProject *project = mb_invocation_open_project(invocation, error);
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbCut) cut = project ? mb_cut(project, options, &fault) : NULL;
    if (cut)
        describe(invocation->output, cut);
    for (guint i = 0; cut && i < cut->edits->len; i++) {
        if (invocation->dry_run && !show_diff(invocation, project->repo, cut->edits->pdata[i], error))
            return MB_EXIT_FAILED;
        show_left(invocation, cut->edits->pdata[i]);
    }
    for (guint i = 0; cut && i < cut->results->len; i++)
        mb_output_result(cut->results->pdata[i], invocation);
    for (guint i = 0; cut && !invocation->json && i < cut->notes->len; i++)
        print_line(cut->notes->pdata[i]);
    if (fault)
        g_propagate_error(error, g_steal_pointer(&fault));
    if (!cut)
        return MB_EXIT_FAILED;
    return mb_exit_for_proposals(cut->results);
}

const MbCommand mb_command_cut = {
    .name = "release cut",
    .arguments = "[VERSION]",
    .most_arguments = 1,
    .summary = "Open the next line: a new version branch, and the version bump",
    .examples = "  mergebot release cut --dry-run   show the diffs; VERSION follows the project's rhythm\n"
                "  mergebot release cut 25.12       development is on branch-25.10: pushes branch-25.12, bumped\n"
                "  mergebot release cut 26.02       development is on main, at 25.12: pushes release/25.12,\n"
                "                                   and proposes to move main on to 26.02\n\n"
                "VERSION is the line that development goes on with. Only if main declares no version does it name the\n"
                "release branch instead.",
    .options = cut_options,
    .changes_branches = true,
    .run = run,
};
