/* Learns from a changelog's sections how to write another. */
#include "rules/release/changelog_style.h"

#include "rules/pattern.h"
#include "rules/release/changelog_dates.h"

#include <string.h>

static bool is_finished(const MbPart *part)
{
    return g_ascii_isdigit(*part->key) && !part->pending && !strchr(part->key, '\n');
}

/* Lends the newest finished release below @version, or NULL. */
static const MbPart *find_before(const GPtrArray *releases, const char *version)
{
    const MbPart *best = NULL;
    for (guint i = 0; i < releases->len; i++) {
        const MbPart *part = releases->pdata[i];
        if (is_finished(part) && mb_outline_compare(part->key, version) < 0 &&
            (!best || mb_outline_compare(part->key, best->key) > 0))
            best = part;
    }
    return best;
}

static const MbPart *find_model(const GPtrArray *releases, const char *version)
{
    const MbPart *model = find_before(releases, version);
    for (guint i = 0; !model && i < releases->len; i++)
        if (is_finished(releases->pdata[i]))
            model = releases->pdata[i];
    for (guint i = 0; !model && i < releases->len; i++)
        if (g_ascii_isdigit(*((const MbPart *)releases->pdata[i])->key))
            model = releases->pdata[i];
    for (guint i = 0; !model && i < releases->len; i++)
        if (((const MbPart *)releases->pdata[i])->head.count)
            model = releases->pdata[i];
    return model;
}

/* Returns the line of a heading that has its words, without its line end. */
static char *title_of(MbSpan head)
{
    return g_strchomp(g_strdup(head.items[head.count == 3]));
}

static const char *find_signature(const MbPart *part)
{
    for (guint i = 0; part && i < part->body.count; i++)
        if (mb_outline_is_signature(part->body.items[i]))
            return part->body.items[i];
    return NULL;
}

static MbMarkup find_markup(const char *path, const MbPart *model)
{
    static MbPattern *rst;
    static MbPattern *markdown;
    if (model && find_signature(model) && strchr(model->head.items[0], ';'))
        return MB_MARKUP_DEBIAN;
    if (mb_pattern_search(&rst, "(?i)\\.rst$", path))
        return MB_MARKUP_RST;
    bool is_markdown = mb_pattern_search(&markdown, "(?i)\\.(?:md|markdown|mdx)$", path);
    return is_markdown || !model || *model->head.items[0] == '#' ? MB_MARKUP_MARKDOWN : MB_MARKUP_PLAIN;
}

static void learn_from(MbChangelogStyle *style, const MbPart *release)
{
    static MbPattern *item;
    mb_pattern_builtin(&item, "^(?<bullet> {0,4}[-*+] {1,3})\\S", MB_PATTERN_SEARCH);
    for (guint i = 0; !style->bullet && i < release->body.count; i++) {
        g_autoptr(MbMatch) match = mb_pattern_match(item, release->body.items[i], NULL);
        style->bullet = match ? mb_match_group(match, "bullet") : NULL;
    }
    g_autoptr(GPtrArray) subsections = style->subheading.count ? NULL : mb_outline_subsections(release->body);
    for (guint i = 0; subsections && !style->subheading.count && i < subsections->len; i++) {
        const MbPart *subsection = subsections->pdata[i];
        if (subsection->head.count && subsection->body.count) {
            style->subheading = subsection->head;
            style->spaces_subheadings = subsection->lead.count > 0;
        }
    }
}

MbChangelogStyle mb_changelog_style_learn(const char *path, const GPtrArray *releases, const char *version)
{
    MbChangelogStyle style = { .releases = releases,
                               .model = find_model(releases, version),
                               .spaces_subheadings = true };
    style.markup = find_markup(path, style.model);
    if (style.model) {
        style.before = find_before(releases, style.model->key);
        learn_from(&style, style.model);
    }
    for (guint i = 0; i < releases->len; i++)
        if (((const MbPart *)releases->pdata[i])->head.count)
            learn_from(&style, releases->pdata[i]);
    if (!style.bullet)
        style.bullet = g_strdup("- ");
    return style;
}

void mb_changelog_style_clear(MbChangelogStyle *style)
{
    g_free(style->bullet);
}

static char *replace_version(const char *text, const char *old, const char *new)
{
    g_autofree char *escaped = g_regex_escape_string(old, -1);
    g_autofree char *source = g_strdup_printf("(?<!\\d)(?<!\\d\\.)%s(?!\\.?\\d)", escaped);
    g_autoptr(GRegex) regex = g_regex_new(source, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, new, 0, NULL);
}

char *mb_changelog_write_link(const MbChangelogStyle *style, const char *text, const char *version)
{
    g_autofree char *renamed = replace_version(text, style->model->key, version);
    return style->before ? replace_version(renamed, style->before->key, style->model->key) : g_steal_pointer(&renamed);
}

static char *underline(const char *title, char rule, size_t least, bool has_overline)
{
    size_t width = g_utf8_validate(title, -1, NULL) ? (size_t)g_utf8_strlen(title, -1) : strlen(title);
    g_autofree char *line = g_strnfill(MAX(MAX(width, least), 3), rule);
    return g_strconcat(has_overline ? line : "", has_overline ? "\n" : "", title, "\n", line, "\n", NULL);
}

/* Gives @title the rules that @head has, if any. */
static char *rule_like(MbSpan head, const char *title)
{
    if (head.count == 1)
        return g_strconcat(title, "\n", NULL);
    g_autofree char *old = title_of(head);
    const char *rule = head.items[head.count - 1];
    size_t length = strcspn(rule, " \r\n");
    return underline(title, *rule, length > strlen(old) ? length : 0, head.count == 3);
}

static char *redate(const MbChangelogStyle *style, const char *line, int64_t time, size_t *end)
{
    g_autoptr(GPtrArray) samples = g_ptr_array_new();
    for (guint i = 0; i < style->releases->len; i++) {
        const MbPart *part = style->releases->pdata[i];
        if (part->head.count)
            g_ptr_array_add(samples, part->head.items[part->head.count == 3]);
        if (part->body.count)
            g_ptr_array_add(samples, part->body.items[0]);
    }
    return mb_changelog_redate(line, samples, time, end);
}

/* Returns what follows the version in the new heading. Of the model's @rest, only the date and its setting are taken:
 * other words belong to that release. */
static char *write_rest(const MbChangelogStyle *style, const char *rest, int64_t time)
{
    static MbPattern *name;
    mb_pattern_builtin(&name, "^\\s*(?:- |: )?(?:\"[^\"]*\"|'[^']*')", MB_PATTERN_SEARCH);
    g_autofree char *nameless = mb_pattern_replace(name, rest, "");
    size_t end = 0;
    g_autofree char *dated = redate(style, nameless, time, &end);
    if (dated) {
        dated[end + strspn(dated + end, ")]*_:")] = '\0';
        return g_steal_pointer(&dated);
    }
    g_autofree char *date = mb_changelog_write_date(time);
    return style->model->pending ? g_strdup_printf(" (%s)", date) : g_strdup(g_str_equal(rest, ":") ? ":" : "");
}

static char *write_debian_title(const MbChangelogStyle *style, const char *old, const char *version)
{
    const char *key = style->model->key;
    int epoch = strchr(key, ':') ? (int)strcspn(key, ":") + 1 : 0;
    g_autofree char *full = g_strdup_printf("%.*s%s%s", epoch, key, version, strchr(key, '-') ? "-1" : "");
    g_autofree char *renamed = replace_version(old, key, full);
    GString *title = g_string_new(renamed);
    g_string_replace(title, "UNRELEASED", "unstable", 1);
    return g_string_free(title, false);
}

static char *write_title(const MbChangelogStyle *style, MbChangelogRelease release)
{
    static MbPattern *end_of_version;
    mb_pattern_builtin(&end_of_version,
                       "^(?:-snapshot|-SNAPSHOT)?(?<close>[*_`]*(?:\\](?:\\([^)]*\\))?)?[*_`]*)(?<rest>.*)",
                       MB_PATTERN_SEARCH);
    g_autofree char *old = title_of(style->model->head);
    if (style->markup == MB_MARKUP_DEBIAN)
        return write_debian_title(style, old, release.version);

    g_autofree char *key = g_strndup(style->model->key, strcspn(style->model->key, "\n"));
    const char *at = g_ascii_isdigit(*key) ? strcasestr(old, key) : NULL;
    g_autoptr(MbMatch) match = at ? mb_pattern_match(end_of_version, at + strlen(key), NULL) : NULL;
    if (!match) {
        g_autofree char *date = mb_changelog_write_date(release.time);
        return g_strdup_printf(strchr(old, '[') ? "%.*s[%s] - %s" : "%.*s%s (%s)", (int)strspn(old, "# "), old,
                               release.version, date);
    }
    g_autofree char *opening = g_strndup(old, (size_t)(at - old));
    g_autofree char *dated_opening = redate(style, opening, release.time, NULL);
    g_autofree char *old_close = mb_match_group(match, "close");
    g_autofree char *close = mb_changelog_write_link(style, old_close, release.version);
    g_autofree char *old_rest = mb_match_group(match, "rest");
    g_autofree char *rest = write_rest(style, old_rest, release.time);
    return g_strconcat(dated_opening ? dated_opening : opening, release.version, close, rest, NULL);
}

/* Some give the date on a line of its own. */
static char *write_date_line(const MbChangelogStyle *style, int64_t time)
{
    static MbPattern *released;
    const MbSpan body = style->model->body;
    if (!body.count ||
        !mb_pattern_search(&released, "(?i)^[*_:]*(?:released|release date|date)\\b.{0,30}$", body.items[0]))
        return NULL;
    g_autofree char *line = g_strchomp(g_strdup(body.items[0]));
    return redate(style, line, time, NULL);
}

char *mb_changelog_write_heading(const MbChangelogStyle *style, MbChangelogRelease release)
{
    if (!style->model) {
        g_autofree char *date = mb_changelog_write_date(release.time);
        g_autofree char *title = g_strdup_printf("%s (%s)", release.version, date);
        g_autofree char *head =
            style->markup == MB_MARKUP_RST ? underline(title, '-', 0, false) : g_strdup_printf("## %s\n", title);
        return g_strconcat(head, "\n", NULL);
    }
    g_autofree char *title = write_title(style, release);
    g_autofree char *head = rule_like(style->model->head, title);
    g_autofree char *date_line = write_date_line(style, release.time);
    const char *lead = style->model->lead.count || !style->model->body.count ? "\n" : "";
    return date_line ? g_strconcat(head, lead, date_line, "\n\n", NULL) : g_strconcat(head, lead, NULL);
}

/* Turns what mb_text_markdown and the notes' links look like into the file's markup. */
static char *convert(MbMarkup markup, const char *markdown)
{
    static MbPattern *link;
    static MbPattern *code;
    static MbPattern *escape;
    mb_pattern_builtin(&link, "(?<!\\\\)\\[([#\\w]+)\\]\\((https?://[^\\s)]+)\\)", MB_PATTERN_SEARCH);
    mb_pattern_builtin(&code, "(?<![^ ])`([^`]+)`", MB_PATTERN_SEARCH);
    mb_pattern_builtin(&escape, "\\\\([[:punct:]])", MB_PATTERN_SEARCH);
    if (markup == MB_MARKUP_MARKDOWN)
        return g_strdup(markdown);
    bool is_rst = markup == MB_MARKUP_RST;
    g_autofree char *text = is_rst ? mb_pattern_replace(code, markdown, "``$1``") : g_strdup(markdown);
    g_autofree char *linked = mb_pattern_replace(link, text, is_rst ? "`$1 <$2>`__" : "$1");
    GString *result = g_string_new(linked);
    g_string_replace(result, "&lt;", "<", 0);
    g_autofree char *escaped = g_string_free(result, false);
    return is_rst ? g_steal_pointer(&escaped) : mb_pattern_replace(escape, escaped, "$1");
}

/* For a file that has no subheading to imitate: one level below its releases. */
static char *write_first_subheading(const MbChangelogStyle *style, const char *title)
{
    const MbSpan head = style->model ? style->model->head : (MbSpan){ 0 };
    const char *rule = head.count > 1 ? head.items[head.count - 1] : "";
    bool has_top_rule = *rule == '=';
    const char *lower_rule = *rule == '~' ? "^" : "~";
    if (style->markup == MB_MARKUP_RST)
        return underline(title, *(has_top_rule ? "-" : lower_rule), 0, false);
    size_t depth = head.count == 1 ? strspn(head.items[0], "#") : has_top_rule ? 1 : 2;
    if (style->markup == MB_MARKUP_PLAIN || depth == 0 || depth >= 6)
        return g_strdup_printf("%s:\n", title);
    g_autofree char *marks = g_strnfill(depth + 1, '#');
    return g_strdup_printf("%s %s\n", marks, title);
}

static char *imitate_subheading(MbSpan head, const char *title)
{
    g_autofree char *old = title_of(head);
    if (head.count > 1)
        return rule_like(head, title);
    if (*old == '#')
        return g_strdup_printf("%.*s %s\n", (int)strspn(old, "#"), old, title);
    return g_strdup_printf(*old == '*' ? "**%s**\n" : "%s:\n", title);
}

char *mb_changelog_write_subheading(const MbChangelogStyle *style, const char *markdown)
{
    if (style->markup == MB_MARKUP_DEBIAN)
        return g_strdup("");
    g_autofree char *title = convert(style->markup, markdown);
    g_autofree char *head =
        style->subheading.count ? imitate_subheading(style->subheading, title) : write_first_subheading(style, title);
    return g_strconcat(head, style->spaces_subheadings ? "\n" : "", NULL);
}

char *mb_changelog_write_entry(const MbChangelogStyle *style, const char *markdown)
{
    g_autofree char *text = convert(style->markup, markdown);
    return g_strconcat(style->bullet, text, "\n", NULL);
}

char *mb_changelog_write_closing(const MbChangelogStyle *style, int64_t time)
{
    const char *signature = style->markup == MB_MARKUP_DEBIAN ? find_signature(style->model) : NULL;
    if (!signature)
        return g_strdup("");
    g_autofree char *stamp = mb_changelog_write_stamp(time);
    return g_strdup_printf("\n%.*s>  %s\n", (int)strcspn(signature, ">\r\n"), signature, stamp);
}
