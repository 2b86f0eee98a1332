/* Keeps what a repository or a user wrote as mere text. */
#include "rules/text.h"

#include <string.h>

#include "rules/pattern.h"

#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"
#define ELLIPSIS "\xe2\x80\xa6"

static bool is_disruptive(gunichar c)
{
    bool separates_or_reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return g_unichar_iscntrl(c) || separates_or_reorders;
}

static char *escape_controls(const char *text, const char *kept)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);
    for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
        gunichar c = g_utf8_get_char(p);
        if (!is_disruptive(c) || strchr(kept, *p))
            g_string_append_unichar(out, c);
        else if (c == '\n')
            g_string_append(out, "\\n");
        else
            g_string_append_printf(out, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
    }
    return g_string_free(out, false);
}

char *mb_text_line(const char *text)
{
    return escape_controls(text, "");
}

/* The bot finds its own markers by their opening, so quoted text must not be able to spell one. */
static char *quotable(const char *text, const char *kept)
{
    g_autofree char *escaped = escape_controls(text, kept);
    GString *out = g_string_new(escaped);
    g_string_replace(out, "<!-- mergebot", "<!--" ZERO_WIDTH_SPACE " mergebot", 0);
    return g_string_free(out, false);
}

/* A run of at least @least backticks that is longer than any in @text. */
static char *fence_for(const char *text, size_t least)
{
    size_t length = least;
    for (const char *p = strchr(text, '`'); p; p = strchr(p, '`')) {
        size_t run = strspn(p, "`");
        length = MAX(length, run + 1);
        p += run;
    }
    return g_strnfill(length, '`');
}

char *mb_text_code(const char *text)
{
    g_autofree char *line = quotable(text, "");
    g_autofree char *fence = fence_for(line, 1);
    const char *padding = fence[1] || !*line ? " " : "";
    return g_strconcat(fence, padding, line, padding, fence, NULL);
}

char *mb_text_block(const char *language, const char *text)
{
    g_autoptr(GString) unix_text = g_string_new(text);
    g_string_replace(unix_text, "\r\n", "\n", 0);
    g_autofree char *lines = quotable(unix_text->str, "\n\t");
    g_autofree char *fence = fence_for(lines, 3);
    return g_strconcat(fence, language, "\n", lines, g_str_has_suffix(lines, "\n") ? "" : "\n", fence, "\n", NULL);
}

char *mb_text_name(const char *text)
{
    static MbPattern *plain;
    mb_pattern_builtin(&plain, "(?i)(?!.*(?:gh-\\d|www\\.))[a-z0-9]++(?:[-./_+][a-z0-9]++)*+", MB_PATTERN_WHOLE);
    return mb_pattern_test(plain, text) ? g_strdup(text) : mb_text_code(text);
}

char *mb_text_prose(const char *text)
{
    static MbPattern *plain;
    mb_pattern_builtin(&plain, "(?i)(?!.*(?:gh-\\d|www\\.|://))[a-z][a-z0-9 .,:;'()/-]*+", MB_PATTERN_WHOLE);
    return mb_pattern_test(plain, text) ? g_strdup(text) : mb_text_code(text);
}

/* Returns the length of the code span that opens at @at, or 0. One that is glued to a word may be taken for a part of
 * an address, which would lay its content bare. */
static size_t code_span_length(const char *line, const char *at)
{
    const char *close = *at == '`' && (at == line || at[-1] == ' ') ? strchr(at + 1, '`') : NULL;
    return close && close > at + 1 && close[1] != '`' ? (size_t)(close - at) + 1 : 0;
}

static bool needs_backslash(const char *line, const char *at)
{
    if (*at == '_')
        return at == line || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    bool opens_block = at == line ? strchr("#>+-", *at) != NULL
                                  : strchr(".)", *at) && at[1] == ' ' && at == line + strspn(line, "0123456789");
    return opens_block || strchr("\\`*[]~|$", *at) || (*at == '&' && at[1] != ' ');
}

char *mb_text_markdown(const char *text)
{
    g_autofree char *quoted = quotable(text, "");
    g_autofree char *line = mb_text_inert(g_strstrip(quoted));
    GString *out = g_string_new(NULL);
    for (const char *at = line; *at;) {
        size_t length = code_span_length(line, at);
        if (length)
            g_string_append_len(out, at, (gssize)length);
        else if (*at == '<')
            g_string_append(out, "&lt;");
        else
            g_string_append_printf(out, "%s%c", needs_backslash(line, at) ? "\\" : "", *at);
        at += MAX(length, 1);
    }
    return g_string_free(out, false);
}

char *mb_text_shell_word(const char *text)
{
    static MbPattern *plain;
    mb_pattern_builtin(&plain, "[\\w./:+,-]++", MB_PATTERN_WHOLE);
    return mb_pattern_test(plain, text) ? g_strdup(text) : g_shell_quote(text);
}

char *mb_text_without_skip_ci(const char *text)
{
    static MbPattern *skip;
    mb_pattern_builtin(&skip, "(?im) ?\\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\\]|^skip-checks: ?true$",
                       MB_PATTERN_SEARCH);
    char *result = g_strdup(text);
    while (mb_pattern_test(skip, result)) { /* dropping one can bring the halves of another together */
        g_autofree char *before = result;
        result = mb_pattern_replace(skip, before, "");
    }
    return g_strchug(result);
}

char *mb_text_inert(const char *text)
{
    static MbPattern *live;
    mb_pattern_builtin(&live,
                       "(?i)((?<!\\w)@(?=\\w)|#(?=\\d)|\\bgh-(?=\\d)|/(?:issues|pull)/(?=\\d)|skip-(?=checks)|"
                       "\\[(?=(?:skip|no) (?:ci|actions)\\]|(?:ci|actions) skip\\]))",
                       MB_PATTERN_SEARCH);
    return mb_pattern_replace(live, text, "$1" ZERO_WIDTH_SPACE);
}

char *mb_text_shorten(const char *text, size_t limit)
{
    if (strlen(text) <= limit)
        return g_strdup(text);
    const char *end = g_utf8_find_prev_char(text, text + limit - strlen(ELLIPSIS) + 1);
    return g_strdup_printf("%.*s" ELLIPSIS, (int)(end - text), text);
}

size_t mb_text_count_conflict_markers(GBytes *text)
{
    size_t size = 0;
    const char *line = g_bytes_get_data(text, &size);
    size_t count = 0;
    for (const char *end = line + size; line && end - line >= 8;) {
        count += !memcmp(line, "<<<<<<< ", 8) || !memcmp(line, ">>>>>>> ", 8);
        line = memchr(line, '\n', (size_t)(end - line));
        line = line ? line + 1 : NULL;
    }
    return count;
}
