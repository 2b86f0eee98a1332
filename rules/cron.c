/* Reads cron expressions, and finds the times that they name. */
#include "rules/cron.h"

#include <string.h>

enum {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    FIELDS
};

enum {
    SECONDS_A_DAY = 24 * 60 * 60,
    LONGEST_DURATION = 3650 * SECONDS_A_DAY,
    LONGEST_EXPRESSION = 1000,
    CALENDAR_DAYS = 41 * 366, /* within which each date falls on each weekday */
};

struct MbCron {
    int64_t interval;        /* of @every, or 0 */
    uint64_t values[FIELDS]; /* a bit for each */
    bool takes_either_day;   /* both day fields are restricted, and so one match is enough */
};

typedef struct {
    const char *title;
    int least;
    int most;
    const char *names[13]; /* from the least value on */
} Field;

static const Field fields[FIELDS] = {
    [MINUTE] = { "minute", 0, 59, { NULL } },
    [HOUR] = { "hour", 0, 23, { NULL } },
    [DAY] = { "day of the month", 1, 31, { NULL } },
    [MONTH] = { "month",
                1,
                12,
                { "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec" } },
    [WEEKDAY] = { "day of the week", 0, 7, { "sun", "mon", "tue", "wed", "thu", "fri", "sat" } },
};

static const struct {
    const char *name;
    const char *meaning;
} shorthands[] = {
    { "@hourly", "0 * * * *" },  { "@daily", "0 0 * * *" },  { "@midnight", "0 0 * * *" }, { "@weekly", "0 0 * * 0" },
    { "@monthly", "0 0 1 * *" }, { "@yearly", "0 0 1 1 *" }, { "@annually", "0 0 1 1 *" },
};

bool mb_duration_parse(const char *text, int64_t *seconds, GError **error)
{
    static const char units[] = "smhd";
    static const int64_t lengths[] = { 1, 60, 3600, SECONDS_A_DAY };
    g_autofree char *clean = g_strstrip(g_ascii_strdown(text, -1));
    int64_t total = 0;
    char *rest = clean;
    while (g_ascii_isdigit(*rest) && total <= LONGEST_DURATION) {
        uint64_t count = g_ascii_strtoull(rest, &rest, 10);
        const char *unit = *rest ? strchr(units, *rest) : NULL;
        if (!unit || count > LONGEST_DURATION) {
            total = 0;
            break;
        }
        total += (int64_t)count * lengths[unit - units];
        rest++;
    }
    if (*rest || total == 0 || total > LONGEST_DURATION)
        return mb_fail(error, MB_ERROR_CONFIG,
                       "'%.80s' is not a span of time from 1s to 3650d; write it like 90s, 15m, 4h or 2d", text);
    *seconds = total;
    return true;
}

static bool parse_number(const char *text, int least, int most, int *value)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, (guint64)least, (guint64)most, &number, NULL))
        return false;
    *value = (int)number;
    return true;
}

static bool parse_value(const Field *field, const char *text, int *value)
{
    for (int i = 0; field->names[i]; i++) {
        if (g_str_equal(text, field->names[i])) {
            *value = field->least + i;
            return true;
        }
    }
    return parse_number(text, field->least, field->most, value);
}

/* Ends @text at the first @separator, and returns what followed; or NULL. */
static char *cut(char *text, char separator)
{
    char *place = strchr(text, separator);
    if (place)
        *place++ = '\0';
    return place;
}

/* One item of a list: a star, a value or a range, with or without a step. */
static bool parse_item(const Field *field, char *item, uint64_t *values)
{
    const char *step_text = cut(item, '/');
    const char *last_text = cut(item, '-');
    int first = field->least;
    int last = field->most;
    int step = 1;
    if (step_text && !parse_number(step_text, 1, field->most - field->least + 1, &step))
        return false;
    if (last_text || !g_str_equal(item, "*")) {
        if (!parse_value(field, item, &first) || (last_text && !parse_value(field, last_text, &last)))
            return false;
        if (!last_text && !step_text)
            last = first;
    }
    if (field == &fields[WEEKDAY] && last == 0 && first > 0)
        last = 7; /* fri-sun */
    for (int value = first; value <= last; value += step)
        *values |= UINT64_C(1) << value;
    return first <= last;
}

static bool parse_fields(MbCron *cron, GStrv words, GError **error)
{
    if (g_strv_length(words) != FIELDS)
        return mb_fail(error, MB_ERROR_CONFIG,
                       "write five fields (minute, hour, day, month, weekday), a name such as @daily, or '@every 15m'");
    for (int i = 0; i < FIELDS; i++) {
        g_auto(GStrv) items = g_strsplit(words[i], ",", -1);
        for (char **item = items; *item; item++)
            if (!parse_item(&fields[i], *item, &cron->values[i]))
                return mb_fail(
                    error, MB_ERROR_CONFIG,
                    "the %s cannot be '%s'; use values from %d to %d, rising ranges, and steps that fit them",
                    fields[i].title, words[i], fields[i].least, fields[i].most);
    }
    cron->values[WEEKDAY] |= (cron->values[WEEKDAY] & 1) << 7; /* GLib's Sunday is 7 */
    cron->takes_either_day = words[DAY][0] != '*' && words[WEEKDAY][0] != '*';
    if (mb_cron_next(cron, 0) == INT64_MAX)
        return mb_fail(error, MB_ERROR_CONFIG, "it never fires; name a day that the month has");
    return true;
}

static bool parse(MbCron *cron, const char *text, GError **error)
{
    if (strlen(text) > LONGEST_EXPRESSION)
        return mb_fail(error, MB_ERROR_CONFIG, "it is longer than %d characters", LONGEST_EXPRESSION);
    g_autofree char *clean = g_strstrip(g_ascii_strdown(text, -1));
    if (g_str_has_prefix(clean, "@every"))
        return mb_duration_parse(g_strchug(clean + strlen("@every")), &cron->interval, error);
    const char *expression = clean;
    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++)
        if (g_str_equal(clean, shorthands[i].name))
            expression = shorthands[i].meaning;
    g_auto(GStrv) words = g_regex_split_simple("\\s+", expression, G_REGEX_RAW, 0);
    return parse_fields(cron, words, error);
}

MbCron *mb_cron_parse(const char *text, GError **error)
{
    g_autoptr(MbCron) cron = g_new0(MbCron, 1);
    if (!parse(cron, text, error)) {
        g_prefix_error(error, "'%.80s' is not a schedule: ", text);
        return NULL;
    }
    return g_steal_pointer(&cron);
}

void mb_cron_free(MbCron *cron)
{
    g_free(cron);
}

static bool has(const MbCron *cron, int field, int64_t value)
{
    return cron->values[field] >> value & 1;
}

static bool fires_on(const MbCron *cron, int64_t days_since_epoch)
{
    GDate date;
    g_date_clear(&date, 1);
    g_date_set_dmy(&date, 1, G_DATE_JANUARY, 1970);
    g_date_add_days(&date, (guint)days_since_epoch);
    bool on_day = has(cron, DAY, g_date_get_day(&date));
    bool on_weekday = has(cron, WEEKDAY, g_date_get_weekday(&date));
    return has(cron, MONTH, g_date_get_month(&date)) &&
           (cron->takes_either_day ? on_day || on_weekday : on_day && on_weekday);
}

int64_t mb_cron_next(const MbCron *cron, int64_t time)
{
    if (cron->interval)
        return time + cron->interval;
    int64_t today = MAX(time, 0) / SECONDS_A_DAY;
    for (int64_t day = today; day < today + CALENDAR_DAYS; day++) {
        if (!fires_on(cron, day))
            continue;
        for (int64_t minute = 0; minute < SECONDS_A_DAY / 60; minute++) {
            int64_t moment = day * SECONDS_A_DAY + minute * 60;
            if (moment > time && has(cron, HOUR, minute / 60) && has(cron, MINUTE, minute % 60))
                return moment;
        }
    }
    return INT64_MAX;
}
