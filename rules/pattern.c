/* PCRE2 patterns, with a limit on the work that one match may take. */
#include "rules/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

enum {
    STEP_LIMIT = 1000000,
    STEPS_PER_BYTE = 50, /* on top, for the search of a whole text */
    BYTES_PER_STEP = 16, /* that a repeat passes over */
    HEAP_LIMIT_KIB = 16 * 1024,
    GROWTH_LIMIT = 1024 * 1024,
    SPARE_GROUPS = 32,
    SHORT_TEXT = 256,
};

struct MbPattern {
    char *source;
    pcre2_code *code;
    bool counts_steps;
    pcre2_match_context *limits;
};

struct MbMatch {
    pcre2_match_data *data;
    bool is_reusable; /* it has the usual room for groups, and no long text has made it grow */
};

static void free_match_data(void *data)
{
    pcre2_match_data_free(data);
}

/* PCRE2 takes 20 KB for each new match, which costs more than matching a short text. So each thread keeps one. */
static GPrivate spare_match_data = G_PRIVATE_INIT(free_match_data);

static MbPattern *compile(const char *source, MbPatternFlags flags, bool counts_steps, GError **error)
{
    uint32_t options = PCRE2_DUPNAMES | (flags & MB_PATTERN_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
    options |= flags & MB_PATTERN_ANY_CASE ? PCRE2_CASELESS : 0;
    options |= counts_steps ? PCRE2_AUTO_CALLOUT : 0;
    int fault = 0;
    PCRE2_SIZE offset = 0;
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (flags & MB_PATTERN_LINES) {
        options |= PCRE2_MULTILINE;
        pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
    }
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, options, &fault, &offset, context);
    pcre2_compile_context_free(context);
    if (!code) {
        PCRE2_UCHAR message[160];
        pcre2_get_error_message(fault, message, sizeof message);
        mb_fail(error, MB_ERROR_CONFIG, "not a valid PCRE2 pattern: %s, at character %zu", message, offset + 1);
        return NULL;
    }
    MbPattern *pattern = g_new(MbPattern, 1);
    *pattern = (MbPattern){ g_strdup(source), code, counts_steps, pcre2_match_context_create(NULL) };
    pcre2_set_match_limit(pattern->limits, STEP_LIMIT);
    pcre2_set_heap_limit(pattern->limits, HEAP_LIMIT_KIB);
    return pattern;
}

/* PCRE2 starts its count anew at each place in the text, so the steps of a search are counted here. */
MbPattern *mb_pattern_new(const char *source, MbPatternFlags flags, GError **error)
{
    return compile(source, flags, !(flags & MB_PATTERN_WHOLE), error);
}

typedef struct {
    pcre2_match_context *own; /* NULL unless the pattern counts steps */
    gint64 steps_left;
    size_t position;
} Budget;

static void budget_clear(Budget *budget)
{
    pcre2_match_context_free(budget->own);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Budget, budget_clear)

static int take_step(pcre2_callout_block *block, void *data)
{
    Budget *budget = data;
    size_t passed = block->current_position - MIN(budget->position, block->current_position);
    budget->position = block->current_position;
    budget->steps_left -= 1 + (gint64)(passed / BYTES_PER_STEP);
    return budget->steps_left < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
}

/* Lends the limits for a text of @length bytes, which last as long as @budget. */
static pcre2_match_context *get_limits(const MbPattern *pattern, size_t length, Budget *budget)
{
    if (!pattern->counts_steps)
        return pattern->limits;
    *budget = (Budget){ pcre2_match_context_copy(pattern->limits), STEP_LIMIT + STEPS_PER_BYTE * (gint64)length, 0 };
    pcre2_set_callout(budget->own, take_step, budget);
    return budget->own;
}

char *mb_glob_translate(const char *glob, bool covers_beneath)
{
    const char *slash = strchr(glob, '/');
    GString *source = g_string_new(slash && (slash[1] || slash == glob) ? "(?s)" : "(?s)(?:.*/)?");
    for (const char *at = glob + (g_str_has_prefix(glob, "./") ? 2 : *glob == '/'); *at; at++) {
        size_t stars = strspn(at, "*");
        bool spans_directories = stars > 1 && at[stars] == '/';
        if (stars > 0)
            g_string_append(source, spans_directories ? "(?:.*/)?" : stars > 1 ? ".*" : "[^/]*");
        else if (*at == '?')
            g_string_append(source, "[^/]");
        else
            g_string_append_printf(source, "\\x%02x", (unsigned char)(*at == '\\' && at[1] ? *++at : *at));
        at += stars > 0 ? stars - 1 + spans_directories : 0;
    }
    g_string_append(source, g_str_has_suffix(glob, "/") ? ".*" : covers_beneath ? "(?:/.*)?" : "");
    return g_string_free(source, false);
}

MbPattern *mb_pattern_new_glob(const char *glob, GError **error)
{
    if (!*glob || *glob == '!' || strpbrk(glob, "[{\\")) {
        mb_fail(error, MB_ERROR_CONFIG, "'%.60s' is not a path pattern; use names with /, *, ** and ? only", glob);
        return NULL;
    }
    g_autofree char *source = mb_glob_translate(glob, true);
    return mb_pattern_new(source, MB_PATTERN_WHOLE, error);
}

void mb_pattern_free(MbPattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_context_free(pattern->limits);
    pcre2_code_free(pattern->code);
    g_free(pattern->source);
    g_free(pattern);
}

const MbPattern *mb_pattern_builtin(MbPattern **cache, const char *source, MbPatternFlags flags)
{
    if (g_once_init_enter(cache)) {
        g_autoptr(GError) error = NULL;
        MbPattern *pattern = compile(source, flags, false, &error);
        g_assert_no_error(error);
        g_once_init_leave(cache, pattern);
    }
    return *cache;
}

bool mb_pattern_has_group(const MbPattern *pattern, const char *name)
{
    return pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)name) != PCRE2_ERROR_NOSUBSTRING;
}

unsigned mb_pattern_count_groups(const MbPattern *pattern)
{
    uint32_t count = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
}

static MbMatch *match_new(const MbPattern *pattern, size_t length)
{
    unsigned groups = mb_pattern_count_groups(pattern) + 1;
    MbMatch *match = g_new0(MbMatch, 1);
    match->is_reusable = groups <= SPARE_GROUPS && length <= SHORT_TEXT;
    if (match->is_reusable && (match->data = g_private_get(&spare_match_data)))
        g_private_set(&spare_match_data, NULL);
    else
        match->data = pcre2_match_data_create(MAX(groups, SPARE_GROUPS), NULL);
    return match;
}

MbMatch *mb_pattern_match(const MbPattern *pattern, const char *text, GError **error)
{
    size_t length = strlen(text);
    g_autoptr(MbMatch) match = match_new(pattern, length);
    g_auto(Budget) budget = { 0 };
    int rc =
        pcre2_match(pattern->code, (PCRE2_SPTR)text, length, 0, 0, match->data, get_limits(pattern, length, &budget));
    if (rc >= 0)
        return g_steal_pointer(&match);
    if (rc != PCRE2_ERROR_NOMATCH)
        mb_fail(error, MB_ERROR_CONFIG, "the pattern '%s' gave up on '%.100s' (the limit is %d steps); simplify it",
                pattern->source, text, STEP_LIMIT);
    return NULL;
}

void mb_match_free(MbMatch *match)
{
    if (!match)
        return;
    if (match->is_reusable)
        g_private_replace(&spare_match_data, match->data);
    else
        pcre2_match_data_free(match->data);
    g_free(match);
}

bool mb_pattern_test(const MbPattern *pattern, const char *text)
{
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, text, NULL);
    return match != NULL;
}

bool mb_patterns_test(const GPtrArray *patterns, const char *text)
{
    for (guint i = 0; i < patterns->len; i++)
        if (mb_pattern_test(patterns->pdata[i], text))
            return true;
    return false;
}

bool mb_pattern_search(MbPattern **cache, const char *source, const char *text)
{
    return mb_pattern_test(mb_pattern_builtin(cache, source, MB_PATTERN_SEARCH), text);
}

char *mb_match_group(const MbMatch *match, const char *name)
{
    PCRE2_UCHAR *text = NULL;
    PCRE2_SIZE length = 0;
    if (pcre2_substring_get_byname(match->data, (PCRE2_SPTR)name, &text, &length) < 0)
        return NULL;
    char *copy = g_strndup((const char *)text, length);
    pcre2_substring_free(text);
    return copy;
}

char *mb_pattern_replace(const MbPattern *pattern, const char *text, const char *replacement)
{
    const uint32_t options = PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_SUBSTITUTE_UNSET_EMPTY;
    PCRE2_SIZE size = strlen(text) + 1;
    for (;;) { /* a call that runs out of room tells the size that it needs */
        g_autofree char *result = g_malloc(size);
        int rc = pcre2_substitute(pattern->code, (PCRE2_SPTR)text, strlen(text), 0, options, NULL, NULL,
                                  (PCRE2_SPTR)replacement, strlen(replacement), (PCRE2_UCHAR *)result, &size);
        if (rc >= 0)
            return g_steal_pointer(&result);
        g_assert(rc == PCRE2_ERROR_NOMEMORY);
    }
}

char *mb_pattern_substitute(const MbPattern *pattern, const char *text, const char *replacement, GError **error)
{
    PCRE2_SIZE size = strlen(text) + GROWTH_LIMIT;
    g_autofree char *result = g_malloc(size);
    g_auto(Budget) budget = { 0 };
    int rc = pcre2_substitute(pattern->code, (PCRE2_SPTR)text, strlen(text), 0,
                              PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY, NULL,
                              get_limits(pattern, strlen(text), &budget), (PCRE2_SPTR)replacement, strlen(replacement),
                              (PCRE2_UCHAR *)result, &size);
    if (rc >= 0)
        return g_strndup(result, size);
    PCRE2_UCHAR message[160];
    pcre2_get_error_message(rc, message, sizeof message);
    mb_fail(error, MB_ERROR_CONFIG, "the pattern '%s' gave up (%s); narrow it", pattern->source,
            rc == PCRE2_ERROR_NOMEMORY ? "the text grows by more than 1 MiB" : (const char *)message);
    return NULL;
}
