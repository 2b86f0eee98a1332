/* Writes a date in the way that a changelog writes its others. The names are English in every locale. */
#include "rules/release/changelog_dates.h"

#include <string.h>

/* Y year; m, d month and day with two digits; n, e without padding; o an ordinal day; b, B the month's short and full
 * name. Of formats that fit equally well, the first is taken. */
static const char *const formats[] = {
    "Y-m-d",  "Y/m/d",  "Y.m.d", "Y-b-d", "d.m.Y", "e.n.Y", "d-m-Y", "d-b-Y",  "e-b-Y",  "m/d/Y",  "d/m/Y",
    "n/e/Y",  "e b Y",  "d b Y", "e B Y", "d B Y", "o B Y", "o b Y", "B e, Y", "b e, Y", "B d, Y", "b d, Y",
    "B o, Y", "b o, Y", "B e Y", "b e Y", "b d Y", "B o Y", "b o Y", "B Y",    "b Y",    "B, Y",
};

static const char *const months[] = { "January", "February", "March",     "April",   "May",      "June",
                                      "July",    "August",   "September", "October", "November", "December" };

static const char *pattern_of(char field)
{
    static const struct {
        char field;
        const char *pattern;
    } fields[] = {
        { 'Y', "(?:19|20)\\d\\d" },
        { 'm', "(?:0[1-9]|1[0-2])" },
        { 'n', "(?:1[0-2]|[1-9])" },
        { 'd', "[0-3]\\d" },
        { 'e', "[1-9]\\d?" },
        { 'o', "\\d\\d?(?:st|nd|rd|th)" },
        { 'b', "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)" },
        { 'B', "(?:January|February|March|April|May|June|July|August|September|October|November|December)" },
        { '.', "\\." },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].field == field)
            return fields[i].pattern;
    return NULL;
}

static GRegex *compile(const char *format)
{
    g_autoptr(GString) source = g_string_new("(?<![[:alnum:].])");
    for (; *format; format++)
        g_string_append(source, pattern_of(*format) ? pattern_of(*format) : (char[]){ *format, 0 });
    g_string_append(source, "(?!\\d)");
    return g_regex_new(source->str, G_REGEX_RAW, 0, NULL);
}

static const char *ordinal_suffix(int day)
{
    static const char *const suffixes[] = { "th", "st", "nd", "rd" };
    return suffixes[day / 10 == 1 || day % 10 > 3 ? 0 : day % 10];
}

static char *write_date(const char *format, int64_t time)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(time);
    int month = g_date_time_get_month(date);
    int day = g_date_time_get_day_of_month(date);
    GString *text = g_string_new(NULL);
    for (const char *field = format; *field; field++) {
        if (*field == 'Y')
            g_string_append_printf(text, "%d", g_date_time_get_year(date));
        else if (strchr("md", *field))
            g_string_append_printf(text, "%02d", *field == 'm' ? month : day);
        else if (strchr("neo", *field))
            g_string_append_printf(text, "%d%s", *field == 'n' ? month : day, *field == 'o' ? ordinal_suffix(day) : "");
        else if (strchr("bB", *field))
            g_string_append_len(text, months[month - 1], *field == 'b' ? 3 : -1);
        else
            g_string_append_c(text, *field);
    }
    return g_string_free(text, false);
}

typedef struct {
    const char *format;
    int start;
    int end;
    guint votes;
} Fit;

static Fit try_format(const char *format, const char *line, const GPtrArray *samples)
{
    g_autoptr(GRegex) regex = compile(format);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, line, 0, &match))
        return (Fit){ 0 };
    Fit fit = { .format = format };
    g_match_info_fetch_pos(match, 0, &fit.start, &fit.end);
    for (guint i = 0; i < samples->len; i++)
        fit.votes += g_regex_match(regex, samples->pdata[i], 0, NULL) ? 1 : 0;
    return fit;
}

char *mb_changelog_redate(const char *line, const GPtrArray *samples, int64_t time, size_t *end)
{
    Fit best = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const Fit fit = try_format(formats[i], line, samples);
        if (fit.format &&
            (!best.format || fit.start < best.start || (fit.start == best.start && fit.votes > best.votes)))
            best = fit;
    }
    if (!best.format)
        return NULL;
    g_autofree char *date = write_date(best.format, time);
    if (end)
        *end = (size_t)best.start + strlen(date);
    return g_strdup_printf("%.*s%s%s", best.start, line, date, line + best.end);
}

char *mb_changelog_write_date(int64_t time)
{
    return write_date("Y-m-d", time);
}

char *mb_changelog_write_stamp(int64_t time)
{
    static const char *const days[] = { "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun" };
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(time);
    g_autofree char *day = write_date("d b Y", time);
    g_autofree char *clock = g_date_time_format(date, "%H:%M:%S");
    return g_strdup_printf("%s, %s %s +0000", days[g_date_time_get_day_of_week(date) - 1], day, clock);
}
