/* npm's versions and ranges, as its `semver` module reads them with the default options. */
#include "rules/pattern.h"
#include "rules/versions/scheme_private.h"

#define NUMBER "(?:0|[1-9][0-9]*+)"
#define IDENTIFIER "(?:[0-9]*+[a-zA-Z-][a-zA-Z0-9-]*+|" NUMBER ")"
#define PRERELEASE "(?:-(?<pre>" IDENTIFIER "(?:\\." IDENTIFIER ")*+))?"
#define BUILD "\\+[a-zA-Z0-9-]++(?:\\.[a-zA-Z0-9-]++)*+"
#define PART "(?:" NUMBER "|[xX*])"

/* npm's own limits. */
#define LARGEST_NUMBER ((UINT64_C(1) << 53) - 1)
enum {
    LONGEST_VERSION = 256
};

enum {
    MAJOR,
    MINOR,
    PATCH,
    PARTS
};

typedef struct {
    uint64_t numbers[PARTS];
    GStrv pre; /* or NULL */
} Version;

/* A version in a range, whose last numbers may be missing or wild: `1.2`, `1.x`. Those are 0 in @floor. */
typedef struct {
    Version floor;
    int known;      /* how many numbers come before the first wild one */
    bool has_gap;   /* a number follows a wild one */
    bool is_strict; /* at most a `v` stands before it */
} Partial;

/* What the comparators of one alternative have said of a version so far. */
typedef struct {
    const Version *version;
    bool is_invalid;
    bool is_bounded;
    bool excludes;
    bool names_its_prerelease;
} Trial;

static void version_free(void *data)
{
    Version *version = data;
    g_strfreev(version->pre);
    g_free(version);
}

static void partial_clear(Partial *partial)
{
    g_strfreev(partial->floor.pre);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Partial, partial_clear)

static bool read_partial(const char *text, Partial *partial)
{
    static MbPattern *cache;
    static const char *const names[PARTS] = { "major", "minor", "patch" };
    const MbPattern *pattern = mb_pattern_builtin(
        &cache, "[v= ]*+(?<major>" PART ")(?:\\.(?<minor>" PART ")(?:\\.(?<patch>" PART ")" PRERELEASE ")?)?",
        MB_PATTERN_WHOLE);
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, text, NULL);
    if (!match)
        return false;
    for (int i = 0; i < PARTS; i++) {
        g_autofree char *part = mb_match_group(match, names[i]);
        if (!part || !g_ascii_isdigit(*part))
            continue;
        if (partial->known < i)
            partial->has_gap = true;
        else if (!g_ascii_string_to_unsigned(part, 10, 0, LARGEST_NUMBER, &partial->floor.numbers[partial->known++],
                                             NULL))
            return false;
    }
    g_autofree char *pre = mb_match_group(match, "pre");
    partial->floor.pre = pre && partial->known == PARTS ? g_strsplit(pre, ".", -1) : NULL;
    partial->is_strict = g_ascii_isdigit(text[*text == 'v']);
    return true;
}

static void *parse(const char *text)
{
    static MbPattern *cache;
    const MbPattern *build = mb_pattern_builtin(&cache, BUILD "$", MB_PATTERN_SEARCH);
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_autofree char *plain = mb_pattern_replace(build, trimmed, "");
    g_auto(Partial) partial = { 0 };
    if (strlen(text) > LONGEST_VERSION || !read_partial(plain, &partial) || partial.known < PARTS || !partial.is_strict)
        return NULL;
    Version *version = g_memdup2(&partial.floor, sizeof partial.floor);
    partial.floor.pre = NULL;
    return version;
}

static bool is_prerelease(const void *version)
{
    return ((const Version *)version)->pre != NULL;
}

static int compare_numbers(const Version *a, const Version *b)
{
    for (int i = 0; i < PARTS; i++)
        if (a->numbers[i] != b->numbers[i])
            return a->numbers[i] < b->numbers[i] ? -1 : 1;
    return 0;
}

static int compare_pre(char **a, char **b)
{
    if (!a || !b)
        return (a == NULL) - (b == NULL);
    for (; *a && *b; a++, b++) {
        bool is_number = mb_is_digits(*a);
        if (is_number != mb_is_digits(*b))
            return is_number ? -1 : 1;
        int order = is_number ? mb_digits_compare(*a, *b) : strcmp(*a, *b);
        if (order)
            return order;
    }
    return (*a != NULL) - (*b != NULL);
}

static int compare(const void *left, const void *right)
{
    const Version *a = left;
    const Version *b = right;
    int order = compare_numbers(a, b);
    return order ? order : compare_pre(a->pre, b->pre);
}

static void require(Trial *trial, const char *relation, const Version *bound)
{
    static const Version zero = { 0 };
    if (g_str_equal(relation, ">=") && compare(bound, &zero) == 0)
        return; /* npm reads it as `*` */
    trial->is_bounded = true;
    trial->excludes |= !mb_order_satisfies(compare(trial->version, bound), relation);
    trial->names_its_prerelease |= bound->pre && compare_numbers(trial->version, bound) == 0;
}

/* Keeps out the pre-releases of @bound too. */
static void require_below(Trial *trial, const Version *bound)
{
    trial->is_bounded = true;
    trial->excludes |= compare_numbers(trial->version, bound) >= 0;
}

/* Returns the first release after all that share the numbers of @version up to @part. */
static Version successor(Trial *trial, const Version *version, int part)
{
    Version next = { 0 };
    for (int i = 0; i <= part; i++)
        next.numbers[i] = version->numbers[i] + (i == part);
    trial->is_invalid |= next.numbers[part] > LARGEST_NUMBER;
    return next;
}

/* From @partial up to the next change in @part. */
static void require_series(Trial *trial, const Partial *partial, int part)
{
    if (partial->known == 0)
        return;
    Version next = successor(trial, &partial->floor, MIN(part, partial->known - 1));
    require(trial, ">=", &partial->floor);
    require_below(trial, &next);
}

static void require_partial(Trial *trial, const char *relation, const Partial *partial)
{
    if (partial->known == PARTS || g_str_equal(relation, ">=")) {
        require(trial, relation, &partial->floor);
    } else if (g_str_equal(relation, "=")) {
        require_series(trial, partial, PATCH);
    } else if (g_str_equal(relation, "<") || (g_str_equal(relation, ">") && partial->known == 0)) {
        require_below(trial, &partial->floor);
    } else if (partial->known > 0) {
        Version next = successor(trial, &partial->floor, partial->known - 1);
        if (g_str_equal(relation, ">"))
            require(trial, ">=", &next);
        else
            require_below(trial, &next);
    }
}

static void try_comparator(Trial *trial, const char *word)
{
    static const char *const relations[] = { "~>", "~", "^", "<=", ">=", "<", ">", "=", "" };
    const char *const *relation = relations;
    while (!g_str_has_prefix(word, *relation))
        relation++;

    g_auto(Partial) partial = { 0 };
    if (!read_partial(word + strlen(*relation), &partial)) {
        trial->is_invalid = true;
    } else if (*word == '~') {
        require_series(trial, &partial, MINOR);
    } else if (*word == '^') {
        int part = MAJOR;
        while (part < PATCH && partial.floor.numbers[part] == 0)
            part++;
        require_series(trial, &partial, part);
    } else {
        trial->is_invalid |= partial.has_gap || (partial.known == PARTS && !partial.is_strict);
        require_partial(trial, **relation ? *relation : "=", &partial);
    }
}

/* One end of `1.2 - 2.3`. */
static void try_end(Trial *trial, const char *relation, const char *text)
{
    g_auto(Partial) partial = { 0 };
    if (!read_partial(text, &partial) || (partial.known == PARTS && !partial.is_strict))
        trial->is_invalid = true;
    else
        require_partial(trial, relation, &partial);
}

static void try_alternative(Trial *trial, const char *alternative)
{
    g_auto(GStrv) ends = g_strsplit(alternative, " - ", 2);
    if (g_strv_length(ends) == 2) {
        try_end(trial, ">=", ends[0]);
        try_end(trial, "<=", ends[1]);
        return;
    }
    static MbPattern *cache;
    const MbPattern *gap = mb_pattern_builtin(&cache, "((?:^| )(?:[<>]=?|=|~>?|\\^)) ", MB_PATTERN_SEARCH);
    g_autofree char *joined = mb_pattern_replace(gap, alternative, "$1");
    g_auto(GStrv) words = g_strsplit(joined, " ", -1);
    for (char **word = words; *word; word++)
        try_comparator(trial, *word);
}

static bool match(const char *range, const void *version, bool *matches)
{
    static MbPattern *build_cache;
    static MbPattern *space_cache;
    const MbPattern *build = mb_pattern_builtin(&build_cache, BUILD, MB_PATTERN_SEARCH);
    const MbPattern *spaces = mb_pattern_builtin(&space_cache, "\\s+", MB_PATTERN_SEARCH);
    g_autofree char *plain = mb_pattern_replace(build, range, "");
    g_autofree char *spaced = mb_pattern_replace(spaces, plain, " ");
    g_auto(GStrv) alternatives = g_strsplit(*spaced ? spaced : "*", "||", -1);

    bool has_unbounded = false;
    *matches = false;
    for (char **alternative = alternatives; *alternative; alternative++) {
        Trial trial = { .version = version };
        try_alternative(&trial, g_strstrip(*alternative));
        if (trial.is_invalid)
            return false;
        has_unbounded |= !trial.is_bounded;
        *matches |= !trial.excludes && (!is_prerelease(version) || trial.names_its_prerelease);
    }
    /* Beside a `*`, npm drops the other alternatives, even one that admits a pre-release. */
    if (has_unbounded)
        *matches = !is_prerelease(version);
    return true;
}

const MbSchemeRules mb_scheme_semver = {
    .name = "semver",
    .version_example = "1.2.3-rc.1",
    .range_example = ">=1.2.0 <2.0.0",
    .parse = parse,
    .free = version_free,
    .compare = compare,
    .is_prerelease = is_prerelease,
    .match = match,
};
