/* Reads what a forge says of the bot's rights in one repository. It only reads. */
#pragma once

#include "bot/forge/account.h"
#include "bot/forge/forge.h"
#include "rules/doctor/access.h"
#include "rules/doctor/hop.h"

/* For a @place on a forge of known kind. What the forge hides is left as hidden. Fails if the repository itself cannot
 * be read; the clock may be known even then. */
bool mb_access_read(const MbPlace *place, MbAccess *access, GError **error);

/* After that, adds the permissions and events of the installation that gave the token. */
bool mb_access_read_installation(const MbPlace *place, const char *app_id, const char *app_key, MbAccess *access,
                                 GError **error);

/* Reads whether the forge's rules reach @head, a branch such as the bot makes for its pull requests. */
MbCover mb_access_read_cover(MbForge *forge, const char *head);
