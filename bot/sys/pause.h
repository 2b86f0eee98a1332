/* Every pause that the bot chooses itself, in one unit that MERGEBOT_PAUSE_MS sets (1000 by default). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How long @units of it are. */
int64_t mb_pause_microseconds(double units);

/* Sleeps for @units of it. */
void mb_pause(double units);

/* Sleeps until @units have passed since @start, a value of g_get_monotonic_time(). */
void mb_pause_since(int64_t start, double units);

/* Sleeps before the retry that follows failed attempt number @attempt, counted from 0: 1, 2, 4… units, with jitter. */
void mb_pause_before_retry(int attempt);

/* The most seconds for which any thread sits out a rate limit; with 0, none is. Set it before threads start. */
void mb_pause_set_patience(int seconds);
bool mb_pause_is_bearable(int64_t seconds);
