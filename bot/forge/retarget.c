/* Points pull requests, and the repository itself, at another branch. GitHub and Gitea take the same calls. */
#include "bot/forge/retarget.h"

#include "bot/forge/common.h"

static MbReply *patch(MbForge *forge, const char *path, const char *key, const char *branch, GError **error)
{
    g_autoptr(json_t) body = json_pack("{s:o}", key, mb_rest_text(branch));
    return mb_rest_send(forge->rest, &(MbRestCall){ .method = "PATCH", .path = path, .body = body }, error);
}

bool mb_forge_retarget_pull(MbForge *forge, const MbPull *pull, const char *base, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64, pull->number);
    g_autoptr(MbReply) reply = patch(forge, path, "base", base, error);
    g_autoptr(MbPull) moved = mb_reply_check(reply, error) ? mb_common_parse_pull(reply, reply->json, error) : NULL;
    return moved != NULL;
}

bool mb_forge_set_default_branch(MbForge *forge, const char *branch, GError **error)
{
    g_autoptr(MbReply) reply = patch(forge, "", "default_branch", branch, error);
    if (mb_common_is_hidden(reply))
        return mb_fail(error, MB_ERROR_FORGE,
                       "cannot make '%s' the default branch: the token needs the right to administer the repository",
                       branch);
    if (!mb_reply_check(reply, error))
        return false;
    return g_strcmp0(json_string_value(json_object_get(reply->json, "default_branch")), branch) == 0 ||
           mb_reply_fail_nonsense(reply, "the repository with its new default branch", error);
}
