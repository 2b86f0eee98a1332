/* What the merge gate asks of Gitea alone. */
#include "bot/forge/gitea.h"

static int64_t id_of(const json_t *item)
{
    return json_integer_value(json_object_get(item, "id"));
}

/* Only an organisation's members see its teams. */
bool mb_gitea_is_in_team(MbForge *forge, const char *organisation, const char *team, const char *login, bool *is_member,
                         GError **error)
{
    g_autofree char *search = g_strdup_printf("/orgs/%s/teams/search?limit=50&q=%s", organisation, team);
    g_autoptr(MbReply) found = mb_common_get_from_root(forge, search, error);
    if (!mb_common_is_hidden(found) && !mb_reply_check(found, error))
        return false;
    const json_t *teams = json_object_get(found->json, "data");
    for (size_t i = 0; i < json_array_size(teams); i++) {
        const char *name = mb_json_get_text(json_array_get(teams, i), "name");
        if (!name || g_ascii_strcasecmp(name, team) != 0)
            continue;
        g_autofree char *path =
            g_strdup_printf("/teams/%" PRId64 "/members/%s", id_of(json_array_get(teams, i)), login);
        g_autoptr(MbReply) reply = mb_common_get_from_root(forge, path, error);
        *is_member = reply && mb_reply_is_success(reply);
        return mb_common_is_hidden(reply) || mb_reply_check(reply, error);
    }
    return true;
}

/* The body lists the commits that came, oldest first; for a forced push, the old head and the new. */
static MbOid pushed_head(const char *body)
{
    g_autoptr(json_t) push = body ? json_loads(body, 0, NULL) : NULL;
    const json_t *commits = json_object_get(push, "commit_ids");
    return mb_oid_parse(json_string_value(json_array_get(commits, json_array_size(commits) - 1)));
}

/* Asked for no page, the timeline comes whole. Its pages cannot be trusted to: they are filtered after being cut. */
bool mb_gitea_list_deeds(MbForge *forge, const MbPull *pull, GPtrArray *deeds, GError **error)
{
    g_autofree char *path = g_strdup_printf("/issues/%" PRId64 "/timeline", pull->number);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (!mb_reply_check(reply, error))
        return false;
    if (!json_is_array(reply->json) && !json_is_null(reply->json))
        return mb_reply_fail_nonsense(reply, "a timeline", error);
    for (size_t i = 0; i < json_array_size(reply->json); i++) {
        const json_t *item = json_array_get(reply->json, i);
        const char *type = mb_json_get_text(item, "type");
        const char *body = mb_json_get_text(item, "body");
        MbDeed deed = { .id = id_of(item), .order = id_of(item), .time = mb_common_time(item, "created_at") };
        if (g_strcmp0(type, "pull_push") == 0) {
            deed.kind = MB_DEED_PUSH;
            deed.commit = pushed_head(body);
        } else if (g_strcmp0(type, "label") == 0 && g_strcmp0(body, "1") == 0) {
            deed.kind = MB_DEED_LABEL;
            deed.label = g_strdup(mb_json_get_text(json_object_get(item, "label"), "name"));
        } else if (g_strcmp0(type, "change_target_branch") == 0) {
            deed.kind = MB_DEED_RETARGET;
        } else {
            continue;
        }
        deed.actor = mb_common_author(item);
        g_ptr_array_add(deeds, g_memdup2(&deed, sizeof deed));
    }
    return true;
}

/* Several labels may have the name. */
bool mb_gitea_remove_label(MbForge *forge, const MbPull *pull, const char *label, GError **error)
{
    g_autofree char *list = g_strdup_printf("/issues/%" PRId64 "/labels", pull->number);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, list, error);
    if (!mb_reply_check(reply, error))
        return false;
    for (size_t i = 0; i < json_array_size(reply->json); i++) {
        const json_t *item = json_array_get(reply->json, i);
        g_autofree char *path = g_strdup_printf("%s/%" PRId64, list, id_of(item));
        if (g_strcmp0(mb_json_get_text(item, "name"), label) == 0 && !mb_common_delete(forge, path, error))
            return false;
    }
    return true;
}

/* Gitea knows a pull request by the commit that merged it, and by no other. */
bool mb_gitea_find_merged_number(MbForge *forge, MbOid commit, int64_t *number, GError **error)
{
    g_autofree char *path = g_strconcat("/commits/", commit.hex, "/pull", NULL);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (!reply || (reply->status != MB_REPLY_NOT_FOUND && !mb_reply_check(reply, error)))
        return false;
    *number = json_integer_value(json_object_get(reply->json, "number"));
    return true;
}

typedef struct {
    MbForge *forge;
    const MbPull *pull;
} Updating;

static bool look_for_update(void *context, bool *done, GError **error)
{
    const Updating *updating = context;
    g_autoptr(MbPull) now = mb_forge_get_pull(updating->forge, updating->pull->number, false, error);
    *done = now && !mb_oid_equal(now->head_commit, updating->pull->head_commit);
    return now != NULL;
}

/* The call takes no expected head, and answers 500 where there is nothing to merge. */
MbReply *mb_gitea_update_pull(MbForge *forge, const MbPull *pull, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64 "/update?style=merge", pull->number);
    Updating updating = { forge, pull };
    const MbRestCall call = { .method = "POST", .path = path, .look = look_for_update, .context = &updating };
    return mb_rest_send(forge->rest, &call, error);
}
