/* conda's versions and ranges, as its VersionOrder and VersionSpec read them after a package's name. */
#include "rules/pattern.h"
#include "rules/versions/scheme_private.h"

/* A version is components, and a component is runs of digits or of letters: 1.2rc1 is (0) (1) (2 rc 1), the epoch
 * first. Whatever is missing counts as 0. */
typedef struct {
    char *text;
    GPtrArray *main;  /* of GStrv */
    GPtrArray *local; /* of GStrv; may be empty */
} Version;

/* In their order. */
typedef enum {
    RUN_STAR,
    RUN_DEV,
    RUN_WORD,
    RUN_NUMBER,
    RUN_POST,
} RunKind;

static void version_free(void *data)
{
    Version *version = data;
    g_free(version->text);
    g_ptr_array_unref(version->main);
    g_ptr_array_unref(version->local);
    g_free(version);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Version, version_free)

static GStrv split_runs(const char *component)
{
    g_autoptr(GStrvBuilder) runs = g_strv_builder_new();
    if (!g_ascii_isdigit(*component))
        g_strv_builder_add(runs, "0");
    while (*component) {
        size_t length = strspn(component, *component == '*' ? "*" : MB_DIGITS);
        g_autofree char *run = g_strndup(component, length ? length : strcspn(component, MB_DIGITS "*"));
        g_strv_builder_add(runs, run);
        component += strlen(run);
    }
    return g_strv_builder_end(runs);
}

static bool add_components(GPtrArray *components, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ".", -1);
    for (char **part = parts; *part; part++) {
        if (!**part)
            return false;
        g_ptr_array_add(components, split_runs(*part));
    }
    return *parts != NULL;
}

static void *parse(const char *text)
{
    static MbPattern *cache;
    const MbPattern *pattern = mb_pattern_builtin(
        &cache, "(?:(?<epoch>[0-9]+)!)?(?<main>[*._0-9a-z]++)(?:\\+(?<local>[*._0-9a-z]++))?", MB_PATTERN_WHOLE);
    g_autofree char *normal = g_strstrip(g_ascii_strdown(text, -1));
    if (!strchr(normal, '_'))
        g_strdelimit(normal, "-", '_');
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, normal, NULL);
    if (!match)
        return NULL;

    g_autofree char *epoch = mb_match_group(match, "epoch");
    g_autofree char *numbers = mb_match_group(match, "main");
    g_autofree char *local = mb_match_group(match, "local");
    /* A last underscore is a letter, which puts OpenSSL's 1.1.1_ before 1.1.1a. */
    for (char *at = numbers; at[1]; at++)
        if (*at == '_')
            *at = '.';

    g_autoptr(Version) version = g_new(Version, 1);
    version->text = g_strdup(text);
    version->main = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    version->local = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_ptr_array_add(version->main, split_runs(epoch ? epoch : "0"));
    if (!add_components(version->main, numbers))
        return NULL;
    if (local && !add_components(version->local, g_strdelimit(local, "_", '.')))
        return NULL;
    return g_steal_pointer(&version);
}

static RunKind kind_of(const char *run)
{
    if (g_ascii_isdigit(*run))
        return RUN_NUMBER;
    if (*run == '*')
        return RUN_STAR;
    if (g_str_equal(run, "dev"))
        return RUN_DEV;
    return g_str_equal(run, "post") ? RUN_POST : RUN_WORD;
}

static int compare_runs(const char *a, const char *b)
{
    if (kind_of(a) != kind_of(b))
        return (int)kind_of(a) - (int)kind_of(b);
    return kind_of(a) == RUN_NUMBER ? mb_digits_compare(a, b) : strcmp(a, b);
}

static char **component_at(const GPtrArray *components, guint index)
{
    static char *none[] = { NULL };
    return index < components->len ? components->pdata[index] : none;
}

/* Compares the first @count runs. */
static int compare_component(char **a, char **b, guint count)
{
    int order = 0;
    for (guint i = 0; order == 0 && i < count && (*a || *b); i++)
        order = compare_runs(*a ? *a++ : "0", *b ? *b++ : "0");
    return order;
}

/* Compares the first @count components. */
static int compare_components(const GPtrArray *a, const GPtrArray *b, guint count)
{
    int order = 0;
    for (guint i = 0; order == 0 && i < count && (i < a->len || i < b->len); i++)
        order = compare_component(component_at(a, i), component_at(b, i), G_MAXUINT);
    return order;
}

static int compare(const void *left, const void *right)
{
    const Version *a = left;
    const Version *b = right;
    int order = compare_components(a->main, b->main, G_MAXUINT);
    return order ? order : compare_components(a->local, b->local, G_MAXUINT);
}

/* conda has no such notion. A lone letter at the end is left out, since 2025a and 1.1.1b are releases. */
static bool is_prerelease(const void *data)
{
    static MbPattern *cache;
    const Version *version = data;
    const char *source = "(?i)^[^+]*?(?<![a-z])(?:(?:dev|alpha|beta|rc|pre|preview)(?![a-z])|[abc][0-9])";
    return mb_pattern_test(mb_pattern_builtin(&cache, source, MB_PATTERN_SEARCH), version->text);
}

static bool components_start_with(const GPtrArray *components, const GPtrArray *prefix)
{
    guint last = prefix->len - 1;
    char **ours = component_at(components, last);
    char **theirs = component_at(prefix, last);
    guint last_run = g_strv_length(theirs) - 1;
    if (compare_components(components, prefix, last) != 0 || compare_component(ours, theirs, last_run) != 0)
        return false;
    const char *run = last_run < g_strv_length(ours) ? ours[last_run] : "0";
    if (kind_of(run) == RUN_WORD && kind_of(theirs[last_run]) == RUN_WORD)
        return g_str_has_prefix(run, theirs[last_run]);
    return compare_runs(run, theirs[last_run]) == 0;
}

static bool starts_with(const Version *version, const Version *prefix)
{
    if (prefix->local->len == 0)
        return components_start_with(version->main, prefix->main);
    return compare_components(version->main, prefix->main, G_MAXUINT) == 0 &&
           components_start_with(version->local, prefix->local);
}

/* Matches the first @length bytes of @text as a prefix. */
static bool match_prefix(const char *text, size_t length, const Version *version, bool *matches)
{
    g_autofree char *start = g_strndup(text, length);
    g_autoptr(Version) prefix = parse(start);
    *matches = prefix && starts_with(version, prefix);
    return prefix != NULL;
}

static bool match_relation(const char *clause, const Version *version, bool *matches)
{
    static const char *const relations[] = { "=", "==", "!=", "<=", ">=", "<", ">", "~=", NULL };
    g_autofree char *relation = g_strndup(clause, strspn(clause, "=<>!~"));
    g_autofree char *operand = g_strdup(clause + strlen(relation));
    bool has_star = g_str_has_suffix(operand, ".*");
    if (has_star)
        operand[strlen(operand) - 2] = '\0';
    g_autoptr(Version) bound = parse(operand);
    if (!bound || !g_strv_contains(relations, relation))
        return false;

    int order = compare(version, bound);
    if (g_str_equal(relation, "~=")) {
        const char *dot = strrchr(operand, '.');
        if (has_star || !dot || !match_prefix(operand, (size_t)(dot - operand), version, matches))
            return false;
        *matches = *matches && order >= 0;
    } else if (g_str_equal(relation, "=")) {
        *matches = starts_with(version, bound);
    } else if (g_str_equal(relation, "!=")) {
        *matches = has_star ? !starts_with(version, bound) : order != 0;
    } else {
        *matches = mb_order_satisfies(order, relation);
    }
    return true;
}

static bool match_regex(const char *source, const Version *version, bool *matches)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MbPattern) pattern = mb_pattern_new(source, MB_PATTERN_SEARCH, &error);
    g_autoptr(MbMatch) found = pattern ? mb_pattern_match(pattern, version->text, &error) : NULL;
    *matches = found != NULL;
    return error == NULL;
}

static bool match_bare(const char *clause, const Version *version, bool *matches)
{
    size_t stem = strcspn(clause, "*");
    if (!clause[stem]) {
        g_autoptr(Version) exact = parse(clause);
        *matches = exact && compare(version, exact) == 0;
        return exact != NULL;
    }
    if (stem == 0 || clause[stem + strspn(clause + stem, "*")]) {
        *matches = g_pattern_match_simple(clause, version->text);
        return clause[strspn(clause, G_CSET_a_2_z G_CSET_A_2_Z MB_DIGITS "*.+!_-")] == '\0';
    }
    while (stem > 0 && clause[stem - 1] == '.')
        stem--;
    return match_prefix(clause, stem, version, matches);
}

static bool match_alternatives(const char **at, int depth, const Version *version, bool *matches);

static bool match_term(const char **at, int depth, const Version *version, bool *matches)
{
    if (**at == '(') {
        (*at)++;
        return depth < MB_DEEPEST_PARENTHESES && match_alternatives(at, depth + 1, version, matches) && *(*at)++ == ')';
    }
    const char *regex_end = **at == '^' ? strchr(*at, '$') : NULL;
    g_autofree char *clause = g_strndup(*at, regex_end ? (size_t)(regex_end + 1 - *at) : strcspn(*at, "(),|"));
    *at += strlen(clause);
    if (regex_end)
        return match_regex(clause, version, matches);
    return strspn(clause, "=<>!~") ? match_relation(clause, version, matches) : match_bare(clause, version, matches);
}

/* `,` binds tighter than `|`. */
static bool match_alternatives(const char **at, int depth, const Version *version, bool *matches)
{
    bool all_hold = true;
    *matches = false;
    for (;; (*at)++) {
        bool holds = false;
        if (!match_term(at, depth, version, &holds))
            return false;
        all_hold = all_hold && holds;
        if (**at == ',')
            continue;
        *matches = *matches || all_hold;
        all_hold = true;
        if (**at != '|')
            return true;
    }
}

/* Returns the VersionSpec in what follows a name: without spaces or build string, and with a leading `==` or `=`
 * rewritten. So `==1.2.*` is a prefix at the start of a range, though exact further on. */
static char *extract_spec(const char *range)
{
    static MbPattern *build_cache;
    static MbPattern *space_cache;
    const MbPattern *build = mb_pattern_builtin(&build_cache, "(?<=[^=!|,<>~(])[ =][^-=,|<>~()]++$", MB_PATTERN_SEARCH);
    g_autofree char *versions = mb_pattern_replace(build, range, "");
    bool has_build = !g_str_equal(versions, range);
    g_autofree char *spec = mb_pattern_replace(mb_pattern_builtin(&space_cache, " +", MB_PATTERN_SEARCH), versions, "");

    size_t signs = strspn(spec, "=");
    const char *rest = spec + signs;
    if (signs >= 2 && !has_build)
        return g_strdup(rest);
    if (signs == 0 || !*rest || strpbrk(rest, "=,|<>~"))
        return g_steal_pointer(&spec);
    return g_strconcat(rest, has_build || g_str_has_suffix(rest, "*") ? "" : "*", NULL);
}

static bool match(const char *range, const void *version, bool *matches)
{
    g_autofree char *spec = extract_spec(*range ? range : "*");
    const char *at = spec;
    return match_alternatives(&at, 0, version, matches) && *at == '\0';
}

const MbSchemeRules mb_scheme_conda = {
    .name = "conda",
    .version_example = "1.2.3",
    .range_example = ">=1.2,<2.0a0",
    .parse = parse,
    .free = version_free,
    .compare = compare,
    .is_prerelease = is_prerelease,
    .match = match,
};
