/* Reads whether a forge's rules reach the branches that the bot makes for its pull requests. */
#include "bot/forge/own_branches.h"

#include "bot/forge/access.h"

MbCover mb_own_branches_read(MbForge *forge, G_GNUC_UNUSED bool is_gitea, const char *head)
{
    return mb_access_read_cover(forge, head);
}
