/* Reads a repository's history for rules/chain/past.h. */
#pragma once

#include "bot/git/repo.h"
#include "rules/chain/past.h"

/* Returns the newest @limit MbPastMerges (0 for all), newest first. @default_branch may be NULL. */
GPtrArray *mb_past_survey(MbRepo *repo, const MbConfig *config, const char *default_branch, size_t limit,
                          GError **error);
