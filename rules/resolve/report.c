/* Shows the hunks of a merge: each with the rule that settled it, and the result. */
#include "rules/resolve/report.h"

#include <string.h>

#include "rules/resolve/diff.h"
#include "rules/text.h"

enum {
    REPORT_LIMIT = 40000,
    LINES_SHOWN = 12,
    LINE_LIMIT = 240,
};

static char *place_of(const MbHunk *hunk)
{
    g_autofree char *place = hunk->line ? g_strdup_printf("%s:%u", hunk->path, hunk->line) : g_strdup(hunk->path);
    g_autofree char *line = mb_text_line(place);
    return mb_text_shorten(line, LINE_LIMIT);
}

char *mb_report_summary(const GPtrArray *hunks)
{
    MbCertainty certainty = mb_hunks_certainty(hunks);
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    const MbHunk *least_sure = NULL;
    guint count = 0;
    for (guint i = 0; i < hunks->len; i++) {
        MbHunk *hunk = hunks->pdata[i];
        g_hash_table_add(paths, hunk->path);
        count += hunk->certainty == certainty;
        least_sure = !least_sure && hunk->certainty == certainty ? hunk : least_sure;
    }
    guint files = g_hash_table_size(paths);
    if (certainty == MB_CERTAIN || !least_sure)
        return g_strdup_printf("%u conflict%s settled in %u file%s", count, count == 1 ? "" : "s", files,
                               files == 1 ? "" : "s");

    g_autofree char *place = place_of(least_sure);
    GString *text = g_string_new(certainty == MB_LIKELY ? "settled, but not with certainty in " : "conflict in ");
    g_string_append_printf(text, "%s (%s)", place, least_sure->rule);
    if (count > 1)
        g_string_append_printf(text, " and %u more", count - 1);
    if (certainty == MB_UNSETTLED && count < hunks->len)
        g_string_append_printf(text, "; %u more settled", hunks->len - count);
    return g_string_free(text, false);
}

static void add_lines(GString *out, const char *label, const char *text)
{
    g_autoptr(GPtrArray) lines = mb_split_lines(text);
    if (lines->len == 0)
        g_string_append_printf(out, "%-6s   (nothing)\n", label);
    for (guint i = 0; i < MIN(lines->len, LINES_SHOWN); i++) {
        g_autofree char *line = mb_text_line(g_strdelimit(g_strchomp(lines->pdata[i]), "\t", ' '));
        g_autofree char *cut = mb_text_shorten(line, LINE_LIMIT);
        g_string_append_printf(out, "%-6s |%s%s\n", i == 0 ? label : "", *cut ? " " : "", cut);
    }
    if (lines->len > LINES_SHOWN)
        g_string_append_printf(out, "%-6s   (%u more lines)\n", "", lines->len - LINES_SHOWN);
}

static char *show_sides(const MbHunk *hunk)
{
    const char *const sides[][2] = {
        { "base", hunk->base }, { "target", hunk->target }, { "source", hunk->source }, { "result", hunk->result }
    };
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        if (sides[i][1])
            add_lines(out, sides[i][0], sides[i][1]);
    return g_string_free(out, false);
}

/* @twin is the place of an earlier hunk with the same sides, which are then empty; or NULL. */
typedef void Format(GString *out, const MbHunk *hunk, const char *place, const char *sides, const char *twin);

/* The least sure come first: those are the ones to read, and the end may be cut. */
static char *report(const GPtrArray *hunks, Format *format)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    guint count = 0;
    for (int certainty = MB_UNSETTLED; certainty >= MB_CERTAIN; certainty--) {
        for (guint i = 0; i < hunks->len && out->len < REPORT_LIMIT; i++) {
            const MbHunk *hunk = hunks->pdata[i];
            if ((int)hunk->certainty != certainty)
                continue;
            g_autofree char *place = place_of(hunk);
            g_autofree char *sides = show_sides(hunk);
            const char *twin = *sides ? g_hash_table_lookup(shown, sides) : NULL;
            format(out, hunk, place, twin ? "" : sides, twin);
            if (!twin)
                g_hash_table_insert(shown, g_steal_pointer(&sides), g_steal_pointer(&place));
            count++;
        }
    }
    if (count < hunks->len)
        g_string_append_printf(out, "And %u more.\n", hunks->len - count);
    return g_string_free(out, false);
}

static const char *const verdicts[] = {
    [MB_CERTAIN] = "certain", [MB_LIKELY] = "likely", [MB_UNSETTLED] = "unsettled"
};

static void format_markdown(GString *out, const MbHunk *hunk, const char *place, const char *sides, const char *twin)
{
    g_autofree char *code = mb_text_code(place);
    g_autofree char *rule = mb_text_prose(hunk->rule);
    g_autofree char *twin_code = twin ? mb_text_code(twin) : NULL;
    g_autofree char *block = *sides ? mb_text_block("", sides) : NULL;
    g_string_append_printf(out, "%s, **%s**: %s%s%s\n%s\n", code, verdicts[hunk->certainty], rule,
                           twin ? ", as in " : "", twin ? twin_code : "", block ? block : "");
}

char *mb_report_markdown(const GPtrArray *hunks)
{
    return report(hunks, format_markdown);
}

static void format_plain(GString *out, const MbHunk *hunk, const char *place, const char *sides, const char *twin)
{
    g_autofree char *rule = mb_text_line(hunk->rule);
    g_string_append_printf(out, "* %s, %s: %s%s%s\n", place, verdicts[hunk->certainty], rule, twin ? ", as in " : "",
                           twin ? twin : "");
    g_autoptr(GPtrArray) lines = mb_split_lines(sides);
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(out, "    %s", (const char *)lines->pdata[i]);
}

char *mb_report_plain(const GPtrArray *hunks)
{
    g_autofree char *text = report(hunks, format_plain);
    return mb_text_inert(text);
}
