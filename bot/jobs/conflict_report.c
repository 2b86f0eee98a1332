/* Tells people what clashes in a merge, who made the changes, and how to repair it. */
#include "bot/jobs/conflict_report.h"

#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "rules/text.h"

enum {
    PATHS_IN_SUMMARY = 3,
    FILES_SHOWN = 50,
    COMMITS_SHOWN = 10,
    COMMITS_SEARCHED = 1000,
    QUOTE_LIMIT = 300,
};

char *mb_conflict_summary(const MbMerge *merge)
{
    if (merge->clashes->len == 0)
        return g_strdup(merge->doubt);
    GString *text = g_string_new("conflict in ");
    for (guint i = 0; i < MIN(merge->clashes->len, PATHS_IN_SUMMARY); i++) {
        const MbClash *clash = merge->clashes->pdata[i];
        g_string_append_printf(text, "%s%s (%s)", i > 0 ? ", " : "", clash->path, clash->reason);
    }
    if (merge->clashes->len > PATHS_IN_SUMMARY)
        g_string_append_printf(text, " and %u more", merge->clashes->len - PATHS_IN_SUMMARY);
    return g_string_free(text, false);
}

/* Appends a line of shell. Each %s in @command takes the next word, quoted. */
static void add_command(GString *script, const char *command, ...)
{
    va_list words;
    va_start(words, command);
    for (const char *gap; (gap = strstr(command, "%s")); command = gap + 2) {
        g_autofree char *word = mb_text_shell_word(va_arg(words, const char *));
        g_string_append_printf(script, "%.*s%s", (int)(gap - command), command, word);
    }
    va_end(words);
    g_string_append_printf(script, "%s\n", command);
}

char *mb_conflict_commands(const MbProposal *proposal, const char *start, const char *other)
{
    const char *remote = proposal->project->remote_name;
    g_autofree char *message = g_strdup_printf("Merge %s into %s", other, start);
    GString *script = g_string_new(NULL);
    if (remote) {
        add_command(script, "git fetch %s", remote);
        add_command(script, "git switch --detach %s/%s &&", remote, start);
        add_command(script, "git merge --no-ff --no-commit %s/%s", remote, other);
    } else {
        add_command(script, "git switch %s &&", start);
        add_command(script, "git merge --no-ff --no-commit %s", other);
    }
    add_command(script, "# edit the files that conflict and git add them, then:");
    add_command(script, remote ? "git commit -m %s &&" : "git commit -m %s", message);
    if (remote)
        add_command(script, "git push %s HEAD:refs/heads/%s", remote,
                    proposal->project->forge ? proposal->head : start);
    return g_string_free(script, false);
}

static char *quote(const char *text)
{
    g_autofree char *line = mb_text_line(text);
    g_autofree char *cut = mb_text_shorten(line, QUOTE_LIMIT);
    return mb_text_code(cut);
}

static bool touches(MbRepo *repo, const MbCommit *commit, GHashTable *paths, bool *touched, GError **error)
{
    *touched = false;
    if (commit->parent_count != 1)
        return true;
    g_autoptr(GPtrArray) files = mb_tree_diff(repo, commit->parents[0], commit->tree, error);
    for (guint i = 0; files && i < files->len && !*touched; i++)
        *touched = g_hash_table_contains(paths, ((MbFile *)files->pdata[i])->path);
    return files != NULL;
}

static bool add_commits(GString *text, MbRepo *repo, GHashTable *paths, MbTip side, MbTip other, GError **error)
{
    const MbRange range = { .tip = side.tip, .hidden = { other.tip }, .limit = COMMITS_SEARCHED };
    g_autoptr(GPtrArray) commits = mb_history_list(repo, range, error);
    if (!commits)
        return false;
    g_autofree char *name = mb_text_code(side.name);
    int found = 0;
    for (guint i = 0; i < commits->len && found <= COMMITS_SHOWN; i++) {
        const MbCommit *commit = commits->pdata[i];
        bool touched = false;
        if (!touches(repo, commit, paths, &touched, error))
            return false;
        if (!touched)
            continue;
        if (found++ == 0)
            g_string_append_printf(text, "\nChanged on %s by:\n\n", name);
        g_autofree char *subject = quote(commit->subject);
        g_autofree char *author = quote(commit->author.name);
        if (found <= COMMITS_SHOWN)
            g_string_append_printf(text, "- %s %s (%s)\n", commit->id.hex, subject, author);
        else
            g_string_append(text, "- and older commits\n");
    }
    return true;
}

char *mb_conflict_report(MbRepo *repo, const MbMerge *merge, MbTip ours, MbTip theirs, const char *commands,
                         GError **error)
{
    g_autoptr(GString) text = g_string_new("### This merge needs a person\n\n");
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < merge->clashes->len; i++) {
        const MbClash *clash = merge->clashes->pdata[i];
        g_autofree char *path = quote(clash->path);
        g_autofree char *reason = mb_text_prose(clash->reason);
        g_hash_table_add(paths, clash->path);
        if (i < FILES_SHOWN)
            g_string_append_printf(text, "- %s: %s\n", path, reason);
    }
    if (merge->clashes->len > FILES_SHOWN)
        g_string_append_printf(text, "- and %u more\n", merge->clashes->len - FILES_SHOWN);
    if (merge->doubt) {
        g_autofree char *doubt = mb_text_prose(merge->doubt);
        g_string_append_printf(text, "\n%s\n", doubt);
    }
    if (!add_commits(text, repo, paths, theirs, ours, error) || !add_commits(text, repo, paths, ours, theirs, error))
        return NULL;

    g_autofree char *script = mb_text_block("sh", commands);
    g_string_append_printf(text,
                           "\n### To repair it\n\n%s\nThe chain goes on once this has landed. If you merge it "
                           "yourself, use a merge commit: never squash or rebase.\n",
                           script);
    return g_string_free(g_steal_pointer(&text), false);
}
