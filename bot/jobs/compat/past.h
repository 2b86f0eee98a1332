/* Finds in commit messages which bans mergebot has pinned or lifted, recorded as rules or not. */
#pragma once

#include "bot/git/history.h"

/* Adds to @bans, an array that owns its MbBans, those that the commits in @range name and that it lacks. */
bool mb_pins_collect_bans(MbRepo *repo, MbRange range, GPtrArray *bans, GError **error);

/* Adds the one that @text spells, if it is a ban and @bans lacks it. */
void mb_bans_add(GPtrArray *bans, const char *text);
