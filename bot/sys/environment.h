/* Settings and secrets from the environment. */
#pragma once

#include "rules/error.h"

/* Lends a variable's value, or @fallback if it is unset or empty. */
const char *mb_environment_get(const char *name, const char *fallback);

/* Returns a variable's value if that is a whole number from @least to @most, else @fallback. */
int mb_environment_get_number(const char *name, int least, int most, int fallback);

/* Returns the secret in the file at @path, without the byte order mark and the line ends that an editor may add. Fails
 * with MB_ERROR_CONFIG, also if that leaves nothing. */
char *mb_secret_read(const char *path, GError **error);

/* Stores the forge token, or NULL: from @file if there is one, else GH_TOKEN, else GITHUB_TOKEN. Fails with
 * MB_ERROR_CONFIG. */
bool mb_environment_read_token(const char *file, char **token, GError **error);
