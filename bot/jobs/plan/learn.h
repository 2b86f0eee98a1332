/* Observes what the two sides of a merge call their own version. */
#pragma once

#include "bot/git/repo.h"
#include "rules/config.h"
#include "rules/resolve/versions.h"

/* Reads the names and the declared versions alone, which is quick. */
MbVersions *mb_learn_ends(MbRepo *repo, const MbConfig *config, MbTip target, MbTip source, GError **error);

/* Adds the evidence: reads every file that the target has changed since the two parted. */
bool mb_learn_steps(MbRepo *repo, MbTip target, MbTip source, MbVersions *versions, GError **error);
