/* Tells people what clashes in a merge, who made the changes, and how to repair it. */
#include "bot/jobs/conflict_report.h"

#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "rules/resolve/diff.h"
#include "rules/text.h"

enum {
    PATHS_IN_SUMMARY = 3,
    FILES_SHOWN = 50,
    COMMITS_SHOWN = 10,
    COMMITS_SEARCHED = 1000,
    QUOTE_LIMIT = 300,
};

static bool lists(const GPtrArray *files, const char *path)
{
    for (guint i = 0; i < files->len; i++)
        if (g_str_equal(((const MbFile *)files->pdata[i])->path, path))
            return true;
    return false;
}

/* Returns an array that lends the MbClashes which are a person's to do. */
static GPtrArray *find_left(const MbConflict *conflict)
{
    const GPtrArray *clashes = conflict->merge->clashes;
    bool is_helped = conflict->resolution && !conflict->merge->doubt && mb_oid_is_set(conflict->merge->tree) &&
                     conflict->resolution->settled->len < clashes->len;
    GPtrArray *left = g_ptr_array_new();
    for (guint i = 0; i < clashes->len; i++)
        if (!is_helped || !lists(conflict->resolution->settled, ((const MbClash *)clashes->pdata[i])->path))
            g_ptr_array_add(left, clashes->pdata[i]);
    return left;
}

/* Returns why @clash is left, with what stopped the rules if that was a limit or concerns the whole file. */
static char *explain(const MbConflict *conflict, const MbClash *clash)
{
    const GPtrArray *hunks = conflict->resolution ? conflict->resolution->hunks : NULL;
    for (guint i = 0; hunks && i < hunks->len; i++) {
        const MbHunk *hunk = hunks->pdata[i];
        if (hunk->certainty == MB_UNSETTLED && (hunk->is_past_limit || hunk->line == 0) &&
            g_str_equal(hunk->path, clash->path))
            return g_str_has_prefix(hunk->rule, clash->reason) ? g_strdup(hunk->rule)
                                                               : g_strconcat(clash->reason, "; ", hunk->rule, NULL);
    }
    return g_strdup(clash->reason);
}

char *mb_conflict_summary(const MbConflict *conflict)
{
    g_autoptr(GPtrArray) left = find_left(conflict);
    if (left->len == 0)
        return g_strdup(conflict->merge->doubt ? conflict->merge->doubt : "a person has to make this merge");
    GString *text = g_string_new("conflict in ");
    for (guint i = 0; i < MIN(left->len, PATHS_IN_SUMMARY); i++) {
        const MbClash *clash = left->pdata[i];
        g_autofree char *reason = explain(conflict, clash);
        g_string_append_printf(text, "%s%s (%s)", i > 0 ? ", " : "", clash->path, reason);
    }
    if (left->len > PATHS_IN_SUMMARY)
        g_string_append_printf(text, " and %u more", left->len - PATHS_IN_SUMMARY);
    if (left->len < conflict->merge->clashes->len)
        g_string_append_printf(text, "; %u more settled", conflict->merge->clashes->len - left->len);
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

/* Returns pathspecs, for the shell, that cover all but the files that are left to the person. */
static char *all_but_left(const MbConflict *conflict)
{
    g_autoptr(GPtrArray) left = find_left(conflict);
    GString *words = g_string_new(":/");
    for (guint i = 0; conflict->resolution->certainty == MB_UNSETTLED && i < left->len; i++) {
        g_autofree char *pathspec = g_strconcat(":(top,literal,exclude)", ((MbClash *)left->pdata[i])->path, NULL);
        g_autofree char *word = g_shell_quote(pathspec);
        g_string_append_printf(words, " %s", word);
    }
    return g_string_free(words, false);
}

/* What is wholly settled is staged. A file that is partly settled stays unmerged, with fewer markers. `git restore`
 * would be plainer, but refuses to work beside unmerged files. */
static void add_settled(GString *script, const MbConflict *conflict)
{
    const GPtrArray *partly = conflict->resolution->partly_settled;
    g_autofree char *paths = all_but_left(conflict);
    /* This overwrites files, so it must not run where the merge did not start, or started elsewhere. */
    g_string_append_printf(script, "test \"$(git rev-parse HEAD MERGE_HEAD | xargs)\" = '%s %s' &&\n",
                           conflict->ours.tip.hex, conflict->theirs.tip.hex);
    g_string_append_printf(script, "cd \"$(git rev-parse --show-toplevel)\" && git add -u -- %s &&\n", paths);
    g_string_append_printf(script,
                           "git diff-index -p --binary -R --cached %s -- %s | git apply --index --allow-empty "
                           "--whitespace=nowarn",
                           conflict->partial.hex, paths);
    for (guint i = 0; i < partly->len; i++) {
        g_autofree char *path = g_strconcat("./", ((const MbFile *)partly->pdata[i])->path, NULL);
        g_autofree char *word = mb_text_shell_word(path);
        g_string_append_printf(script, " &&\ngit cat-file --filters %s:%s >%s", conflict->partial.hex, word, word);
    }
    g_string_append_c(script, '\n');
}

char *mb_conflict_commands(const MbProposal *proposal, const MbConflict *conflict)
{
    const char *remote = proposal->project->remote_name;
    const char *start = conflict->ours.name;
    /* Commits are named by id: the settled files would undo whatever came after them. */
    GString *script = g_string_new(NULL);
    if (remote) {
        add_command(script, "git fetch %s", remote);
        add_command(script, "git switch --detach %s &&", conflict->ours.tip.hex);
    } else {
        add_command(script, "git switch %s &&", start);
    }
    add_command(script, "git merge --no-ff --no-commit %s", conflict->theirs.tip.hex);
    if (mb_oid_is_set(conflict->partial))
        add_settled(script, conflict);

    g_autofree char *message = g_strdup_printf("Merge %s into %s", conflict->theirs.name, start);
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

GPtrArray *mb_conflict_find_commits(MbRepo *repo, const GPtrArray *paths, MbOid side, MbOid other, guint limit,
                                    GError **error)
{
    const MbRange range = { .tip = side, .hidden = { other }, .limit = COMMITS_SEARCHED };
    g_autoptr(GPtrArray) commits = mb_history_list(repo, range, error);
    g_autoptr(GHashTable) wanted = mb_lines_as_set(paths);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)mb_commit_free);
    for (guint i = 0; commits && i < commits->len && found->len < limit; i++) {
        bool touched = false;
        if (!touches(repo, commits->pdata[i], wanted, &touched, error))
            return NULL;
        if (touched)
            g_ptr_array_add(found, g_steal_pointer(&commits->pdata[i]));
    }
    return commits ? g_steal_pointer(&found) : NULL;
}

static bool add_commits(GString *text, MbRepo *repo, const GPtrArray *paths, MbTip side, MbTip other, GError **error)
{
    g_autoptr(GPtrArray) commits = mb_conflict_find_commits(repo, paths, side.tip, other.tip, COMMITS_SHOWN + 1, error);
    if (!commits)
        return false;
    g_autofree char *name = mb_text_code(side.name);
    if (commits->len > 0)
        g_string_append_printf(text, "\nChanged on %s by:\n\n", name);
    for (guint i = 0; i < MIN(commits->len, COMMITS_SHOWN); i++) {
        const MbCommit *commit = commits->pdata[i];
        g_autofree char *subject = quote(commit->subject);
        g_autofree char *author = quote(commit->author.name);
        g_string_append_printf(text, "- %s %s (%s)\n", commit->id.hex, subject, author);
    }
    if (commits->len > COMMITS_SHOWN)
        g_string_append(text, "- and older commits\n");
    return true;
}

char *mb_conflict_report(MbRepo *repo, const MbConflict *conflict, const char *commands, GError **error)
{
    const MbMerge *merge = conflict->merge;
    g_autoptr(GPtrArray) left = find_left(conflict);
    g_autoptr(GString) text = g_string_new("### This merge needs a person\n\n");
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; i < left->len; i++) {
        const MbClash *clash = left->pdata[i];
        g_autofree char *path = quote(clash->path);
        g_autofree char *why = explain(conflict, clash);
        g_autofree char *reason = mb_text_prose(why);
        g_ptr_array_add(paths, clash->path);
        if (i < FILES_SHOWN)
            g_string_append_printf(text, "- %s: %s\n", path, reason);
    }
    if (left->len > FILES_SHOWN)
        g_string_append_printf(text, "- and %u more\n", left->len - FILES_SHOWN);
    if (merge->doubt) {
        g_autofree char *doubt = mb_text_prose(merge->doubt);
        g_string_append_printf(text, "\n%s\n", doubt);
    }
    if (!add_commits(text, repo, paths, conflict->theirs, conflict->ours, error) ||
        !add_commits(text, repo, paths, conflict->ours, conflict->theirs, error))
        return NULL;

    g_autofree char *script = mb_text_block("sh", commands);
    g_string_append_printf(text,
                           "\n### To repair it\n\n%s\nThe chain goes on once this has landed. If you merge it "
                           "yourself, use a merge commit: never squash or rebase.\n",
                           script);
    return g_string_free(g_steal_pointer(&text), false);
}
