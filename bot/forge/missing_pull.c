/* Tells a wrong pull request number from a fault of the forge. */
#include "bot/forge/missing_pull.h"

#include "bot/forge/private.h"

bool mb_forge_lacks_pull(MbForge *forge, int64_t number)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" G_GINT64_FORMAT, number);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, NULL);
    return reply && reply->status == MB_REPLY_NOT_FOUND;
}
