/* A forward's pull request that is not mergebot's: one that another bot left open, whose head is the source itself, or
 * a person's repair of that. mergebot opens none beside it, and never touches its head. */
#pragma once

#include "bot/jobs/deliver/proposal.h"

/* Sets the proposal's `inherited`, unless it has a pull request or people's commits of its own. A repair comes before
 * the pull request that it repairs. With @trusts_memory, the forge is not asked if it had none the last time. */
bool mb_inherited_find(MbProposal *proposal, const char *source, MbOid source_tip, bool trusts_memory, GError **error);
