/* Reads whether a forge's rules reach the branches that the bot makes for its pull requests. */
#pragma once

#include "bot/forge/forge.h"
#include "rules/doctor/hop.h"

/* @head need not exist. Rules that the token may not read count as none. */
MbCover mb_own_branches_read(MbForge *forge, bool is_gitea, const char *head);
