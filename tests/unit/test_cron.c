/* Cron expressions and spans of time. */
#include <string.h>

#include "rules/cron.h"
#include "tests/unit/unit.h"

static int64_t seconds_of(const char *time)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(time, NULL);
    return g_date_time_to_unix(moment);
}

TEST(a_schedule_names_its_next_time)
{
    static const struct {
        const char *text;
        const char *after;
        const char *next;
    } cases[] = {
        { "* * * * *", "2025-10-01T10:00:00Z", "2025-10-01T10:01:00Z" },
        { "*/15 * * * *", "2025-10-01T10:14:59Z", "2025-10-01T10:15:00Z" },
        { "5/20 * * * *", "2025-10-01T10:25:00Z", "2025-10-01T10:45:00Z" },
        { "0 9-17/4 * * *", "2025-10-01T13:00:00Z", "2025-10-01T17:00:00Z" },
        { "07,30 03 * * *", "2025-12-31T03:30:00Z", "2026-01-01T03:07:00Z" },
        { " 0\t6  * * MON-Fri\r\n", "2025-10-03T06:00:00Z", "2025-10-06T06:00:00Z" },
        { "0 0 * * 0", "2025-10-01T00:00:00Z", "2025-10-05T00:00:00Z" },
        { "0 0 * * 7", "2025-10-01T00:00:00Z", "2025-10-05T00:00:00Z" },
        { "0 0 * * fri-sun", "2025-10-04T00:00:00Z", "2025-10-05T00:00:00Z" },
        { "0 0 31 * *", "2025-10-31T00:00:00Z", "2025-12-31T00:00:00Z" },
        { "0 0 29 feb *", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z" },
        /* With both days restricted, either is enough. A field that starts with a star is not restricted. */
        { "0 0 13 * fri", "2025-10-01T00:00:00Z", "2025-10-03T00:00:00Z" },
        { "0 0 13 * fri", "2025-10-10T00:00:00Z", "2025-10-13T00:00:00Z" },
        { "0 0 */2 * fri", "2025-10-03T00:00:00Z", "2025-10-17T00:00:00Z" },
        { "@hourly", "2025-10-01T10:20:00Z", "2025-10-01T11:00:00Z" },
        { "@Daily", "2025-10-01T10:20:00Z", "2025-10-02T00:00:00Z" },
        { "@weekly", "2025-10-01T10:20:00Z", "2025-10-05T00:00:00Z" },
        { "@monthly", "2025-10-01T10:20:00Z", "2025-11-01T00:00:00Z" },
        { "@yearly", "2025-10-01T10:20:00Z", "2026-01-01T00:00:00Z" },
        { "@every 90s", "2025-10-01T10:20:07Z", "2025-10-01T10:21:37Z" },
        { "@every 1h30m", "2025-10-01T10:20:07Z", "2025-10-01T11:50:07Z" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MbCron) cron = mb_cron_parse(cases[i].text, NULL);
        if (!cron || mb_cron_next(cron, seconds_of(cases[i].after)) != seconds_of(cases[i].next))
            fail_msg("'%s' after %s", cases[i].text, cases[i].after);
    }
}

TEST(a_faulty_schedule_is_refused_with_its_cause)
{
    static const struct {
        const char *text;
        const char *cause;
    } cases[] = {
        { "", "five fields" },
        { "* * * *", "five fields" },
        { "0 * * * * *", "five fields" },
        { "@reboot", "five fields" },
        { "15m", "@every" },
        { "60 * * * *", "minute" },
        { "*/0 * * * *", "minute" },
        { "*/90 * * * *", "minute" },
        { "1,,2 * * * *", "minute" },
        { "-1 * * * *", "minute" },
        { "*-5 * * * *", "minute" },
        { "\xff * * * *", "minute" },
        { "0 22-2 * * *", "hour" },
        { "0 0 0 * *", "of the month" },
        { "0 0 * sun *", "the month cannot" },
        { "0 0 * * 8", "of the week" },
        { "0 0 30 2 *", "never fires" },
        { "@every", "span of time" },
        { "@every 0s", "span of time" },
        { "@every 10", "span of time" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(mb_cron_parse(cases[i].text, &error));
        assert_int_equal(error->code, MB_ERROR_CONFIG);
        if (!strstr(error->message, cases[i].cause))
            fail_msg("%s", error->message);
    }
}

TEST(a_span_is_numbers_with_units)
{
    static const struct {
        const char *text;
        int64_t seconds; /* 0 if it is refused */
    } cases[] = {
        { "90s", 90 },     { " 15M ", 900 }, { "4h", 14400 }, { "2d", 172800 },
        { "1d1s", 86401 }, { "", 0 },        { "5", 0 },      { "-5s", 0 },
        { "1.5h", 0 },     { "5ms", 0 },     { "3651d", 0 },  { "99999999999999999999d", 0 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t seconds = 0;
        assert_int_equal(mb_duration_parse(cases[i].text, &seconds, NULL), cases[i].seconds != 0);
        assert_int_equal(seconds, cases[i].seconds);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_schedule_names_its_next_time),
        cmocka_unit_test(a_faulty_schedule_is_refused_with_its_cause),
        cmocka_unit_test(a_span_is_numbers_with_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
