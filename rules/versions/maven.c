/* Maven's versions and ranges, as ComparableVersion and VersionRange read them in Maven 3.8.7. */
#include "rules/versions/scheme_private.h"

/* A version is a list of items that may end in another list: 1.2-rc1 is (1 2 (rc (1))). Here it is a flat GStrv in
 * which SUBLIST opens the inner list. The other items are numbers and qualifiers; a release's qualifier is empty. */
#define SUBLIST "-"

/* In their order. */
typedef enum {
    ITEM_QUALIFIER,
    ITEM_SUBLIST,
    ITEM_NUMBER,
} ItemKind;

/* One pair of brackets. A missing bound is NULL. */
typedef struct {
    GStrv lower;
    GStrv upper;
    bool includes_lower;
    bool includes_upper;
} Interval;

static ItemKind kind_of(const char *item)
{
    if (g_ascii_isdigit(*item))
        return ITEM_NUMBER;
    return g_str_equal(item, SUBLIST) ? ITEM_SUBLIST : ITEM_QUALIFIER;
}

/* Qualifiers that Maven does not know come last. */
static int rank_of(const char *qualifier)
{
    static const char *const known[] = { "alpha", "beta", "milestone", "rc", "snapshot", "", "sp", NULL };
    int rank = 0;
    while (known[rank] && !g_str_equal(known[rank], qualifier))
        rank++;
    return rank;
}

static int compare_with_nothing(const char *item)
{
    if (kind_of(item) == ITEM_QUALIFIER)
        return rank_of(item) - rank_of("");
    return kind_of(item) == ITEM_NUMBER ? mb_digits_compare(item, "0") : 0;
}

static char *new_item(const char *text, bool precedes_digit)
{
    static const struct {
        const char *alias;
        const char *meaning;
        bool needs_digit;
    } aliases[] = {
        { "a", "alpha", true }, { "b", "beta", true },  { "m", "milestone", true }, { "cr", "rc", false },
        { "ga", "", false },    { "final", "", false }, { "release", "", false },   { "", "0", false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_str_equal(text, aliases[i].alias) && (precedes_digit || !aliases[i].needs_digit))
            return g_strdup(aliases[i].meaning);
    return g_strdup(text);
}

/* Drops the zeros and release qualifiers at the end of each list, and the empty lists at the end of all. */
static void normalize(GPtrArray *items)
{
    bool ends_list = true;
    for (guint i = items->len; i-- > 0;) {
        bool is_sublist = kind_of(items->pdata[i]) == ITEM_SUBLIST;
        if (is_sublist ? i == items->len - 1 : ends_list && compare_with_nothing(items->pdata[i]) == 0)
            g_ptr_array_remove_index(items, i);
        else
            ends_list = is_sublist;
    }
}

static void *parse(const char *text)
{
    g_autofree char *lower = g_utf8_validate(text, -1, NULL) ? g_utf8_strdown(text, -1) : g_ascii_strdown(text, -1);
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    bool list_is_empty = true;
    for (const char *at = lower; *at;) {
        bool is_number = g_ascii_isdigit(*at);
        g_autofree char *token = g_strndup(at, is_number ? strspn(at, MB_DIGITS) : strcspn(at, MB_DIGITS ".-"));
        at += strlen(token);
        bool is_separated = *at == '.' || *at == '-';
        /* 1.0.rc1 and 1.0.rc are read as 1.0-rc1 and 1.0-rc, but 1.0.rc.1 is not. */
        if (!is_number && !is_separated && !list_is_empty)
            g_ptr_array_add(items, g_strdup(SUBLIST));
        g_ptr_array_add(items, new_item(token, g_ascii_isdigit(*at)));
        list_is_empty = *at && *at != '.';
        if (list_is_empty)
            g_ptr_array_add(items, g_strdup(SUBLIST));
        at += is_separated;
    }
    normalize(items);
    g_ptr_array_add(items, NULL);
    return g_ptr_array_free(items, false);
}

static int compare_items(const char *a, const char *b)
{
    if (kind_of(a) != kind_of(b))
        return (int)kind_of(a) - (int)kind_of(b);
    if (kind_of(a) == ITEM_NUMBER)
        return mb_digits_compare(a, b);
    return rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b) : strcmp(a, b);
}

static int compare(const void *left, const void *right)
{
    char *const *a = left;
    char *const *b = right;
    int order = 0;
    while (order == 0 && (*a || *b)) {
        if (*a && *b)
            order = compare_items(*a++, *b++);
        else
            order = *a ? compare_with_nothing(*a++) : -compare_with_nothing(*b++);
    }
    return order;
}

/* Maven sorts the words below after the release, but those who publish them mean a pre-release. */
static bool is_prerelease(const void *version)
{
    static const char *const early[] = { "dev", "ea", "pre", "preview", NULL };
    for (char *const *item = version; *item; item++)
        if (compare_with_nothing(*item) < 0 || g_strv_contains(early, *item))
            return true;
    return false;
}

static void interval_clear(Interval *interval)
{
    g_strfreev(interval->lower);
    g_strfreev(interval->upper);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Interval, interval_clear)

/* Reads from the opening bracket at @start to the closing one at @end. */
static bool read_interval(const char *start, const char *end, Interval *interval)
{
    g_autofree char *lower = g_strndup(start + 1, (size_t)(end - start - 1));
    char *comma = strchr(lower, ',');
    interval->includes_lower = *start == '[';
    interval->includes_upper = *end == ']';
    bool is_closed = interval->includes_lower && interval->includes_upper;
    if (!comma) {
        interval->lower = parse(g_strstrip(lower));
        interval->upper = g_strdupv(interval->lower);
        return is_closed;
    }

    *comma = '\0';
    const char *upper = g_strstrip(comma + 1);
    interval->lower = *g_strstrip(lower) ? parse(lower) : NULL;
    interval->upper = *upper ? parse(upper) : NULL;
    if (!interval->lower || !interval->upper)
        return true;
    return mb_order_satisfies(compare(interval->lower, interval->upper), is_closed ? "<=" : "<");
}

static bool contains(const Interval *interval, const void *version)
{
    if (interval->lower &&
        !mb_order_satisfies(compare(version, interval->lower), interval->includes_lower ? ">=" : ">"))
        return false;
    return !interval->upper ||
           mb_order_satisfies(compare(version, interval->upper), interval->includes_upper ? "<=" : "<");
}

static bool match(const char *range, const void *version, bool *matches)
{
    /* Without brackets it is a preference, which any version satisfies. */
    *matches = *range != '[' && *range != '(';
    if (*matches)
        return true;

    g_auto(GStrv) previous_upper = NULL;
    while (*range == '[' || *range == '(') {
        const char *end = strpbrk(range, ")]");
        g_auto(Interval) interval = { 0 };
        if (!end || !read_interval(range, end, &interval))
            return false;
        if (previous_upper && (!interval.lower || compare(interval.lower, previous_upper) < 0))
            return false;
        *matches = *matches || contains(&interval, version);
        g_strfreev(previous_upper);
        previous_upper = g_steal_pointer(&interval.upper);

        range = end + 1 + strspn(end + 1, " \t\r\n");
        if (*range == ',')
            range += 1 + strspn(range + 1, " \t\r\n");
    }
    return *range == '\0';
}

const MbSchemeRules mb_scheme_maven = {
    .name = "Maven",
    .version_example = "1.2.3",
    .range_example = "[1.2,2)",
    .parse = parse,
    .free = (GDestroyNotify)g_strfreev,
    .compare = compare,
    .is_prerelease = is_prerelease,
    .match = match,
};
