/* Reads a Python requirement (PEP 508), as the `packaging` library does. */
#include "rules/versions/pep508.h"

#include "rules/pattern.h"
#include "rules/versions/scheme_private.h"

#define BLANKS " \t"
#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z MB_DIGITS "._"

/* Each reader takes the place that it reads from, and moves it on. */
static void skip_blanks(const char **at)
{
    *at += strspn(*at, BLANKS);
}

static bool take(const char **at, char wanted)
{
    skip_blanks(at);
    if (**at != wanted)
        return false;
    (*at)++;
    return true;
}

static char *take_bytes(const char **at, size_t count)
{
    *at += count;
    return g_strndup(*at - count, count);
}

static bool take_word(const char **at, const char *word)
{
    skip_blanks(at);
    if (!g_str_has_prefix(*at, word) || strspn(*at, WORD_CHARACTERS) != strlen(word))
        return false;
    *at += strlen(word);
    return true;
}

static char *take_name(const char **at)
{
    skip_blanks(at);
    if (!g_ascii_isalnum(**at))
        return NULL;
    size_t length = strspn(*at, WORD_CHARACTERS "-");
    while (strchr(".-", (*at)[length - 1]))
        length--;
    return take_bytes(at, length);
}

static const char *take_relation(const char **at)
{
    static const char *const relations[] = { "===", "==", "!=", "~=", "<=", ">=", "<", ">" };
    skip_blanks(at);
    for (size_t i = 0; i < G_N_ELEMENTS(relations); i++) {
        if (g_str_has_prefix(*at, relations[i])) {
            *at += strlen(relations[i]);
            return relations[i];
        }
    }
    return NULL;
}

static bool expect(const char *what, GError **error)
{
    return mb_fail(error, MB_ERROR_CONFIG, "expected %s", what);
}

static bool read_extras(const char **at, GStrvBuilder *extras, GError **error)
{
    if (take(at, ']'))
        return true;
    do {
        g_autofree char *extra = take_name(at);
        if (!extra)
            return expect("the name of an extra", error);
        g_strv_builder_add(extras, extra);
    } while (take(at, ','));
    return take(at, ']') || expect("',' or ']'", error);
}

static bool read_specifiers(const char *text, const char **at, MbRequirement *requirement, GError **error)
{
    g_autoptr(GStrvBuilder) specifiers = g_strv_builder_new();
    bool is_enclosed = take(at, '(');
    skip_blanks(at);
    const char *start = *at;
    if (is_enclosed)
        requirement->range_start = requirement->range_end = (size_t)(start - text);

    for (const char *relation = take_relation(at); relation; relation = take(at, ',') ? take_relation(at) : NULL) {
        skip_blanks(at);
        /* The operand of `===` runs on over commas, so pip refuses `===1, <2` but takes `===1,<2`. */
        bool is_arbitrary = g_str_equal(relation, "===");
        g_autofree char *operand = take_bytes(at, strcspn(*at, is_arbitrary ? BLANKS "\r\n;)" : BLANKS "\r\n;),"));
        g_autofree char *range = g_strconcat(relation, operand, NULL);
        bool matches = false;
        if (*operand == '=' && !is_arbitrary)
            return expect("a version", error);
        if (!mb_range_matches(MB_SCHEME_PEP440, range, "0", &matches, error))
            return false;
        g_auto(GStrv) clauses = g_strsplit(range, ",", -1);
        for (char **clause = clauses; *clause; clause++)
            if (**clause)
                g_strv_builder_add(specifiers, *clause);
        requirement->range_start = (size_t)(start - text);
        requirement->range_end = (size_t)(*at - text);
    }
    requirement->specifiers = g_strv_builder_end(specifiers);
    return !is_enclosed || take(at, ')') || expect("')'", error);
}

/* Returns a variable under its current name, or a string with its quotes. */
static char *take_marker_value(const char **at)
{
    static MbPattern *cache;
    const MbPattern *variables = mb_pattern_builtin(
        &cache,
        "python_(?:version|full_version|implementation)|os[._]name|sys[._]platform|platform_(?:release|system)|"
        "platform[._](?:version|machine|python_implementation)|implementation_(?:name|version)|extras?|"
        "dependency_groups",
        MB_PATTERN_WHOLE);
    skip_blanks(at);
    if (**at == '"' || **at == '\'') {
        const char *end = strchr(*at + 1, **at);
        if (!end)
            return NULL;
        g_autofree char *content = g_strndup(*at + 1, (size_t)(end - *at - 1));
        const char *quote = strchr(content, '"') ? "'" : "\"";
        *at = end + 1;
        return strpbrk(content, "\r\n") ? NULL : g_strconcat(quote, content, quote, NULL);
    }
    g_autofree char *name = take_bytes(at, strspn(*at, WORD_CHARACTERS));
    if (!mb_pattern_test(variables, name))
        return NULL;
    if (g_str_equal(name, "python_implementation"))
        return g_strdup("platform_python_implementation");
    return g_strdelimit(g_steal_pointer(&name), ".", '_');
}

static const char *take_marker_relation(const char **at)
{
    if (take_word(at, "in"))
        return "in";
    if (take_word(at, "not"))
        return take_word(at, "in") ? "not in" : NULL;
    return take_relation(at);
}

/* The name of an extra is compared in its normal form. */
static char *respell(const char *value, const char *other)
{
    bool names_extra = g_str_equal(other, "extra") && !g_ascii_isalpha(*value);
    return names_extra ? mb_python_name_normalize(value) : g_strdup(value);
}

static bool read_comparison(const char **at, GString *marker, GError **error)
{
    g_autofree char *left = take_marker_value(at);
    const char *relation = left ? take_marker_relation(at) : NULL;
    g_autofree char *right = relation ? take_marker_value(at) : NULL;
    if (!right)
        return expect("a marker like python_version < \"3.12\"", error);
    g_autofree char *first = respell(left, right);
    g_autofree char *second = respell(right, left);
    g_string_append_printf(marker, "%s %s %s", first, relation, second);
    return true;
}

/* Returns the marker with parentheses only around several terms. Sets *is_compound if it is several itself. */
static char *read_marker(const char **at, int depth, bool *is_compound, GError **error)
{
    if (depth > MB_DEEPEST_PARENTHESES) {
        mb_fail(error, MB_ERROR_CONFIG, "expected at most %d levels of parentheses", MB_DEEPEST_PARENTHESES);
        return NULL;
    }
    g_autoptr(GString) marker = g_string_new(NULL);
    for (bool is_first = true;; is_first = false) {
        g_autofree char *inner = NULL;
        bool needs_parentheses = false;
        if (take(at, '(')) {
            inner = read_marker(at, depth + 1, &needs_parentheses, error);
            if (!inner || !(take(at, ')') || expect("')'", error)))
                return NULL;
            g_string_append_printf(marker, needs_parentheses ? "(%s)" : "%s", inner);
        } else if (!read_comparison(at, marker, error)) {
            return NULL;
        }

        if (take_word(at, "and")) {
            g_string_append(marker, " and ");
        } else if (take_word(at, "or")) {
            g_string_append(marker, " or ");
        } else {
            *is_compound = !is_first || needs_parentheses;
            return is_first && inner ? g_steal_pointer(&inner) : g_strdup(marker->str);
        }
    }
}

static bool read_requirement(const char *text, const char **at, MbRequirement *requirement, GError **error)
{
    g_autofree char *name = take_name(at);
    if (!name)
        return expect("the name of a package", error);
    requirement->name = mb_python_name_normalize(name);

    g_autoptr(GStrvBuilder) extras = g_strv_builder_new();
    const char *name_end = *at;
    if (take(at, '[')) {
        if (!read_extras(at, extras, error))
            return false;
        name_end = *at;
    }
    requirement->extras = g_strv_builder_end(extras);
    requirement->range_start = requirement->range_end = (size_t)(name_end - text);

    if (take(at, '@')) {
        skip_blanks(at);
        requirement->specifiers = g_new0(char *, 1);
        requirement->url = take_bytes(at, strcspn(*at, BLANKS));
        if (!*requirement->url)
            return expect("a URL", error);
    } else if (!read_specifiers(text, at, requirement, error)) {
        return false;
    }

    bool is_compound = false;
    if (take(at, ';') && !(requirement->marker = read_marker(at, 0, &is_compound, error)))
        return false;
    skip_blanks(at);
    return **at == '\0' || expect("a range like >=1.2, a marker after ';', or the end", error);
}

MbRequirement *mb_requirement_parse(const char *text, GError **error)
{
    if (strnlen(text, MB_LONGEST_RANGE + 1) > MB_LONGEST_RANGE) {
        mb_fail(error, MB_ERROR_CONFIG, "the requirement is longer than %d bytes; shorten it", MB_LONGEST_RANGE);
        return NULL;
    }
    g_autoptr(MbRequirement) requirement = g_new0(MbRequirement, 1);
    const char *at = text;
    if (!read_requirement(text, &at, requirement, error)) {
        g_prefix_error(error, "not a valid requirement, at byte %td: ", at - text + 1);
        return NULL;
    }
    return g_steal_pointer(&requirement);
}

void mb_requirement_free(MbRequirement *requirement)
{
    if (!requirement)
        return;
    g_free(requirement->name);
    g_strfreev(requirement->extras);
    g_strfreev(requirement->specifiers);
    g_free(requirement->marker);
    g_free(requirement->url);
    g_free(requirement);
}

char *mb_python_name_normalize(const char *name)
{
    GString *normal = g_string_new(NULL);
    while (*name) {
        size_t separators = strspn(name, "-_.");
        g_string_append_c(normal, separators ? '-' : g_ascii_tolower(*name));
        name += MAX(separators, 1);
    }
    return g_string_free(normal, false);
}
