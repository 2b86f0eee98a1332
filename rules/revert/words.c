/* Puts a revert into words. */
#include "rules/revert/words.h"

#include "rules/pattern.h"
#include "rules/text.h"

#define STAYS_TRAILER "Release-Only: true"

enum {
    TITLE_LIMIT = 200,
    REASON_LIMIT = 4000,
};

/* On one line, after words of ours, a quotation cannot pass for a trailer. */
static char *quote(const char *text, size_t limit)
{
    static MbPattern *gaps;
    mb_pattern_builtin(&gaps, "[ \\t\\r\\n]++", MB_PATTERN_SEARCH);
    g_autofree char *joined = mb_pattern_replace(gaps, text, " ");
    g_autofree char *line = mb_text_line(g_strstrip(joined));
    g_autofree char *inert = mb_text_inert(line);
    return mb_text_shorten(inert, limit);
}

static char *quote_reason_in_markdown(const MbRevertWords *words)
{
    g_autofree char *reason = quote(words->reason, REASON_LIMIT);
    return mb_text_prose(reason);
}

char *mb_revert_write_title(const MbRevertWords *words)
{
    g_autofree char *checked = mb_text_without_skip_ci(words->title);
    g_autofree char *title = quote(checked, TITLE_LIMIT);
    return g_strdup_printf("Revert \"%s\"", title);
}

static char *write_opening(const MbRevertWords *words, const char *reason)
{
    if (!words->number)
        return g_strdup_printf("Reverts %.12s as %s", words->commit.hex, reason);
    if (words->is_part)
        return g_strdup_printf("Reverts %.12s of #%" G_GINT64_FORMAT " as %s", words->commit.hex, words->number,
                               reason);
    return g_strdup_printf("Reverts #%" G_GINT64_FORMAT " as %s", words->number, reason);
}

/* Returns the paragraphs that the message opens with. */
static GPtrArray *list_paragraphs(const MbRevertWords *words)
{
    GPtrArray *paragraphs = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *reason = quote(words->reason, REASON_LIMIT);
    g_ptr_array_add(paragraphs, mb_revert_write_title(words));
    for (guint i = 0; i < words->undone->len; i++)
        g_ptr_array_add(paragraphs,
                        g_strdup_printf("This reverts commit %s.", g_array_index(words->undone, MbOid, i).hex));
    g_ptr_array_add(paragraphs, write_opening(words, reason));
    return paragraphs;
}

char *mb_revert_write_message(const MbRevertWords *words, const char *details)
{
    g_autoptr(GPtrArray) paragraphs = list_paragraphs(words);
    if (*details)
        g_ptr_array_add(paragraphs, g_strchomp(g_strdup(details)));
    GString *message = g_string_new(NULL);
    for (guint i = 0; i < paragraphs->len; i++)
        g_string_append_printf(message, "%s\n\n", (const char *)paragraphs->pdata[i]);
    if (words->stays)
        g_string_append(message, STAYS_TRAILER "\n");
    if (words->signer)
        g_string_append_printf(message, "Signed-off-by: %s\n", words->signer);
    return g_string_free(message, false);
}

static void append_name(GString *text, const char *before, const char *name, const char *after)
{
    g_autofree char *inert = quote(name, TITLE_LIMIT);
    g_autofree char *code = mb_text_code(inert);
    g_string_append_printf(text, "\n\n%s%s%s", before, code, after);
}

static void append_remarks(GString *text, const MbRevertWords *words)
{
    if (words->asker)
        append_name(text, "Asked for by ", words->asker, ".");
    if (words->release)
        append_name(text, "**Warning:** the change has been released, in ", words->release,
                    ". Its users may depend on it, and keep it until the next release.");
    if (words->stays)
        append_name(text, "This is for ", words->branch, " alone: the newer branches keep the change.");
}

char *mb_revert_write_body(const MbRevertWords *words, const char *details)
{
    g_autofree char *reason = quote_reason_in_markdown(words);
    g_autofree char *opening = write_opening(words, reason);
    GString *body = g_string_new(opening);
    append_remarks(body, words);
    if (words->stays)
        g_string_append(body, "\n\n" MB_REVERT_STAYS_MARKER);
    if (*details)
        g_string_append_printf(body, "\n\n### Conflicts\n\n%s", details);
    return g_string_free(body, false);
}

char *mb_revert_write_notice(const MbRevertWords *words, const char *news)
{
    g_autofree char *reason = quote_reason_in_markdown(words);
    GString *notice = g_string_new(news);
    g_string_append_printf(notice, "\n\nReason: %s", reason);
    append_remarks(notice, words);
    return g_string_free(notice, false);
}

static void append_word(GString *script, const char *before, const char *word, const char *after)
{
    g_autofree char *quoted = mb_text_shell_word(word);
    g_string_append_printf(script, "%s%s%s", before, quoted, after);
}

char *mb_revert_write_commands(const MbRevertWords *words, MbRevertByHand how)
{
    GString *script = g_string_new(NULL);
    if (how.remote) {
        append_word(script, "git fetch ", how.remote, "\n");
        append_word(script, "git switch --detach ", how.tip.hex, " &&\n");
    } else {
        append_word(script, "git switch ", words->branch, " &&\n");
    }
    /* Several commits are undone as one, so that the conflict is met once. */
    if (how.is_plain)
        g_string_append_printf(script, "git revert --no-commit %s\n", how.after.hex);
    else
        g_string_append_printf(script, "git revert --no-commit \"$(git commit-tree -m whole -p %s '%s^{tree}')\"\n",
                               how.before.hex, how.after.hex);

    g_string_append(script, "# edit the files that conflict and git add them, then:\ngit commit");
    g_autoptr(GPtrArray) paragraphs = list_paragraphs(words);
    if (words->stays)
        g_ptr_array_add(paragraphs, g_strdup(STAYS_TRAILER));
    for (guint i = 0; i < paragraphs->len; i++)
        append_word(script, " -m ", paragraphs->pdata[i], "");
    g_string_append_printf(script, "%s%s\n", words->signer ? " --signoff" : "", how.remote ? " &&" : "");
    if (!how.remote)
        return g_string_free(script, false);

    append_word(script, "git push ", how.remote, "");
    append_word(script, " HEAD:refs/heads/", how.push_to, "");
    if (mb_oid_is_set(how.replaced)) {
        append_word(script, " --force-with-lease=", how.push_to, ":");
        g_string_append(script, how.replaced.hex);
    }
    g_string_append_c(script, '\n');
    return g_string_free(script, false);
}
