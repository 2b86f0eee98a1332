/* Adds a release's section to a changelog. Every other section keeps its bytes, so that the result merges forward. */
#include "rules/release/changelog.h"

#include "rules/chain/number.h"
#include "rules/pattern.h"
#include "rules/release/changelog_style.h"
#include "rules/resolve/changelog.h"

#include <string.h>

#define NOTHING_TO_TELL "No notable changes."

typedef struct {
    const MbChangelog *file;
    const MbChangelogStyle *style;
    MbChangelogRelease release;
    const char *key;    /* the version, as the outline would give it */
    const MbPart *own;  /* the section that stands for the release already, or NULL */
    const MbPart *open; /* the "Unreleased" section that hands over its entries, or NULL */
} Edit;

static const char *suffix_of(const char *key)
{
    return key + strspn(key, "0123456789.");
}

/* 25.12 and 25.12.00 are one release. An open "1.2.x" or "1.2.0.dev0" waits for a final one. */
static bool stands_for(const Edit *edit, const MbPart *part)
{
    const char *key = strchr(part->key, ':') ? strchr(part->key, ':') + 1 : part->key;
    MbNumber number = mb_number_parse(key, ".");
    MbNumber version = mb_number_parse(edit->key, ".");
    bool is_same = mb_number_covers(number, version) && mb_number_covers(version, number);
    if (*suffix_of(edit->key))
        return is_same && g_str_equal(suffix_of(key), suffix_of(edit->key));
    if (part->pending)
        return mb_number_covers(number, version);
    return is_same && (!*suffix_of(key) || edit->style->markup == MB_MARKUP_DEBIAN);
}

static bool is_open(const MbPart *part)
{
    return part->pending || strstr(part->head.items[0], ") UNRELEASED;");
}

static void find_sections(Edit *edit)
{
    const GPtrArray *releases = edit->file->releases;
    for (guint i = 0; i < releases->len; i++) {
        const MbPart *part = releases->pdata[i];
        if (stands_for(edit, part) && (!edit->own || (is_open(edit->own) && !is_open(part))))
            edit->own = part;
        /* What people wrote there is meant for the final release. */
        if (g_str_equal(part->key, MB_UNRELEASED) && !*suffix_of(edit->key))
            edit->open = part;
    }
    if (edit->own)
        edit->open = NULL;
}

/* Appends lines of our own, with the file's line ends. Takes @text. */
static void append_written(GString *out, const Edit *edit, char *text)
{
    for (const char *at = text; *at; at++)
        g_string_append(out, *at == '\n' ? edit->file->line_end : (char[]){ *at, 0 });
    g_free(text);
}

static void append_span(GString *out, MbSpan lines)
{
    for (guint i = 0; i < lines.count; i++)
        g_string_append(out, lines.items[i]);
}

/* Leaves a blank line after whatever @out has. */
static void separate(GString *out, const Edit *edit)
{
    if (out->len && !g_str_has_suffix(out->str, "\n\n") && !g_str_has_suffix(out->str, "\n\r\n"))
        g_string_append(out, edit->file->line_end);
}

/* Whether people have told of the pull request that @entry, a line of the notes, is about. */
static bool is_told(const char *entry, const char *written)
{
    static MbPattern *reference;
    mb_pattern_builtin(&reference, ".* \\(\\[?#(?<number>\\d+)[\\])]", MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = *written ? mb_pattern_match(reference, entry, NULL) : NULL;
    g_autofree char *number = match ? mb_match_group(match, "number") : NULL;
    g_autofree char *source = number ? g_strdup_printf("(?:(?<!\\w)#|/pulls?/|:pr:`)%s\\b", number) : NULL;
    return source && g_regex_match_simple(source, written, G_REGEX_RAW, 0);
}

/* Appends the entries of @group, a subsection of the notes, that @written lacks. */
static void append_entries(GString *out, const Edit *edit, const MbPart *group, const char *written)
{
    for (guint i = 0; i < group->body.count; i++) {
        g_autofree char *line = g_strchomp(g_strdup(group->body.items[i]));
        const char *entry = g_str_has_prefix(line, "- ") ? line + 2 : line;
        g_autofree char *converted = g_strchomp(mb_changelog_write_entry(edit->style, entry));
        if (*entry && !is_told(entry, written) && !strstr(written, converted))
            append_written(out, edit, g_strconcat(converted, "\n", NULL));
    }
}

/* Whether people's subheading is the notes' @key, give or take an emoji, a colon or the like. */
static bool is_same_group(const char *subheading, const char *key)
{
    static MbPattern *trimmings;
    mb_pattern_builtin(&trimmings, "^[^a-z]++|[^a-z]++$", MB_PATTERN_SEARCH);
    g_autofree char *one = mb_pattern_replace(trimmings, subheading, "");
    g_autofree char *other = mb_pattern_replace(trimmings, key, "");
    return *one && g_str_equal(one, other);
}

/* Appends a subsection that people wrote, without its filler. */
static void append_kept(GString *out, const Edit *edit, const MbPart *subsection)
{
    separate(out, edit);
    append_span(out, subsection->head);
    append_span(out, subsection->lead);
    for (guint i = 0; i < subsection->body.count; i++) {
        const char *line = subsection->body.items[i];
        if (!mb_outline_is_filler(line) || g_ascii_isspace(*line) || *line == '.') /* those may be part of an example */
            g_string_append(out, line);
    }
}

/* Returns the entries: first what people wrote in @former, which may be NULL, and then the rest of the notes. */
static GString *write_body(const Edit *edit, const MbPart *former)
{
    const MbSpan theirs = former ? former->body : (MbSpan){ 0 };
    g_autofree char *written = mb_span_join(theirs);
    g_autoptr(GPtrArray) kept = mb_outline_subsections(theirs);
    g_autoptr(GPtrArray) lines = mb_split_lines(edit->release.notes);
    g_autoptr(GPtrArray) groups = mb_outline_subsections(mb_span_of(lines));
    GString *body = g_string_new(NULL);
    for (guint i = 0; i < kept->len; i++) {
        const MbPart *subsection = kept->pdata[i];
        if (mb_outline_is_placeholder(subsection->body) || g_str_equal(subsection->key, " -- "))
            continue;
        append_kept(body, edit, subsection);
        for (guint j = groups->len; j-- > 0;)
            if (is_same_group(subsection->key, ((const MbPart *)groups->pdata[j])->key)) {
                append_entries(body, edit, groups->pdata[j], written);
                g_ptr_array_remove_index(groups, j);
            }
    }
    for (guint i = 0; i < groups->len; i++) {
        const MbPart *group = groups->pdata[i];
        g_autoptr(GString) entries = g_string_new(NULL);
        append_entries(entries, edit, group, written);
        if (entries->len && group->head.count && edit->style->markup != MB_MARKUP_DEBIAN) {
            g_autofree char *title = g_strstrip(g_strdup(group->head.items[0] + strspn(group->head.items[0], "#")));
            separate(body, edit);
            append_written(body, edit, mb_changelog_write_subheading(edit->style, title));
        }
        g_string_append(body, entries->str);
    }
    if (!body->len)
        append_written(body, edit, mb_changelog_write_entry(edit->style, NOTHING_TO_TELL));
    return body;
}

static void append_section(GString *out, const Edit *edit)
{
    if (edit->own && !is_open(edit->own)) {
        append_span(out, edit->own->head);
        g_string_append(out, edit->file->line_end);
    } else {
        append_written(out, edit, mb_changelog_write_heading(edit->style, edit->release));
    }
    g_autoptr(GString) body = write_body(edit, edit->own ? edit->own : edit->open);
    g_string_append(out, body->str);
    append_written(out, edit, mb_changelog_write_closing(edit->style, edit->release.time));
}

/* Returns the index of the section that the new one goes before. */
static guint find_place(const Edit *edit)
{
    const GPtrArray *releases = edit->file->releases;
    int rising = 0;
    for (guint i = 1; i < releases->len; i++) {
        const MbPart *part = releases->pdata[i];
        int order = mb_outline_compare(part->key, part->previous->key);
        rising += (order > 0) - (order < 0);
    }
    for (guint i = 0; i < releases->len; i++) {
        const char *key = ((const MbPart *)releases->pdata[i])->key;
        int order = mb_outline_compare(strchr(key, ':') ? strchr(key, ':') + 1 : key, edit->key);
        if (rising > 0 ? order > 0 : order < 0)
            return i;
    }
    return releases->len;
}

static void append_releases(GString *out, const Edit *edit)
{
    const GPtrArray *releases = edit->file->releases;
    const MbPart *model = edit->style->model;
    guint place = edit->own ? G_MAXUINT : find_place(edit);
    for (guint i = 0; i < releases->len; i++) {
        const MbPart *part = releases->pdata[i];
        if (i == place) {
            append_section(out, edit);
            append_span(out, model && model->gap.count ? model->gap : (MbSpan){ 0 });
            separate(out, edit);
        }
        if (part == edit->own) {
            append_section(out, edit);
        } else {
            append_span(out, part->head);
            append_span(out, part == edit->open ? (MbSpan){ 0 } : part->lead);
            append_span(out, part == edit->open ? (MbSpan){ 0 } : part->body);
        }
        append_span(out, part->gap);
        if (!part->last && (part == edit->own || part == edit->open))
            separate(out, edit);
    }
    if (place == releases->len) {
        separate(out, edit);
        append_section(out, edit);
    }
}

static bool has_link(const Edit *edit, const char *key)
{
    for (guint i = 0; i < edit->file->links->len; i++)
        if (g_str_equal(((const MbPart *)edit->file->links->pdata[i])->key, key))
            return true;
    return false;
}

static void append_links(GString *out, const Edit *edit)
{
    const MbPart *model = edit->style->model;
    bool adds = model && g_ascii_isdigit(*model->key) && !has_link(edit, edit->key);
    /* If a patch release moved the link of "Unreleased" too, it would clash with the newer line's. */
    MbNumber version = mb_number_parse(edit->key, ".");
    bool opens_line = mb_number_covers(version, mb_number_minor_line(version)) && !*suffix_of(edit->key);
    for (guint i = 0; i < edit->file->links->len; i++) {
        const MbPart *link = edit->file->links->pdata[i];
        bool is_moved = adds && opens_line && g_str_equal(link->key, MB_UNRELEASED);
        bool is_model = adds && g_str_equal(link->key + (*link->key == 'v'), model->key);
        g_autofree char *written =
            is_moved || is_model ? mb_changelog_write_link(edit->style, link->body.items[0], edit->release.version)
                                 : NULL;
        g_string_append(out, written ? written : "");
        append_span(out, is_moved ? (MbSpan){ 0 } : link->body);
        append_span(out, link->gap);
    }
}

static char *begin(const char *path, const char *text)
{
    const char *content = g_str_has_prefix(text, MB_CHANGELOG_BOM) ? text + strlen(MB_CHANGELOG_BOM) : text;
    if (content[strspn(content, " \t\r\n")])
        return g_strdup(text);
    return g_strdup(g_str_has_suffix(path, ".rst") ? "Changelog\n=========\n" : "# Changelog\n");
}

char *mb_changelog_add_release(const char *path, const char *text, MbChangelogRelease release)
{
    g_autofree char *begun = begin(path, text ? text : "");
    g_auto(MbChangelog) file = mb_changelog_read(begun);
    const MbSpan lines = mb_span_of(file.lines);
    mb_changelog_outline(&file, mb_outline_find_style(&lines, 1));
    g_autofree char *key = g_ascii_strdown(release.version, -1);
    g_auto(MbChangelogStyle) style = mb_changelog_style_learn(path, file.releases, key);
    Edit edit = { .file = &file, .style = &style, .release = release, .key = key };
    find_sections(&edit);
    if (edit.own && !is_open(edit.own) && !mb_outline_is_placeholder(edit.own->body))
        return g_steal_pointer(&begun);

    GString *out = g_string_new(NULL);
    append_releases(out, &edit);
    append_span(out, file.gap);
    append_links(out, &edit);
    append_span(out, file.tail);
    if (file.unterminated && g_str_has_suffix(out->str, file.line_end))
        g_string_truncate(out, out->len - strlen(file.line_end));
    g_string_prepend(out, file.has_bom ? MB_CHANGELOG_BOM : "");
    return g_string_free(out, false);
}
