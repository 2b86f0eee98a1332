/* Observes a repository for rules/chain: which branches form the chain, and where one of them flows. */
#pragma once

#include "bot/git/repo.h"
#include "rules/chain/route.h"

/* Finds the way from @source to the end of the chain or, given @to, the one hop there. @default_branch may be NULL.
 * Fails with MB_ERROR_CONFIG, and the reason, where it has to refuse: a branch that is missing, a source that is no
 * link, a target older than its source, twins that cannot be told apart, a flow that history leaves in doubt. */
MbRoute *mb_survey_route(MbRepo *repo, const MbConfig *config, const char *default_branch, const char *source,
                         const char *to, GError **error);

/* Returns the repository's MbReleases. */
GPtrArray *mb_survey_releases(MbRepo *repo, GError **error);

/* Returns the number in a branch's name, by the configured pattern or the usual schemes; or unknown. */
MbNumber mb_survey_number(const MbConfig *config, const char *branch);

/* Finds the whole chain. Fails with MB_ERROR_CONFIG where the configuration does not fit the branches. */
MbChain *mb_survey_chain(MbRepo *repo, const MbConfig *config, const char *default_branch, GError **error);
