/* Who the bot is, and what a person may do, where GitHub and Gitea tell it alike. */
#include "bot/forge/common.h"

MbReply *mb_common_get_from_root(MbForge *forge, const char *path, GError **error)
{
    g_autofree char *url = g_strconcat(mb_rest_get_api(forge->rest), path, NULL);
    return mb_rest_send(forge->rest, &(MbRestCall){ .method = "GET", .url = url }, error);
}

bool mb_common_is_hidden(const MbReply *reply)
{
    return reply && (reply->status == MB_REPLY_FORBIDDEN || reply->status == MB_REPLY_NOT_FOUND);
}

static char *read_self(MbForge *forge, GError **error)
{
    g_autoptr(MbReply) reply = mb_common_get_from_root(forge, "/user", error);
    if (mb_common_is_hidden(reply) && forge->operations->read_app_login)
        return forge->operations->read_app_login(forge, error);
    if (!mb_reply_check(reply, error))
        return NULL;
    const char *login = mb_json_get_text(reply->json, "login");
    if (!login)
        mb_reply_fail_nonsense(reply, "an account", error);
    return g_strdup(login);
}

const char *mb_forge_get_self(MbForge *forge, GError **error)
{
    if (!forge->self)
        forge->self = read_self(forge, error);
    return forge->self;
}

/* Gitea's list of possible assignees, which a writer may read, is no substitute: it can hold readers. */
bool mb_forge_read_right(MbForge *forge, const char *login, MbRight *right, GError **error)
{
    g_autofree char *name = mb_rest_escape(login);
    g_autofree char *path = g_strdup_printf("/collaborators/%s/permission", name);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (reply && reply->status == MB_REPLY_FORBIDDEN && forge->operations->hidden_rights)
        return mb_fail(error, MB_ERROR_CONFIG, "%s", forge->operations->hidden_rights);
    if (!reply || (reply->status != MB_REPLY_NOT_FOUND && !mb_reply_check(reply, error)))
        return false;
    const char *word = mb_json_get_text(reply->json, "permission");
    if (g_strcmp0(word, "admin") == 0 || g_strcmp0(word, "owner") == 0)
        *right = MB_RIGHT_ADMIN;
    else
        *right = g_strcmp0(word, "write") == 0 ? MB_RIGHT_WRITE : MB_RIGHT_NONE;
    return true;
}

bool mb_forge_is_in_team(MbForge *forge, const char *team, const char *login, bool *is_member, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(team, "/", 2);
    g_autofree char *organisation = mb_rest_escape(parts[0]);
    g_autofree char *name = mb_rest_escape(parts[1]);
    g_autofree char *person = mb_rest_escape(login);
    *is_member = false;
    return forge->operations->is_in_team(forge, organisation, name, person, is_member, error);
}
