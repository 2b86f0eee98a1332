/* What Gitea tells a check-up of the bot's rights. */
#include <fnmatch.h>
#include <string.h>

#include "bot/forge/gitea.h"

/* Gitea has no call that lists a token's scopes, but names them when it refuses a call that needs another. */
static GStrv read_scopes(MbForge *forge)
{
    static const char lead[] = "token scope=";
    g_autoptr(MbReply) reply = mb_common_get_from_root(forge, "/notifications/new", NULL);
    const char *message = reply ? mb_json_get_text(reply->json, "message") : NULL;
    const char *scopes = message ? strstr(message, lead) : NULL;
    return scopes ? g_strsplit(scopes + strlen(lead), ",", -1) : NULL;
}

static MbFact read_lists_runs(MbForge *forge)
{
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, "/actions/runs?limit=1", NULL);
    if (reply && reply->status == MB_REPLY_FORBIDDEN)
        return MB_FACT_NO;
    return reply && mb_reply_is_success(reply) ? MB_FACT_YES : MB_FACT_HIDDEN;
}

void mb_gitea_read_token(MbForge *forge, const MbReply *repo, MbAccess *access)
{
    access->scopes = read_scopes(forge);
    if (json_is_true(json_object_get(repo->json, "has_actions")))
        access->lists_runs = read_lists_runs(forge);
}

/* Gitea lists its rules by priority, and applies the first that fits. Only ** crosses a slash. */
MbCover mb_gitea_read_cover(MbForge *forge, const char *head)
{
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, "/branch_protections", NULL);
    for (size_t i = 0; reply && i < json_array_size(reply->json); i++) {
        const json_t *rule = json_array_get(reply->json, i);
        const char *glob = mb_json_get_text(rule, "rule_name");
        if (glob && fnmatch(glob, head, strstr(glob, "**") ? 0 : FNM_PATHNAME) == 0)
            return json_is_true(json_object_get(rule, "enable_push")) ? MB_COVER_HINDERS : MB_COVER_BLOCKS;
    }
    return MB_COVER_NONE;
}
