/* Every pause that the bot chooses itself, in one unit that MERGEBOT_PAUSE_MS sets (1000 by default). */
#pragma once

/* Sleeps for @units of it. */
void mb_pause(double units);

/* Sleeps before the retry that follows failed attempt number @attempt, counted from 0: 1, 2, 4… units, with jitter. */
void mb_pause_before_retry(int attempt);
