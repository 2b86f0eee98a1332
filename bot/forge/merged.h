/* What release notes need of a forge. The calls behave as those in forge.h. */
#pragma once

#include "bot/forge/forge.h"

/* Returns the merged MbPulls into any branch, each with its merge commit: at least those that have changed since the
 * time @since, as far as they are among the 10,000 closed ones that changed last. It takes one call for each page. */
GPtrArray *mb_forge_list_merged_pulls(MbForge *forge, int64_t since, GError **error);
