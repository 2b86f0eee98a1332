/* Every pause that the bot chooses itself. */
#include "bot/sys/pause.h"

#include "bot/sys/environment.h"

enum {
    DEFAULT_UNIT_MS = 1000,
    LONGEST_UNIT_MS = 60000,
};

static int patience = G_MAXINT;

int64_t mb_pause_microseconds(double units)
{
    return (int64_t)(units * mb_environment_get_number("MERGEBOT_PAUSE_MS", 0, LONGEST_UNIT_MS, DEFAULT_UNIT_MS) *
                     1000);
}

void mb_pause(double units)
{
    g_usleep((gulong)mb_pause_microseconds(units));
}

void mb_pause_since(int64_t start, double units)
{
    int64_t left = mb_pause_microseconds(units) - (g_get_monotonic_time() - start);
    if (left > 0)
        g_usleep((gulong)left);
}

void mb_pause_before_retry(int attempt)
{
    mb_pause((1 << attempt) * g_random_double_range(0.75, 1.25));
}

void mb_pause_set_patience(int seconds)
{
    patience = seconds;
}

bool mb_pause_is_bearable(int64_t seconds)
{
    return patience > 0 && seconds <= patience;
}
