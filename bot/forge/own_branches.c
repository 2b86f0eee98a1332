/* Reads whether a forge's rules reach the branches that the bot makes for its pull requests. */
#include "bot/forge/own_branches.h"

#include <fnmatch.h>
#include <string.h>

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

/* Gitea lists its rules by priority, and applies the first that fits. Only ** crosses a slash. */
static MbCover read_on_gitea(MbForge *forge, const char *head)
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

static MbCover read_on_github(MbForge *forge, const char *head)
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

MbCover mb_own_branches_read(MbForge *forge, bool is_gitea, const char *head)
{
    return is_gitea ? read_on_gitea(forge, head) : read_on_github(forge, head);
}
