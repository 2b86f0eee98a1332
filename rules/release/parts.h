/* A version that is spelt as separate numbers: ACME_VERSION_MAJOR, ACME_VERSION_MINOR, ACME_VERSION_PATCH. */
#pragma once

#include "rules/chain/number.h"

/* What every file with such a version holds. */
#define MB_PARTS_NEEDLE "_MINOR"

/* Returns @text with @to in the constants that are named after one of @names, if together they spell @from. */
char *mb_version_parts_rewrite(GHashTable *names, const char *text, MbNumber from, MbNumber to);
