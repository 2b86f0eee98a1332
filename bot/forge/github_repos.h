/* Lists an owner's repositories on GitHub. Both calls add MbHostedRepos to @repos, archived ones aside. */
#pragma once

#include "bot/forge/rest.h"

/* Those that a plain @token can write to. */
bool mb_github_list_repos(const char *site, const char *token, const char *owner, GPtrArray *repos, GError **error);

/* Those that @token's @installation covers. */
bool mb_github_list_installed(const char *site, const char *token, const char *owner, int64_t installation,
                              GPtrArray *repos, GError **error);
