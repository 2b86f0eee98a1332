/* Reads the structure of a changelog in Markdown, reStructuredText, plain text or Debian's format. */
#include "rules/resolve/outline.h"

#include "rules/chain/number.h"
#include "rules/pattern.h"

#include <string.h>

/* The other styles are the depth of a Markdown heading, and the character of an underline. */
enum {
    STYLE_PLAIN = 7,
    STYLE_DEBIAN,
};

enum {
    BLOCK_LIMIT = 2000, /* lines; a fence or comment that is open for longer was never closed */
    UNCLOSED_LIMIT = 100,
};

#define NO_WORD "[^\\w\\x80-\\xff]" /* \W would take the letters of other scripts */
#define VERSION                                                                                                        \
    "v?(?<key>\\d+(?:\\.(?:\\d+|x\\b))+(?:[-.~+_]?(?:alpha|beta|rc|pre|post|dev|[abmp](?=\\.?\\d))[.-]?\\d*|[a-z]"     \
    "\\b|-\\d+\\b)*)"
#define NO_VERSION                                                                                                     \
    "(?:unreleased(?: changes)?|upcoming(?: release)?|next(?: release| version)?|in development|main|master|head)"

typedef enum {
    TITLE,
    STRICT_TITLE,
    PLAIN_TITLE,
    UNRELEASED_TITLE,
    DEBIAN_TITLE,
    PENDING,
    LABEL,
    ITEM,
    FILLER,
    MARKUP,
    LINK,
    PATTERN_COUNT,
} Pattern;

static const char *const pattern_texts[PATTERN_COUNT] = {
    [TITLE] = "^(?:\\S+\\s+){0,5}?[^\\s\\d]*?" VERSION,
    [STRICT_TITLE] = "^" NO_WORD "*(?:(?:version|release)\\s+)?" VERSION "\\]?(?:\\s*$|\\s*[(:]|\\s+[^a-z\\s])",
    [PLAIN_TITLE] = "^(?:(?:\\* )?(?:\\w+ ){0,2}changes (?:in|for|with) (?:[\\w-]+ ){0,2}|\\d{4}-\\d\\d-\\d\\d" NO_WORD
                    "+(?:\\w+ )?"
                    "|[a-z][\\w-]* (?:version )?)?" VERSION "(?::?\\s*$|[,:]?\\s+(?:[-(\\[\\d]|\\w+\\.? \\d|released))",
    [UNRELEASED_TITLE] = "^[\\[(*_`]*" NO_VERSION "[\\])*_`:]*\\s*(?:$|[-(])",
    [DEBIAN_TITLE] = "^[a-z0-9][a-z0-9+.-]* \\((?<key>\\d[^()\\s]*)\\)(?: +[\\w.+-]+)+;",
    [PENDING] =
        "\\b(?:tb[ad]|unreleased|upcoming|not (?:yet )?released|in (?:development|progress)|snapshot|xx|yyyy)\\b"
        "|\\?\\?|\\d[.-]?dev",
    [LABEL] = "^(?:\\w[\\w /&-]{0,40}:|\\*\\*[^*]+\\*\\*:?|  \\[ .+ \\])\\s*$",
    [ITEM] = "^\\s*(?:(?:[-*+o]|\\d+[.)]|\\xe2\\x80\\xa2)[ \\t]+\\S|\\|.*[\\w\\x80-\\xff])",
    [FILLER] = "^[-*+_(\\s]*(?:tb[ad]|todo|n/a|none(?: yet)?|nothing(?: changed| here)?(?: yet| so far)?"
               "|no (?:unreleased )?changes(?: yet)?|coming soon|\\.\\.\\."
               "|(?:please )?see \\S+ for the latest changes(?: to this[a-z ]*)?)[.*_)\\s]*$",
    [MARKUP] = "^[[:punct:]\\s]*$",
    [LINK] = "^(?:\\[|\\.\\. _)(?<key>[^\\]\\n]+?)\\]?:[ \\t]+\\S+(?:\\s+\".*\")?\\s*$",
};

static const MbPattern *compiled(Pattern pattern)
{
    static MbPattern *caches[PATTERN_COUNT];
    return mb_pattern_builtin(&caches[pattern], pattern_texts[pattern], MB_PATTERN_ANY_CASE);
}

static bool matches(Pattern pattern, const char *text)
{
    return mb_pattern_test(compiled(pattern), text);
}

/* Returns the pattern's group `key` in lower case, or NULL. */
static char *capture(Pattern pattern, const char *text)
{
    g_autoptr(MbMatch) match = mb_pattern_match(compiled(pattern), text, NULL);
    g_autofree char *key = match ? mb_match_group(match, "key") : NULL;
    return key ? g_ascii_strdown(key, -1) : NULL;
}

static size_t indent_of(const char *line)
{
    return strspn(line, " \t");
}

static bool is_blank(const char *line)
{
    return !line[strspn(line, " \t\r\n\f")];
}

bool mb_outline_is_item(const char *line)
{
    return matches(ITEM, line);
}

bool mb_outline_is_filler(const char *line)
{
    return matches(FILLER, line);
}

bool mb_outline_is_signature(const char *line)
{
    return g_str_has_prefix(line, " -- ");
}

/* Returns the character that @line repeats from end to end, or 0. */
static int rule_of(const char *line)
{
    size_t length = strspn(line, (char[]){ line[0], 0 });
    return length >= 3 && strchr("=-~^*+#\"'`_", line[0]) && is_blank(line + length) ? (guchar)line[0] : 0;
}

/* Returns how many lines a fenced block or comment that opens at @at has; 1 for another line, 0 if it is not closed. */
static guint measure_block(MbSpan lines, guint at)
{
    const char *open = lines.items[at] + indent_of(lines.items[at]);
    const guint end = MIN(lines.count, at + BLOCK_LIMIT);
    if (g_str_has_prefix(open, "<!--")) {
        for (guint i = at; i < end; i++)
            if (strstr(lines.items[i], "-->"))
                return i - at + 1;
        return 0;
    }

    const char mark[] = { *open, 0 };
    size_t width = *open == '`' || *open == '~' ? strspn(open, mark) : 0;
    if (width < 3 || strchr(open + width, *open))
        return 1;
    for (guint i = at + 1; i < end; i++) {
        const char *close = lines.items[i] + indent_of(lines.items[i]);
        if (strspn(close, mark) >= width && is_blank(close + strspn(close, mark)))
            return i - at + 1;
    }
    return 0;
}

/* Returns how many lines from @at on belong together: a whole fenced block or comment, or else one. */
static guint block_length(MbSpan lines, guint at)
{
    guint length = measure_block(lines, at);
    return MAX(length, 1);
}

bool mb_outline_is_readable(MbSpan lines)
{
    guint unclosed = 0;
    for (guint at = 0, length = 0; at < lines.count && unclosed <= UNCLOSED_LIMIT; at += MAX(length, 1)) {
        length = measure_block(lines, at);
        unclosed += length == 0;
    }
    return unclosed <= UNCLOSED_LIMIT;
}

typedef struct {
    MbHeadingStyle style; /* 0 if this is no heading */
    guint length;         /* in lines, also if it is none */
    const char *title;
} Heading;

static bool underlines(const char *line, const char *title)
{
    /* Three backticks or tildes under a longer line open a fence. */
    int rule = rule_of(line);
    return rule && (!strchr("`~", rule) || strlen(line) >= strlen(title));
}

/* Any line that starts at the margin may be a plain heading: its words decide. */
static Heading read_heading(MbSpan lines, guint at)
{
    const char *line = lines.items[at];
    const char *next = at + 1 < lines.count ? lines.items[at + 1] : "";
    size_t depth = strspn(line, "#");
    if (depth >= 1 && depth <= 6 && indent_of(line + depth))
        return (Heading){ (MbHeadingStyle)depth, 1, line + depth + indent_of(line + depth) };
    if (at + 2 < lines.count && !is_blank(next) && underlines(line, next) && g_str_equal(line, lines.items[at + 2]) &&
        (!strchr("`~", *line) || strspn(line, "`~") > 4))
        return (Heading){ (MbHeadingStyle)*line, 3, next + indent_of(next) };

    guint length = block_length(lines, at);
    if (length > 1 || is_blank(line) || indent_of(line) || rule_of(line))
        return (Heading){ 0, length, line };
    if (underlines(next, line) && !mb_outline_is_item(line))
        return (Heading){ (MbHeadingStyle)*next, 2, line };
    return (Heading){ matches(DEBIAN_TITLE, line) ? STYLE_DEBIAN : STYLE_PLAIN, 1, line };
}

/* Returns the release that @heading names, or NULL. A heading in an unusual style must say little else. */
static char *release_key(Heading heading, bool usual)
{
    if (!heading.style || (heading.style == STYLE_PLAIN && !usual))
        return NULL;
    if (heading.style == STYLE_DEBIAN)
        return capture(DEBIAN_TITLE, heading.title);
    if (matches(UNRELEASED_TITLE, heading.title) && (usual || matches(PENDING, heading.title)))
        return g_strdup(MB_UNRELEASED);
    return capture(heading.style == STYLE_PLAIN ? PLAIN_TITLE : usual ? TITLE : STRICT_TITLE, heading.title);
}

MbHeadingStyle mb_outline_find_style(const MbSpan *texts, guint count)
{
    guint votes[G_MAXUINT8 + 1] = { 0 };
    for (guint i = 0; i < count; i++)
        for (guint at = 0; at < texts[i].count;) {
            const Heading heading = read_heading(texts[i], at);
            g_autofree char *key = release_key(heading, true);
            votes[heading.style] += key != NULL;
            at += heading.length;
        }
    MbHeadingStyle best = 0;
    for (guint style = 1; style < G_N_ELEMENTS(votes); style++)
        if (style != STYLE_PLAIN && votes[style] > votes[best])
            best = (MbHeadingStyle)style;
    /* Prose can look like a plain heading, so those need a clear lead. */
    return votes[STYLE_PLAIN] > 2 * votes[best] ? STYLE_PLAIN : best;
}

MbSpan mb_outline_cut_gap(MbSpan *lines)
{
    const MbSpan all = *lines;
    while (lines->count && is_blank(lines->items[lines->count - 1]))
        lines->count--;
    return mb_span_slice(all, lines->count, all.count);
}

MbSpan mb_outline_cut_links(MbSpan *lines)
{
    const MbSpan all = *lines;
    for (guint i = all.count; i-- > 0;) {
        if (matches(LINK, all.items[i]))
            lines->count = i;
        else if (!is_blank(all.items[i]))
            break;
    }
    return mb_span_slice(all, lines->count, all.count);
}

static void part_free(void *data)
{
    g_free(((MbPart *)data)->key);
    g_free(data);
}

/* Starts a part at line @at, and takes @key. Until `finish`, its body runs to the end of @lines. */
static MbPart *start_part(GPtrArray *parts, MbSpan lines, guint at, guint head_length, char *key)
{
    if (parts->len)
        ((MbPart *)parts->pdata[parts->len - 1])->body.count -= lines.count - at;
    MbPart *part = g_new0(MbPart, 1);
    part->head = mb_span_slice(lines, at, at + head_length);
    part->body = mb_span_slice(lines, at + head_length, lines.count);
    part->key = key;
    g_ptr_array_add(parts, part);
    return part;
}

static GPtrArray *finish(GPtrArray *parts)
{
    for (guint i = 0; i < parts->len; i++) {
        MbPart *part = parts->pdata[i];
        part->gap = mb_outline_cut_gap(&part->body);
        guint blank = 0;
        while (blank < part->body.count && is_blank(part->body.items[blank]))
            blank++;
        part->lead = mb_span_slice(part->body, 0, blank);
        part->body = mb_span_slice(part->body, blank, part->body.count);
        part->last = i + 1 == parts->len;
        part->previous = i > 0 ? parts->pdata[i - 1] : NULL;
    }
    return parts;
}

/* Marks repeats of a key. It counts from the end, where a changelog changes least. */
static GPtrArray *with_unique_keys(GPtrArray *parts)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = parts->len; i-- > 0;) {
        MbPart *part = parts->pdata[i];
        guint repeats = GPOINTER_TO_UINT(g_hash_table_lookup(seen, part->key));
        g_hash_table_insert(seen, g_strdup(part->key), GUINT_TO_POINTER(repeats + 1));
        if (repeats) {
            g_autofree char *key = part->key;
            part->key = g_strdup_printf("%s\n%u", key, repeats);
        }
    }
    return parts;
}

GPtrArray *mb_outline_releases(MbSpan lines, MbHeadingStyle style)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(part_free);
    for (guint at = 0; at < lines.count;) {
        const Heading heading = read_heading(lines, at);
        char *key = release_key(heading, heading.style == style);
        if (key)
            start_part(parts, lines, at, heading.length, key)->pending =
                g_str_equal(key, MB_UNRELEASED) || matches(PENDING, heading.title);
        else if (at == 0)
            start_part(parts, lines, at, 0, g_strdup(""));
        at += heading.length;
    }
    return with_unique_keys(finish(parts));
}

static bool is_subheading(Heading heading)
{
    return (heading.style && heading.style != STYLE_PLAIN) || matches(LABEL, heading.title);
}

GPtrArray *mb_outline_subsections(MbSpan body)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(part_free);
    for (guint at = 0; at < body.count;) {
        const Heading heading = read_heading(body, at);
        if (is_subheading(heading))
            start_part(parts, body, at, heading.length, g_strstrip(g_ascii_strdown(heading.title, -1)));
        else if (mb_outline_is_signature(heading.title))
            start_part(parts, body, at, 0, g_strdup(" -- "));
        else if (at == 0)
            start_part(parts, body, at, 0, g_strdup(""));
        at += heading.length;
    }
    return with_unique_keys(finish(parts));
}

GPtrArray *mb_outline_entries(MbSpan body)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(part_free);
    const char *item = NULL; /* the first line of the list item that is being read */
    for (guint at = 0; at < body.count; at += block_length(body, at)) {
        const char *line = body.items[at];
        if (at > 0 && is_blank(line))
            continue;
        bool opens = mb_outline_is_item(line);
        if (item && (indent_of(line) > indent_of(item) || (!opens && !is_blank(body.items[at - 1]))))
            continue;
        item = opens ? line : NULL;
        start_part(parts, body, at, 0, NULL);
    }
    finish(parts);
    for (guint i = 0; i < parts->len; i++) {
        MbPart *entry = parts->pdata[i];
        entry->key = mb_span_join(entry->body);
    }
    return parts;
}

GPtrArray *mb_outline_links(MbSpan lines)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(part_free);
    for (guint at = 0; at < lines.count; at++)
        if (!is_blank(lines.items[at]))
            start_part(parts, lines, at, 0, capture(LINK, lines.items[at]));
    return with_unique_keys(finish(parts));
}

bool mb_outline_is_text(MbSpan lines, guint at)
{
    const char *line = lines.items[at];
    return !is_blank(line) && !matches(MARKUP, line) && !is_subheading(read_heading(lines, at)) &&
           !matches(FILLER, line);
}

bool mb_outline_is_placeholder(MbSpan body)
{
    for (guint at = 0; at < body.count;) {
        const Heading heading = read_heading(body, at);
        bool is_text = !is_blank(heading.title) && !is_subheading(heading) && !mb_outline_is_filler(heading.title);
        if (is_text)
            return false;
        at += heading.length;
    }
    return true;
}

/* What follows the numbers makes a version earlier (rc1), or later (Debian's -2). */
static int suffix_rank(const char *suffix)
{
    if (!*suffix)
        return 0;
    const char *word = suffix + strspn(suffix, "-._");
    bool early = *word == '~' || g_str_has_prefix(word, "pre") || (strchr("abdmr", *word) && strlen(word) > 1);
    return early ? -1 : 1;
}

int mb_outline_compare(const char *a, const char *b)
{
    a += *a == 'v';
    b += *b == 'v';
    bool a_is_open = g_str_equal(a, MB_UNRELEASED);
    bool b_is_open = g_str_equal(b, MB_UNRELEASED);
    if (a_is_open || b_is_open)
        return a_is_open - b_is_open;
    if (!g_ascii_isdigit(*a) || !g_ascii_isdigit(*b))
        return 0;
    int order = !!strchr(a, ':') - !!strchr(b, ':'); /* Debian's epoch */
    if (!order)
        order = mb_number_compare(mb_number_parse(a, ".:"), mb_number_parse(b, ".:"));
    if (!order)
        order = suffix_rank(a + strspn(a, "0123456789.:")) - suffix_rank(b + strspn(b, "0123456789.:"));
    return order ? order : strverscmp(a, b);
}
