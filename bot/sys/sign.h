/* Signs a text as git does, with ssh-keygen or gpg. */
#pragma once

#include "rules/error.h"

/* Returns the armoured signature of @text. @key names the key, and is no secret itself: the path of an SSH key (the
 * public half, if an agent has the other), the path of an armoured OpenPGP secret key, or else the id of a key in the
 * user's OpenPGP keyring. Fails with MB_ERROR_CONFIG if the key cannot be used, else with MB_ERROR_SYSTEM. */
char *mb_sign(const char *key, const char *text, GError **error);
