/* Comments that must not be doubled. */
#pragma once

#include "bot/forge/forge.h"

/* Leaves exactly one comment that ends in @marker: adds @text if there is none, and deletes what a racing run doubled.
 * @has_none saves a call for a pull request that was only just opened. */
bool mb_comment_once(MbForge *forge, const MbPull *pull, const char *text, const char *marker, bool has_none,
                     GError **error);

/* Leaves exactly one comment of the bot's that ends in @marker, and makes it say @text: adds it, or edits it in place.
 * Anyone else's copy of the marker is passed over. */
bool mb_comment_keep(MbForge *forge, const MbPull *pull, const char *text, const char *marker, GError **error);
