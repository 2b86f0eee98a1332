/* What release notes need of a forge. The calls behave as those in forge.h. */
#pragma once

#include "bot/forge/forge.h"

/* Returns the merged MbPulls into any branch, each with its merge commit: at least those that have changed since the
 * time @since, as far as they are among the 10,000 closed ones that changed last. It takes one call for each page. */
GPtrArray *mb_forge_list_merged_pulls(MbForge *forge, int64_t since, GError **error);

#define MB_MERGED_LIMIT 10000 /* closed pull requests that one listing reads */

/* The same on GitHub, for those into @base that have @label; NULL stands for any. Stores in *is_whole whether the
 * listing ended before the limit. */
GPtrArray *mb_github_list_merged(MbForge *forge, const char *base, const char *label, int64_t since, bool *is_whole,
                                 GError **error);

/* Returns the repository's web address. */
char *mb_forge_describe_home(const MbForge *forge);
