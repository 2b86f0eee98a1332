/* Finds what looks like a version in a text, with the words that lead up to it. */
#include "rules/resolve/tokens.h"

#include <string.h>

#include "rules/pattern.h"

enum {
    LOOK_BEHIND = 80,
    TOKEN_LIMIT = 64,
};

static void token_free(void *data)
{
    MbToken *token = data;
    if (!token)
        return;
    g_free(token->text);
    g_free(token->key);
    g_free(token->link);
    g_free(token->tail);
    g_free(token->lead);
    g_free(token);
}

GPtrArray *mb_tokens_new(void)
{
    return g_ptr_array_new_with_free_func(token_free);
}

static bool is_in_name(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
}

/* Returns the length of the first match of @pattern, which has a group `it`, at @at. */
static size_t match_length(const MbPattern *pattern, const char *at)
{
    g_autofree char *window = g_strndup(at, TOKEN_LIMIT);
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, window, NULL);
    g_autofree char *found = match ? mb_match_group(match, "it") : NULL;
    return found ? strlen(found) : 0;
}

static char *lead_of(const char *line, const char *at)
{
    size_t behind = MIN((size_t)(at - line), LOOK_BEHIND);
    return g_strndup(at - behind, behind);
}

static size_t number_length(const char *text, const char *at)
{
    static MbPattern *number;
    const char *before = at > text && (at[-1] == 'v' || at[-1] == 'V') ? at - 1 : at;
    const char *dot = at + strspn(at, "0123456789");
    if (*dot != '.' || !g_ascii_isdigit(dot[1]) ||
        (before > text && (g_ascii_isalnum(before[-1]) || before[-1] == '.')))
        return 0;
    mb_pattern_builtin(
        &number,
        "(?i)^(?<it>\\d{1,9}(?:\\.\\d{1,9}){1,3}+"
        "(?:[-.]?(?:snapshot|alpha|beta|dev|pre|post|final|rc|a|b(?=\\d)|m(?=\\d))(?:\\.?\\d+)?(?![a-z]))*)"
        "(?![a-z0-9]|\\.\\d)",
        MB_PATTERN_SEARCH);
    return match_length(number, at);
}

static size_t years_length(const char *line, const char *at)
{
    static MbPattern *notice;
    static MbPattern *years;
    mb_pattern_builtin(&notice, "(?i)(?:copyright(?:text)?(?::| ?= ?u?['\"])?|\\(c\\)|\xc2\xa9) *(?:\\d{4}[-, ]+)*$",
                       MB_PATTERN_SEARCH);
    mb_pattern_builtin(&years, "^(?<it>(?:19|20)\\d\\d(?: ?- ?(?:19|20)\\d\\d)?)(?![\\w-]|\\.\\d)", MB_PATTERN_SEARCH);
    g_autofree char *lead = lead_of(line, at);
    return mb_pattern_test(notice, lead) ? match_length(years, at) : 0;
}

static size_t tail_length(const char *at)
{
    bool is_glued = *at == '.' ? g_ascii_isupper(at[1]) : (*at == '-' || *at == '+') && g_ascii_isalnum(at[1]);
    size_t length = is_glued;
    while (is_glued && length < TOKEN_LIMIT && is_in_name(at[length]))
        length++;
    return length;
}

static size_t branch_length(const char *at, const char *branch)
{
    if (!branch || *at != *branch || !g_str_has_prefix(at, branch))
        return 0;
    const char *after = at + strlen(branch);
    bool goes_on = *after == '.' ? g_ascii_isalnum(after[1]) : is_in_name(*after);
    return goes_on ? 0 : strlen(branch);
}

bool mb_token_is_dated(const MbToken *token)
{
    static MbPattern *words;
    mb_pattern_builtin(&words,
                       "(?i)\\b(?:since|deprecat|version(?:added|changed|removed)|todo|fixme)|"
                       "\\b(?:in|as of|until|before|after|prior to|than|starting (?:with|from))"
                       "(?: +[a-z]+){0,2}[ `'\"*]+v?$",
                       MB_PATTERN_SEARCH);
    return mb_pattern_test(words, token->lead);
}

static void read_context(MbToken *token, const char *lead)
{
    size_t end = strlen(lead);
    if (end > 0 && g_ascii_tolower(lead[end - 1]) == 'v')
        end--;
    size_t key_end = end;
    while (key_end > 0 && !g_ascii_isalnum(lead[key_end - 1]))
        key_end--;
    size_t key_start = key_end;
    while (key_start > 0 && is_in_name(lead[key_start - 1]))
        key_start--;

    bool has_key = token->kind == MB_TOKEN_NUMBER;
    token->key = g_ascii_strdown(lead + key_start, has_key ? (gssize)(key_end - key_start) : 0);
    token->link = g_strstrip(g_strndup(lead + key_end, end - key_end));
    token->lead = g_strchug(g_strdup(lead));
}

GPtrArray *mb_tokens_sift(const char *text, const char *source_branch, const char *target_branch, MbTokenSieve *sieve,
                          const void *data)
{
    GPtrArray *tokens = mb_tokens_new();
    const char *line = text;
    bool in_copyright = false;
    /* Where none of these stands, no token, line or copyright notice starts. */
    g_autofree char *openers = g_strdup_printf("0123456789\ncC%.1s%.1s", source_branch ? source_branch : "",
                                               target_branch ? target_branch : "");
    for (const char *at = strpbrk(text, openers); at; at = strpbrk(at + 1, openers)) {
        if (*at == '\n') {
            line = at + 1;
            in_copyright = false;
        }
        if (at > text && g_ascii_isdigit(at[-1]))
            continue;
        in_copyright |= (*at == 'c' || *at == 'C') && g_ascii_strncasecmp(at, "copyright", strlen("copyright")) == 0;

        /* ${BRANCH:-main} is a name after a dash; not-main is none. */
        bool opens_word = at == text || !is_in_name(at[-1]) || (at - text > 1 && at[-1] == '-' && at[-2] == ':');
        MbToken found = { .kind = MB_TOKEN_BRANCH, .start = (size_t)(at - text) };
        size_t length = 0;
        if (opens_word && (length = branch_length(at, source_branch)))
            found.owner = MB_OF_SOURCE;
        else if (opens_word && (length = branch_length(at, target_branch)))
            found.owner = MB_OF_TARGET;
        else if (g_ascii_isdigit(*at) && (length = number_length(text, at)))
            found.kind = MB_TOKEN_NUMBER;
        else if (in_copyright && opens_word && g_ascii_isdigit(*at) && (length = years_length(line, at)))
            found.kind = MB_TOKEN_YEARS;
        else
            continue;

        g_autofree char *lead = lead_of(line, at);
        found.text = g_strndup(at, length);
        found.number = mb_number_parse(found.kind == MB_TOKEN_NUMBER ? found.text : NULL, ".");
        found.tail = g_strndup(at + length, tail_length(at + length));
        read_context(&found, lead);
        g_ptr_array_add(tokens, g_memdup2(&found, sizeof found));
        if (sieve && !sieve(tokens, data))
            break;
        at += length - 1;
    }
    return tokens;
}

GPtrArray *mb_tokens_scan(const char *text, const char *source_branch, const char *target_branch)
{
    return mb_tokens_sift(text, source_branch, target_branch, NULL, NULL);
}

bool mb_token_is_nameless(const MbToken *token)
{
    static MbPattern *generic;
    mb_pattern_builtin(&generic, "|version|ver|rev|tag|ref|release|from|to", MB_PATTERN_WHOLE);
    return token->kind != MB_TOKEN_BRANCH && mb_pattern_test(generic, token->key);
}

bool mb_token_has_qualifier(const char *version)
{
    return version[strspn(version, "0123456789.")] != '\0';
}

bool mb_token_is_padded(const char *text)
{
    const char *dot = strchr(text, '.');
    return dot && dot[1] == '0' && g_ascii_isdigit(dot[2]);
}

char *mb_token_respell(const MbToken *token, MbNumber line, bool padded, bool *exact)
{
    if (token->number.parts[1] > 0 && token->number.parts[1] < 10)
        padded = mb_token_is_padded(token->text);
    GString *text = g_string_new(NULL);
    const char *rest = token->text;
    *exact = true;
    for (unsigned i = 0; i < token->number.count; i++) {
        rest += i > 0;
        int digits = (int)strspn(rest, "0123456789");
        if (i > 0)
            g_string_append_c(text, '.');
        if (i < line.count)
            g_string_append_printf(text, "%0*u", i == 1 && padded ? 2 : 1, line.parts[i]);
        else
            g_string_append_printf(text, "%0*u", *rest == '0' ? digits : 1, 0U);
        *exact &= i < line.count || token->number.parts[i] == 0;
        rest += digits;
    }
    return g_string_free(g_string_append(text, rest), false);
}
