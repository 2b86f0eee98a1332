/* What the server says about a failed run. */
#include "rules/triage/words.h"

#include "rules/pattern.h"
#include "rules/text.h"

enum {
    NAME_LIMIT = 100,
    PHRASE_LIMIT = 250,
    MOST_SUSPECTS = 5,
    SHORT_ID = 10,
};

static char *cut(const char *text, size_t limit)
{
    g_autofree char *line = mb_text_line(text);
    return mb_text_shorten(line, limit);
}

static const char *heading_of(MbVerdict verdict)
{
    static const char *const headings[] = {
        [MB_VERDICT_INFRASTRUCTURE] = "The infrastructure failed",
        [MB_VERDICT_BASE_FAILS] = "The base fails in the same way",
        [MB_VERDICT_DEPENDENCY] = "A dependency has moved",
        [MB_VERDICT_DRIVER] = "The GPU driver is older than ptxas",
        [MB_VERDICT_UNKNOWN] = "The cause is not known",
    };
    return headings[verdict];
}

static void append_block(GString *text, const GString *lines)
{
    g_autofree char *block = lines->len > 0 ? mb_text_block("text", lines->str) : NULL;
    if (block)
        g_string_append_printf(text, "\n%s", block);
}

static void append_evidence(GString *text, const MbDiagnosis *diagnosis)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = 0; i < diagnosis->evidence->len; i++)
        g_string_append_printf(lines, "%s\n", (const char *)diagnosis->evidence->pdata[i]);
    append_block(text, lines);
    g_string_truncate(lines, 0);
    for (guint i = 0; diagnosis->verdict == MB_VERDICT_DEPENDENCY && i < MIN(diagnosis->suspects->len, MOST_SUSPECTS);
         i++) {
        const MbMove *move = diagnosis->suspects->pdata[i];
        g_string_append_printf(lines, "%s %s -> %s%s: %s\n", move->name, move->old_version ? move->old_version : "none",
                               move->new_version, move->is_from_uploads ? " (by its upload time)" : "", move->why);
    }
    append_block(text, lines);
}

char *mb_triage_tell(const MbFailedJob *failure, const char *action)
{
    static MbPattern *link;
    mb_pattern_builtin(&link, "https?://[\\w.:/%~-]++", MB_PATTERN_WHOLE);
    g_autofree char *name = g_strconcat(failure->workflow, " / ", failure->job, NULL);
    g_autofree char *short_name = cut(name, NAME_LIMIT);
    g_autofree char *job = mb_text_code(short_name);
    g_autofree char *reason = mb_text_prose(failure->diagnosis->reason);

    GString *text = g_string_new(NULL);
    g_string_printf(text, "**%s** in %s", heading_of(failure->diagnosis->verdict), job);
    if (mb_pattern_test(link, failure->url))
        g_string_append_printf(text, " ([run](%s))", failure->url);
    g_string_append_printf(text, ". %s\n", reason);
    append_evidence(text, failure->diagnosis);
    if (*action)
        g_string_append_printf(text, "\n%s\n", action);
    return g_string_free(text, false);
}

char *mb_triage_summarize(const MbFailedJob *failure)
{
    const MbDiagnosis *diagnosis = failure->diagnosis;
    const GPtrArray *evidence = diagnosis->evidence;
    g_autofree char *job = cut(failure->job, NAME_LIMIT);
    g_autofree char *reason = cut(diagnosis->reason, PHRASE_LIMIT);
    g_autofree char *line = cut(evidence->len > 0 ? evidence->pdata[evidence->len - 1] : "", PHRASE_LIMIT);
    bool is_known = diagnosis->verdict != MB_VERDICT_UNKNOWN;
    return g_strdup_printf("%s%sThe job %s failed%s%s", is_known ? reason : "", is_known ? " " : "", job,
                           *line ? " with: " : ".", line);
}

char *mb_triage_retract(MbOid commit, bool has_passed)
{
    return g_strdup_printf(has_passed ? "CI has passed on %.*s, so the earlier finding no longer holds."
                                      : "The earlier finding no longer holds. Why CI fails on %.*s is not known.",
                           SHORT_ID, commit.hex);
}
