/* The names of the bot's own `mergebot/…` branches. Later releases look for them: change none. */
#pragma once

#include "bot/forge/forge.h"
#include "bot/git/remote.h"

#define MB_FORWARD_PREFIX MB_BOT_BRANCH_PREFIX "forward/"
#define MB_PARTIAL_PREFIX MB_BOT_BRANCH_PREFIX "partial/"
#define MB_STALE_PREFIX MB_BOT_BRANCH_PREFIX "stale/"

/* Returns the name of a hop's branch, for one of those prefixes. */
static inline char *mb_head_of_hop(const char *prefix, const char *source, const char *target)
{
    return g_strconcat(prefix, source, "-to-", target, NULL);
}

/* Whether the pull request's head is a branch of this repository whose name starts with @prefix. */
static inline bool mb_pull_has_head(const MbPull *pull, const char *prefix)
{
    return !pull->is_from_fork && g_str_has_prefix(pull->head, prefix);
}
