/* What GitHub tells a check-up of the bot's rights. */
#include "bot/forge/github.h"

static const char *const hindering_rules[] = {
    "creation",
    "update",
    "deletion",
    "non_fast_forward",
    "pull_request",
    "required_status_checks",
    "required_linear_history",
    "required_signatures",
    NULL,
};

void mb_github_read_token(G_GNUC_UNUSED MbForge *forge, const MbReply *repo, MbAccess *access)
{
    /* An installation's token, such as an Action's, has no role: GitHub says no to each. */
    if (!access->login)
        access->may_push = MB_FACT_HIDDEN;
    const char *classic = mb_http_get_header(repo->http, "x-oauth-scopes");
    if (classic)
        access->scopes = g_strsplit_set(classic, ", ", -1);
}

MbCover mb_github_read_cover(MbForge *forge, const char *head)
{
    g_autofree char *name = mb_rest_escape(head);
    g_autofree char *path = g_strdup_printf("/rules/branches/%s?per_page=100", name);
    g_autoptr(MbReply) reply = mb_rest_get_all(forge->rest, path, NULL);
    for (size_t i = 0; reply && i < json_array_size(reply->json); i++) {
        const char *type = mb_json_get_text(json_array_get(reply->json, i), "type");
        if (type && g_strv_contains(hindering_rules, type))
            return MB_COVER_HINDERS;
    }
    return MB_COVER_NONE;
}
