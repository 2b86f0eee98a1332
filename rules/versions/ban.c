/* Reads a ban, and tells which releases it covers. */
#include "rules/versions/span.h"

#include <string.h>

#include "rules/pattern.h"
#include "rules/versions/scheme_private.h"

#define EXAMPLES "as in jax>=0.3.15, cmake==3.30.0 or transformers==4.52.*"

enum {
    TEXT_LIMIT = 2000
};

MbScheme mb_dialect_get_scheme(MbDialect dialect)
{
    static const MbScheme schemes[] = {
        [MB_DIALECT_PEP440] = MB_SCHEME_PEP440, [MB_DIALECT_POETRY] = MB_SCHEME_PEP440,
        [MB_DIALECT_CONDA] = MB_SCHEME_CONDA,   [MB_DIALECT_SHARED] = MB_SCHEME_PEP440,
        [MB_DIALECT_NPM] = MB_SCHEME_SEMVER,    [MB_DIALECT_MAVEN] = MB_SCHEME_MAVEN,
    };
    return schemes[dialect];
}

static void span_clear(void *data)
{
    MbBanSpan *span = data;
    g_free(span->low);
    g_free(span->high);
    g_free(span->series);
}

void mb_ban_free(MbBan *ban)
{
    if (!ban)
        return;
    g_free(ban->text);
    g_free(ban->package);
    g_array_unref(ban->spans);
    g_free(ban);
}

static bool is_version(MbFamily family, const char *text)
{
    g_autofree char *semver = mb_version_for_scheme(MB_SCHEME_SEMVER, text);
    return family == MB_FAMILY_MAVEN || (family != MB_FAMILY_NPM && mb_version_is_valid(MB_SCHEME_PEP440, text)) ||
           (family != MB_FAMILY_PYTHON && mb_version_is_valid(MB_SCHEME_SEMVER, semver));
}

static bool read_clause(MbFamily family, const char *clause, MbBanSpan *span)
{
    static MbPattern *pattern;
    mb_pattern_builtin(
        &pattern, "(?<op>==?|[<>]=?|) ?v?(?:(?<series>\\d{1,18}(?:\\.\\d{1,18})*)\\.[*x]|(?<version>\\d[\\w.+!-]*))",
        MB_PATTERN_WHOLE);
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, clause, NULL);
    if (!match)
        return false;
    g_autofree char *op = mb_match_group(match, "op");
    g_autofree char *series = mb_match_group(match, "series");
    g_autofree char *version = mb_match_group(match, "version");
    if (strlen(series ? series : version) >= MB_LONGEST_VERSION) /* the end of a series may be a digit longer */
        return false;
    bool sets_low = *op != '<';
    bool sets_high = *op != '>';
    if ((sets_low && span->low) || (sets_high && span->high) ||
        (series ? !sets_low || !sets_high : !is_version(family, version)))
        return false;

    bool is_inside = !*op || strchr(op, '=');
    if (family == MB_FAMILY_NPM && version && !version[strspn(version, "0123456789.")] &&
        mb_version_count_numbers(version) < 3 && !g_str_equal(op, ">=") && !g_str_equal(op, "<")) {
        /* For npm, 1.2 is all of 1.2.x. */
        g_autofree char *next = mb_version_bump(version, mb_version_count_numbers(version), 1);
        g_autofree char *spelt =
            sets_low && sets_high ? g_strconcat(version, ".*", NULL) : g_strconcat(sets_low ? ">=" : "<", next, NULL);
        return read_clause(family, spelt, span);
    }
    if (sets_low) {
        span->low = g_strdup(series ? series : version);
        span->has_low = is_inside;
    }
    if (sets_high) {
        span->high = series ? mb_version_bump(series, mb_version_count_numbers(series), 1) : g_strdup(version);
        span->has_high = is_inside && !series;
    }
    span->series = g_strdup(series);
    return true;
}

static bool is_empty(const MbBanSpan *span)
{
    if (!span->low || !span->high)
        return !span->low && !span->high;
    int order = mb_version_compare(MB_SCHEME_MAVEN, span->low, span->high); /* it takes any spelling */
    return order > 0 || (order == 0 && !(span->has_low && span->has_high));
}

static void add_text(GString *text, const MbBanSpan *span)
{
    if (span->series || mb_ban_span_is_one(span)) {
        g_string_append_printf(text, "==%s%s", span->low, span->series ? ".*" : "");
        return;
    }
    if (span->low)
        g_string_append_printf(text, ">%s%s%s", span->has_low ? "=" : "", span->low, span->high ? "," : "");
    if (span->high)
        g_string_append_printf(text, "<%s%s", span->has_high ? "=" : "", span->high);
}

static MbBan *ban_new(const char *package, MbFamily family, const char *releases, GError **error)
{
    g_autoptr(MbBan) ban = g_new(MbBan, 1);
    *ban = (MbBan){ NULL, g_strdup(package), family, g_array_new(false, true, sizeof(MbBanSpan)) };
    g_array_set_clear_func(ban->spans, span_clear);
    g_autoptr(GString) text = g_string_new(family == MB_FAMILY_PYTHON                   ? "pypi:"
                                           : family == MB_FAMILY_NPM && *package != '@' ? "npm:"
                                                                                        : "");
    g_string_append(text, package);

    g_auto(GStrv) alternatives = g_strsplit(releases, "||", -1);
    for (char **alternative = alternatives; *alternative; alternative++) {
        g_array_set_size(ban->spans, ban->spans->len + 1);
        MbBanSpan *span = &g_array_index(ban->spans, MbBanSpan, ban->spans->len - 1);
        g_autoptr(GPtrArray) clauses = mb_range_clauses(*alternative);
        bool is_valid = true;
        for (guint i = 0; is_valid && i < clauses->len; i++)
            is_valid = read_clause(family, clauses->pdata[i], span);
        if (!is_valid || is_empty(span)) {
            mb_fail(error, MB_ERROR_CONFIG,
                    "'%.100s' names no releases of %s to keep out; give the bad ones, " EXAMPLES,
                    g_strstrip(*alternative), package);
            return NULL;
        }
        g_string_append(text, alternative == alternatives ? "" : " || ");
        add_text(text, span);
    }
    ban->text = g_strdup(text->str);
    return g_steal_pointer(&ban);
}

MbBan *mb_ban_parse(const char *text, GError **error)
{
    static MbPattern *pattern;
    mb_pattern_builtin(
        &pattern,
        "\\s*+(?:(?<prefix>(?i)npm|pypi):)?(?<package>(?:@[\\w.-]++/)?\\w[\\w.-]*+(?::[A-Za-z][\\w.-]*+)?)"
        "(?:\\[[\\w ,.-]*\\])?\\s*+(?<at>@)?(?<releases>[ -~]*)\\s*",
        MB_PATTERN_WHOLE);
    g_autoptr(MbMatch) match = strlen(text) <= TEXT_LIMIT ? mb_pattern_match(pattern, text, NULL) : NULL;
    g_autofree char *releases = match ? mb_match_group(match, "releases") : NULL;
    if (!releases || !*releases) {
        mb_fail(error, MB_ERROR_CONFIG,
                "'%.100s' is not a package with its bad releases; write it, in quotes, " EXAMPLES, text);
        return NULL;
    }
    g_autofree char *prefix = mb_match_group(match, "prefix");
    g_autofree char *package = mb_match_group(match, "package");
    g_autofree char *at = mb_match_group(match, "at");
    MbFamily family = MB_FAMILY_ANY;
    if (strchr(package, ':'))
        family = MB_FAMILY_MAVEN;
    else if (prefix && g_ascii_tolower(*prefix) == 'p')
        family = MB_FAMILY_PYTHON;
    else if (prefix || at || *package == '@')
        family = MB_FAMILY_NPM;
    return ban_new(package, family, releases, error);
}

MbBan *mb_ban_for_package(const MbBan *ban, const char *releases, GError **error)
{
    return ban_new(ban->package, ban->family, releases, error);
}

bool mb_ban_applies(const MbBan *ban, MbDialect dialect)
{
    if (dialect == MB_DIALECT_MAVEN || ban->family == MB_FAMILY_MAVEN)
        return dialect == MB_DIALECT_MAVEN && ban->family == MB_FAMILY_MAVEN;
    return ban->family == MB_FAMILY_ANY || (ban->family == MB_FAMILY_NPM) == (dialect == MB_DIALECT_NPM);
}

/* Whether @version lies on the inner side of an end. */
static bool is_within(MbScheme scheme, const char *version, const char *end, bool has_end, int side)
{
    g_autofree char *limit = end ? mb_version_for_scheme(scheme, end) : NULL;
    if (!limit || !mb_version_is_valid(scheme, limit))
        return !limit;
    int order = mb_version_compare(scheme, version, limit) * side;
    return order > 0 || (order == 0 && has_end);
}

bool mb_ban_span_covers(const MbBanSpan *span, MbScheme scheme, const char *version)
{
    /* A local label or build metadata makes no other release. */
    g_autofree char *public = g_strndup(version, scheme == MB_SCHEME_MAVEN ? strlen(version) : strcspn(version, "+"));
    const char *compared = span->low && strchr(span->low, '+') ? version : public;
    if (!mb_version_is_valid(scheme, compared))
        return false;
    if (span->series) {
        g_autofree char *series = mb_version_bump(span->series, mb_version_count_numbers(span->series), 0);
        g_autofree char *own = mb_version_bump(version, mb_version_count_numbers(span->series), 0);
        return g_str_equal(series, own);
    }
    return is_within(scheme, compared, span->low, span->has_low, 1) &&
           is_within(scheme, compared, span->high, span->has_high, -1);
}

bool mb_ban_covers(const MbBan *ban, MbScheme scheme, const char *version)
{
    for (guint i = 0; i < ban->spans->len; i++)
        if (mb_ban_span_covers(&g_array_index(ban->spans, MbBanSpan, i), scheme, version))
            return true;
    return false;
}

bool mb_ban_is_open_ended(const MbBan *ban)
{
    for (guint i = 0; i < ban->spans->len; i++)
        if (!g_array_index(ban->spans, MbBanSpan, i).high)
            return true;
    return false;
}

bool mb_ban_overlaps(const MbBan *ban, MbDialect dialect, const char *range)
{
    for (guint i = 0; i < ban->spans->len; i++) {
        MbReach reach;
        if (!mb_range_reach(dialect, range, &g_array_index(ban->spans, MbBanSpan, i), &reach, NULL) || reach.inside)
            return true;
    }
    return false;
}
