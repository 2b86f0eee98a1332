/* Tells which releases a range lets in, without a registry. A range can change its answer only at a version that it or
 * the span names, or where such a version's next patch, minor or major begins. So those are tried. */
#include "rules/versions/span.h"

#include <string.h>

#include "rules/pattern.h"
#include "rules/versions/scheme_private.h"

#define DIGITS "0123456789"
#define OPERATORS "<>=!~^"

enum {
    RANGE_LIMIT = 2000,
    LEADING_NUMBERS = 8, /* no clause fixes more of them, unless it fixes all, or all but the last */
};

unsigned mb_version_count_numbers(const char *version)
{
    unsigned count = 0;
    for (const char *at = version; g_ascii_isdigit(*at); at += *at == '.') {
        at += strspn(at, DIGITS);
        count++;
    }
    return count;
}

char *mb_version_bump(const char *version, unsigned count, unsigned step)
{
    GString *text = g_string_new(NULL);
    const char *at = version + (*version == 'v');
    for (unsigned i = 0; i < count; i++) {
        guint64 number = g_ascii_isdigit(*at) ? g_ascii_strtoull(at, NULL, 10) : 0;
        g_string_append_printf(text, "%s%" G_GUINT64_FORMAT, i > 0 ? "." : "", number + (i + 1 == count ? step : 0));
        at += strspn(at, DIGITS);
        at += *at == '.';
    }
    return g_string_free(text, false);
}

char *mb_version_for_scheme(MbScheme scheme, const char *version)
{
    bool is_short = !version[strspn(version, DIGITS ".")] && mb_version_count_numbers(version) < 3;
    return scheme == MB_SCHEME_SEMVER && is_short ? mb_version_bump(version, 3, 0) : g_strdup(version);
}

GPtrArray *mb_range_clauses(const char *range)
{
    GPtrArray *clauses = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = range + strspn(range, ", \t"); *at; at += strspn(at, ", \t")) {
        const char *start = at;
        at = mb_clause_version(at);
        at += strcspn(at, ", \t");
        g_ptr_array_add(clauses, g_strndup(start, (size_t)(at - start)));
    }
    return clauses;
}

const char *mb_clause_version(const char *clause)
{
    const char *at = clause + strspn(clause, OPERATORS);
    return at + strspn(at, " \t");
}

char *mb_clause_ceiling(const char *clause)
{
    const char *version = mb_clause_version(clause);
    unsigned count = mb_version_count_numbers(version);
    if (count == 0 || (*clause != '^' && (*clause != '~' || clause[1] == '=')))
        return NULL;
    unsigned fixed = MIN(count, 2);
    if (*clause == '^') { /* up to the first number that is not zero */
        fixed = 1;
        for (const char *at = version; fixed < count && g_str_has_prefix(at, "0."); at += 2)
            fixed++;
    }
    return mb_version_bump(version, fixed, 1);
}

static char *poetry_as_pep440(const char *alternative)
{
    g_autoptr(GPtrArray) clauses = mb_range_clauses(alternative);
    GString *range = g_string_new(">=0");
    for (guint i = 0; i < clauses->len; i++) {
        const char *clause = clauses->pdata[i];
        const char *version = mb_clause_version(clause);
        g_autofree char *ceiling = mb_clause_ceiling(clause);
        if (ceiling)
            g_string_append_printf(range, ",>=%s,<%s", version, ceiling);
        else if (strspn(clause, OPERATORS) > (*clause == '='))
            g_string_append_printf(range, ",%s", clause);
        else if (!g_str_equal(version, "*"))
            g_string_append_printf(range, ",==%s", version);
    }
    return g_string_free(range, false);
}

static bool lets_in(MbDialect dialect, const char *range, const char *version, bool *matches, GError **error)
{
    if (dialect == MB_DIALECT_MAVEN && *range &&
        !strchr("[(", *range)) { /* a preference, which is what gets installed */
        *matches = mb_version_compare(MB_SCHEME_MAVEN, range, version) == 0;
        return true;
    }
    if (dialect == MB_DIALECT_SHARED) /* some are written for conda alone */
        return mb_range_matches(MB_SCHEME_PEP440, range, version, matches, NULL) ||
               mb_range_matches(MB_SCHEME_CONDA, range, version, matches, error);
    if (dialect != MB_DIALECT_POETRY || !*range)
        return mb_range_matches(mb_dialect_get_scheme(dialect), range, version, matches, error);

    g_auto(GStrv) alternatives = g_strsplit(range, "|", -1);
    *matches = false;
    for (char **alternative = alternatives; *alternative && !*matches; alternative++) {
        g_autofree char *plain = poetry_as_pep440(*alternative);
        if (**alternative && !mb_range_matches(MB_SCHEME_PEP440, plain, version, matches, error))
            return false;
    }
    return true;
}

static void add_trials(GHashTable *trials, const char *version)
{
    unsigned count = mb_version_count_numbers(version);
    if (count == 0)
        return;
    g_hash_table_add(trials, g_strdup(version));
    g_hash_table_add(trials, mb_version_bump(version, MAX(count, 3), 0));
    for (unsigned fixed = 1; fixed <= MAX(count, 3); fixed++)
        if (fixed <= LEADING_NUMBERS || fixed + 1 >= count)
            g_hash_table_add(trials, mb_version_bump(version, fixed, 1));
}

bool mb_range_reach(MbDialect dialect, const char *range, const MbBanSpan *span, MbReach *reach, GError **error)
{
    /* Any part of a Maven range, or all of it, may come to be compared as a version. */
    size_t limit = dialect == MB_DIALECT_MAVEN ? (size_t)MB_LONGEST_VERSION : (size_t)RANGE_LIMIT;
    if (strlen(range) > limit)
        return mb_fail(error, MB_ERROR_CONFIG, "the range is longer than %zu characters", limit);
    g_autoptr(GHashTable) trials = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) words = g_strsplit_set(range, OPERATORS ", \t|[]()", -1);
    for (char **word = words; *word; word++)
        add_trials(trials, *word + (**word == 'v'));
    add_trials(trials, "0.0.1");
    add_trials(trials, span->low ? span->low : "");
    add_trials(trials, span->high ? span->high : "");

    MbScheme scheme = mb_dialect_get_scheme(dialect);
    const MbBanSpan upward = { .low = span->low, .has_low = span->has_low };
    *reach = (MbReach){ 0 };
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, trials);
    for (void *trial = NULL; g_hash_table_iter_next(&iter, &trial, NULL);) {
        g_autofree char *version = mb_version_for_scheme(scheme, trial);
        if (strchr(version, '*') || !mb_version_is_valid(scheme, version))
            continue;
        /* Each trial reads the whole range, so a stretch that is known to be reached is not tried again. */
        bool *reaches = mb_ban_span_covers(span, scheme, version)      ? &reach->inside
                        : mb_ban_span_covers(&upward, scheme, version) ? &reach->above
                                                                       : &reach->below;
        if (!*reaches && !lets_in(dialect, range, version, reaches, error))
            return false;
    }
    return true;
}

char *mb_range_exact_version(MbDialect dialect, const char *range)
{
    static MbPattern *caches[MB_DIALECT_MAVEN + 1];
    static const char *const pins[] = {
        [MB_DIALECT_PEP440] = "\\s*===?\\s*(?<version>[\\w.+!-]+)\\s*",
        [MB_DIALECT_POETRY] = "\\s*={0,2}\\s*(?<version>\\d[\\w.+!-]*)\\s*",
        [MB_DIALECT_CONDA] = "\\s*(?:==)?\\s*(?<version>\\d[\\w.+!]*)\\s*",
        [MB_DIALECT_SHARED] = "\\s*==\\s*(?<version>[\\w.+!-]+)\\s*",
        [MB_DIALECT_NPM] = "\\s*=?\\s*v?(?<version>\\d+\\.\\d+\\.\\d+[\\w.+-]*)\\s*",
        [MB_DIALECT_MAVEN] = "\\s*\\[?(?<version>\\d[\\w.+-]*)\\]?\\s*",
    };
    g_autoptr(MbMatch) match =
        mb_pattern_match(mb_pattern_builtin(&caches[dialect], pins[dialect], MB_PATTERN_WHOLE), range, NULL);
    return match ? mb_match_group(match, "version") : NULL;
}
