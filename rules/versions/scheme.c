/* Hands versions and ranges, within their limits, to the rules of their scheme. */
#include "rules/text.h"
#include "rules/versions/scheme_private.h"

enum {
    LONGEST_QUOTE = 80
};

static const MbSchemeRules *const schemes[] = {
    [MB_SCHEME_PEP440] = &mb_scheme_pep440,
    [MB_SCHEME_CONDA] = &mb_scheme_conda,
    [MB_SCHEME_SEMVER] = &mb_scheme_semver,
    [MB_SCHEME_MAVEN] = &mb_scheme_maven,
};

bool mb_is_digits(const char *text)
{
    return *text && text[strspn(text, MB_DIGITS)] == '\0';
}

int mb_digits_compare(const char *a, const char *b)
{
    a += strspn(a, "0");
    b += strspn(b, "0");
    size_t a_length = strlen(a);
    size_t b_length = strlen(b);
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    return strcmp(a, b);
}

bool mb_order_satisfies(int order, const char *relation)
{
    if (order == 0)
        return strchr(relation, '=') != NULL;
    return relation[0] == (order < 0 ? '<' : '>');
}

static bool is_longer(const char *text, size_t limit)
{
    return strnlen(text, limit + 1) > limit;
}

static void *parse(const MbSchemeRules *rules, const char *version)
{
    return is_longer(version, MB_LONGEST_VERSION) ? NULL : rules->parse(version);
}

bool mb_version_is_valid(MbScheme scheme, const char *version)
{
    void *parsed = parse(schemes[scheme], version);
    if (!parsed)
        return false;
    schemes[scheme]->free(parsed);
    return true;
}

int mb_version_compare(MbScheme scheme, const char *a, const char *b)
{
    const MbSchemeRules *rules = schemes[scheme];
    void *left = parse(rules, a);
    void *right = parse(rules, b);
    g_assert(left && right);
    int order = rules->compare(left, right);
    rules->free(left);
    rules->free(right);
    return (order > 0) - (order < 0);
}

bool mb_version_is_prerelease(MbScheme scheme, const char *version)
{
    const MbSchemeRules *rules = schemes[scheme];
    void *parsed = parse(rules, version);
    g_assert(parsed);
    bool is_prerelease = rules->is_prerelease(parsed);
    rules->free(parsed);
    return is_prerelease;
}

static bool refuse(const MbSchemeRules *rules, const char *text, const char *what, const char *example, GError **error)
{
    g_autofree char *line = mb_text_line(text);
    g_autofree char *quote = mb_text_shorten(line, LONGEST_QUOTE);
    return mb_fail(error, MB_ERROR_CONFIG, "'%s' is not a valid %s %s; write one like '%s'", quote, rules->name, what,
                   example);
}

bool mb_range_matches(MbScheme scheme, const char *range, const char *version, bool *matches, GError **error)
{
    const MbSchemeRules *rules = schemes[scheme];
    if (is_longer(range, MB_LONGEST_RANGE))
        return mb_fail(error, MB_ERROR_CONFIG, "the range is longer than %d bytes; shorten it", MB_LONGEST_RANGE);
    if (is_longer(version, MB_LONGEST_VERSION))
        return mb_fail(error, MB_ERROR_CONFIG, "the version is longer than %d bytes; shorten it", MB_LONGEST_VERSION);
    void *parsed = rules->parse(version);
    if (!parsed)
        return refuse(rules, version, "version", rules->version_example, error);

    g_autofree char *trimmed = g_strstrip(g_strdup(range));
    bool verdict = false;
    bool is_valid = rules->match(trimmed, parsed, &verdict);
    rules->free(parsed);
    if (!is_valid)
        return refuse(rules, range, "range", rules->range_example, error);
    *matches = verdict;
    return true;
}
