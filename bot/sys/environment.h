/* Settings and secrets from the environment. */
#pragma once

#include "rules/error.h"

/* Lends a variable's value, or @fallback if it is unset or empty. */
const char *mb_environment_get(const char *name, const char *fallback);

/* Stores the forge token, or NULL: from the file that MERGEBOT_TOKEN_FILE names, else GH_TOKEN, else GITHUB_TOKEN.
 * Fails with MB_ERROR_CONFIG. */
bool mb_environment_read_token(char **token, GError **error);
