/* Takes a span out of a Maven range, which is a list of intervals. */
#include "rules/versions/span.h"

#include <string.h>

/* Its texts are borrowed, and empty where it is open. */
typedef struct {
    const char *low;
    const char *high;
    bool has_low;
    bool has_high;
} Interval;

static int compare(const char *a, const char *b)
{
    return mb_version_compare(MB_SCHEME_MAVEN, a, b);
}

static void add(GString *range, Interval interval)
{
    int order = *interval.low && *interval.high ? compare(interval.low, interval.high) : -1;
    if (order > 0 || (order == 0 && !(interval.has_low && interval.has_high)))
        return;
    g_string_append(range, range->len > 0 ? "," : "");
    if (order == 0)
        g_string_append_printf(range, "[%s]", interval.low);
    else
        g_string_append_printf(range, "%c%s,%s%c", interval.has_low ? '[' : '(', interval.low, interval.high,
                               interval.has_high ? ']' : ')');
}

static void subtract(GString *range, Interval whole, const MbBanSpan *span)
{
    if (span->low) {
        int order = *whole.high ? compare(span->low, whole.high) : -1;
        add(range, order > 0 ? whole
                             : (Interval){ whole.low, span->low, whole.has_low,
                                           !span->has_low && (order < 0 || whole.has_high) });
    }
    if (span->high) {
        int order = *whole.low ? compare(span->high, whole.low) : 1;
        add(range, order < 0 ? whole
                             : (Interval){ span->high, whole.high, !span->has_high && (order > 0 || whole.has_low),
                                           whole.has_high });
    }
}

char *mb_maven_exclude(const MbBanSpan *span, const char *range)
{
    GString *left = g_string_new(NULL);
    for (const char *open = strpbrk(*range ? range : "(,)", "[("); open; open = strpbrk(open + 1, "[(")) {
        size_t length = strcspn(open + 1, "])");
        g_autofree char *low = g_strndup(open + 1, length);
        char *comma = strchr(low, ',');
        if (comma)
            *comma = '\0';
        const char *high = comma ? g_strstrip(comma + 1) : low;
        subtract(left, (Interval){ g_strstrip(low), high, *open == '[', open[1 + length] == ']' }, span);
    }
    return g_string_free(left, false);
}
