/* Keeps the mirrors in a cache within their disk budget. Each is ROOT/NAME/mirror.git. */
#pragma once

#include "rules/error.h"

#define MB_MIRROR_NAME "mirror.git"

/* Reads MERGEBOT_MIRROR_BUDGET, in bytes. Fails with MB_ERROR_CONFIG. */
bool mb_budget_read(int64_t *budget, GError **error);

/* Notes that the mirror in @directory (ROOT/NAME), which the caller still holds, has just been used, and removes others
 * if all together exceed @budget. A fault is only logged: it is no reason to fail a job. */
void mb_budget_charge(const char *directory, int64_t budget);
