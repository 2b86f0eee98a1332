/* Puts release notes into Markdown, in which what people wrote stays text. */
#include "rules/compat/rule.h"
#include "rules/release/notes.h"
#include "rules/text.h"

enum {
    TEXT_LIMIT = 500,
};

static void append_text(GString *out, const char *before, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *brief = mb_text_shorten(valid, TEXT_LIMIT);
    g_autofree char *markdown = mb_text_markdown(brief);
    g_string_append_printf(out, "%s%s", before, markdown);
}

static void append_heading(GString *out, const char *heading)
{
    append_text(out, out->len ? "\n## " : "## ", heading);
    g_string_append(out, "\n\n");
}

char *mb_notes_link(const MbNotesEntry *entry, MbNotesLinks links)
{
    if (!links.pulls)
        return NULL;
    return entry->number ? g_strdup_printf("%s%" G_GINT64_FORMAT, links.pulls, entry->number)
                         : g_strconcat(links.commits, entry->last->id.hex, NULL);
}

static void append_entry(GString *out, const MbNotesEntry *entry, MbNotesLinks links)
{

    g_autofree char *words = g_strconcat(entry->scope ? entry->scope : "", entry->scope ? ": " : "",
                                         *entry->title ? entry->title : "No title", NULL);
    append_text(out, "- ", words);
    g_autofree char *name = entry->number ? g_strdup_printf("#%" G_GINT64_FORMAT, entry->number)
                                          : g_strdup_printf("%.7s", entry->last->id.hex);
    g_autofree char *link = mb_notes_link(entry, links);
    if (link)
        g_string_append_printf(out, " ([%s](%s))", name, link);
    else
        g_string_append_printf(out, " (%s)", name);
    for (guint i = 0; i < entry->authors->len; i++)
        append_text(out, i == 0 ? " by " : ", ", entry->authors->pdata[i]);
    if (entry->warning)
        append_text(out, ": ", entry->warning);
    g_string_append_c(out, '\n');
}

static void append_block(GString *out, const MbPinRule *rule)
{
    g_autofree char *value = mb_text_code(rule->value);
    g_string_append_printf(out, "- %s", value);
    if (rule->when) {
        g_autofree char *condition = mb_text_code(rule->when->text);
        g_string_append_printf(out, " with %s", condition);
    }
    append_text(out, ": ", rule->reason);
    if (rule->link) {
        g_autofree char *link = g_uri_escape_string(rule->link, ":/?#&=%+@,;", false);
        g_string_append_printf(out, " ([details](%s))", link);
    }
    g_string_append_c(out, '\n');
}

char *mb_notes_write(const GPtrArray *groups, const GPtrArray *blocks, MbNotesLinks links)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < groups->len; i++) {
        const MbNotesGroup *group = groups->pdata[i];
        append_heading(out, group->heading);
        for (guint j = 0; j < group->entries->len; j++)
            append_entry(out, group->entries->pdata[j], links);
    }
    if (blocks->len)
        append_heading(out, "Known incompatibilities");
    for (guint i = 0; i < blocks->len; i++)
        append_block(out, blocks->pdata[i]);
    return g_string_free(out, false);
}
