/* Text that nobody can guess. */
#pragma once

#include "rules/error.h"

/* Returns 256 random bits in hexadecimal. Fails with MB_ERROR_SYSTEM. */
char *mb_secret_new(GError **error);
