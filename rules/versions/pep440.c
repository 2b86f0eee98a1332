/* Python's versions and specifiers (PEP 440), as the `packaging` library reads them with pre-releases allowed. */
#include "rules/pattern.h"
#include "rules/versions/scheme_private.h"

typedef enum {
    PHASE_DEV, /* 1.0.dev1, which comes before 1.0a1 */
    PHASE_ALPHA,
    PHASE_BETA,
    PHASE_CANDIDATE,
    PHASE_FINAL,
} Phase;

/* Numbers are runs of digits. A part that is absent is NULL; one that is named without its number is empty. */
typedef struct {
    char *text;
    char *epoch; /* never NULL */
    GStrv release;
    char *pre_label;
    char *pre;
    char *post;
    char *dev;
    GStrv local;
} Version;

static void version_free(void *data)
{
    Version *version = data;
    g_free(version->text);
    g_free(version->epoch);
    g_strfreev(version->release);
    g_free(version->pre_label);
    g_free(version->pre);
    g_free(version->post);
    g_free(version->dev);
    g_strfreev(version->local);
    g_free(version);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Version, version_free)

/* Numbers with dots between them, as most versions are. */
static bool is_plain(const char *text)
{
    size_t length = strspn(text, MB_DIGITS ".");
    return g_ascii_isdigit(*text) && !text[length] && text[length - 1] != '.' && !strstr(text, "..");
}

static void *parse(const char *text)
{
    if (is_plain(text)) {
        const Version plain = { .text = g_strdup(text), .epoch = g_strdup(""), .release = g_strsplit(text, ".", -1) };
        return g_memdup2(&plain, sizeof plain);
    }

    static MbPattern *cache;
    const MbPattern *pattern =
        mb_pattern_builtin(&cache,
                           "\\s*v?(?:(?<epoch>[0-9]+)!)?(?<release>[0-9]+(?:\\.[0-9]+)*+)"
                           "(?:[-_.]?(?<label>alpha|a|beta|b|preview|pre|c|rc)[-_.]?(?<pre>[0-9]*+))?"
                           "(?:(?:-(?=[0-9])|[-_.]?(?:post|rev|r)[-_.]?)(?<post>[0-9]*+))?"
                           "(?:[-_.]?dev[-_.]?(?<dev>[0-9]*+))?"
                           "(?:\\+(?<local>[a-z0-9]++(?:[-_.][a-z0-9]++)*+))?\\s*",
                           MB_PATTERN_WHOLE);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, lower, NULL);
    if (!match)
        return NULL;

    g_autofree char *epoch = mb_match_group(match, "epoch");
    g_autofree char *release = mb_match_group(match, "release");
    g_autofree char *local = mb_match_group(match, "local");
    Version *version = g_new(Version, 1);
    *version = (Version){
        .text = g_strdup(text),
        .epoch = g_strdup(epoch ? epoch : ""),
        .release = g_strsplit(release, ".", -1),
        .pre_label = mb_match_group(match, "label"),
        .pre = mb_match_group(match, "pre"),
        .post = mb_match_group(match, "post"),
        .dev = mb_match_group(match, "dev"),
        .local = local ? g_strsplit_set(local, "-_.", -1) : NULL,
    };
    return version;
}

static bool is_prerelease(const void *data)
{
    const Version *version = data;
    return version->pre || version->dev;
}

static Phase phase_of(const Version *version)
{
    if (!version->pre_label)
        return version->dev && !version->post ? PHASE_DEV : PHASE_FINAL;
    if (version->pre_label[0] == 'a')
        return PHASE_ALPHA;
    return version->pre_label[0] == 'b' ? PHASE_BETA : PHASE_CANDIDATE;
}

/* Compares the epochs and the first @count numbers of the releases, padded with zeros. */
static int compare_release(const Version *a, const Version *b, guint count)
{
    int order = mb_digits_compare(a->epoch, b->epoch);
    char **left = a->release;
    char **right = b->release;
    for (guint i = 0; order == 0 && i < count && (*left || *right); i++)
        order = mb_digits_compare(*left ? *left++ : "", *right ? *right++ : "");
    return order;
}

/* @absent is the order of a missing number against any other. */
static int compare_optional(const char *a, const char *b, int absent)
{
    if (a && b)
        return mb_digits_compare(a, b);
    return absent * ((a == NULL) - (b == NULL));
}

static int compare_through_pre(const Version *a, const Version *b)
{
    int order = compare_release(a, b, G_MAXUINT);
    if (order == 0)
        order = (int)phase_of(a) - (int)phase_of(b);
    return order ? order : compare_optional(a->pre, b->pre, 1);
}

static int compare_public(const Version *a, const Version *b)
{
    int order = compare_through_pre(a, b);
    if (order == 0)
        order = compare_optional(a->post, b->post, -1);
    return order ? order : compare_optional(a->dev, b->dev, 1);
}

static int compare_local(char **a, char **b)
{
    if (!a || !b)
        return (a != NULL) - (b != NULL);
    for (; *a && *b; a++, b++) {
        bool is_number = mb_is_digits(*a);
        if (is_number != mb_is_digits(*b))
            return is_number ? 1 : -1;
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
    int order = compare_public(a, b);
    return order ? order : compare_local(a->local, b->local);
}

/* `<2` keeps out the pre-releases of 2 as well. */
static bool is_below(const Version *version, const Version *bound)
{
    char zero[] = "0";
    Version first = *bound;
    if (!is_prerelease(bound))
        first.dev = zero;
    return compare_public(version, &first) < 0;
}

/* `>2` keeps out the post-releases of 2 as well. */
static bool is_above(const Version *version, const Version *bound)
{
    if (bound->post || bound->dev)
        return compare_public(version, bound) > 0;
    return compare_through_pre(version, bound) > 0;
}

static bool match_equal(const char *operand, const Version *version, bool *matches)
{
    bool is_prefix = g_str_has_suffix(operand, ".*");
    g_autofree char *text = g_strndup(operand, strlen(operand) - (is_prefix ? 2 : 0));
    g_autoptr(Version) wanted = parse(text);
    if (!wanted)
        return false;
    if (!is_prefix) {
        *matches = (wanted->local ? compare(version, wanted) : compare_public(version, wanted)) == 0;
        return true;
    }
    *matches = compare_release(version, wanted, g_strv_length(wanted->release)) == 0;
    return !is_prerelease(wanted) && !wanted->post && !wanted->local && g_ascii_isdigit(text[strlen(text) - 1]);
}

static bool match_ordered(const char *relation, const char *operand, const Version *version, bool *matches)
{
    g_autoptr(Version) bound = parse(operand);
    if (!bound || bound->local)
        return false;
    if (g_str_equal(relation, "~=")) {
        guint fixed = g_strv_length(bound->release) - 1;
        *matches = compare_public(version, bound) >= 0 && compare_release(version, bound, fixed) == 0;
        return fixed > 0;
    }
    if (g_str_equal(relation, "<"))
        *matches = is_below(version, bound);
    else if (g_str_equal(relation, ">"))
        *matches = is_above(version, bound);
    else
        *matches = mb_order_satisfies(compare_public(version, bound), relation);
    return true;
}

static bool match_clause(const char *clause, const Version *version, bool *matches)
{
    static const char *const relations[] = { "===", "==", "!=", "~=", "<=", ">=", "<", ">", NULL };
    const char *const *relation = relations;
    while (*relation && !g_str_has_prefix(clause, *relation))
        relation++;
    if (!*relation)
        return false;
    g_autofree char *operand = g_strchug(g_strdup(clause + strlen(*relation)));

    if (g_str_equal(*relation, "===")) {
        *matches = g_ascii_strcasecmp(operand, version->text) == 0;
        return !strpbrk(operand, " \t\n\r\f\v;)");
    }
    if (g_str_equal(*relation, "=="))
        return match_equal(operand, version, matches);
    if (!g_str_equal(*relation, "!="))
        return match_ordered(*relation, operand, version, matches);
    bool is_equal = false;
    bool is_valid = match_equal(operand, version, &is_equal);
    *matches = !is_equal;
    return is_valid;
}

static bool match(const char *range, const void *version, bool *matches)
{
    g_auto(GStrv) clauses = g_strsplit(range, ",", -1);
    *matches = true;
    for (char **clause = clauses; *clause; clause++) {
        bool holds = true;
        if (*g_strstrip(*clause) && !match_clause(*clause, version, &holds))
            return false;
        *matches = *matches && holds;
    }
    return true;
}

const MbSchemeRules mb_scheme_pep440 = {
    .name = "PEP 440",
    .version_example = "1.2.3rc1",
    .range_example = ">=1.2,<2",
    .parse = parse,
    .free = version_free,
    .compare = compare,
    .is_prerelease = is_prerelease,
    .match = match,
};
