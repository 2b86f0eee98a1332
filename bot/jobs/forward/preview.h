/* Tells a pull request into a version branch, before it is merged, how it will go down the chain. */
#pragma once

#include "bot/jobs/project.h"
#include "rules/chain/chain.h"

/* Sets the status `mergebot/forward` on its head, and stores those words in *verdict. Stores NULL where there is
 * nothing to say: it is closed or a forward itself, or its base flows nowhere. Afterwards, @project can no longer fetch
 * or push. */
bool mb_preview(MbProject *project, const MbChain *chain, const MbPull *pull, char **verdict, GError **error);
