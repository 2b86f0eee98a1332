/* Points pull requests, and the repository itself, at another branch. Both calls are safe to repeat. */
#pragma once

#include "bot/forge/forge.h"

bool mb_forge_retarget_pull(MbForge *forge, const MbPull *pull, const char *base, GError **error);

/* Needs the right to administer the repository. */
bool mb_forge_set_default_branch(MbForge *forge, const char *branch, GError **error);
