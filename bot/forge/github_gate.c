/* What the merge gate asks of GitHub alone. */
#include "bot/forge/github.h"
#include "rules/location.h"

char *mb_github_read_app_login(MbForge *forge, GError **error)
{
    g_autoptr(MbReply) reply = mb_github_ask_graphql(forge, "query { viewer { login } }", json_object(), error);
    if (!reply)
        return NULL;
    const char *login = mb_json_get_text(json_object_get(json_object_get(reply->json, "data"), "viewer"), "login");
    if (!login) {
        mb_reply_fail_nonsense(reply, "the App's account", error);
        return NULL;
    }
    return g_strconcat(login, g_str_has_suffix(login, "[bot]") ? "" : "[bot]", NULL);
}

bool mb_github_is_in_team(MbForge *forge, const char *organisation, const char *team, const char *login,
                          bool *is_member, GError **error)
{
    g_autofree char *path = g_strdup_printf("/orgs/%s/teams/%s/memberships/%s", organisation, team, login);
    g_autoptr(MbReply) reply = mb_common_get_from_root(forge, path, error);
    *is_member = reply && g_strcmp0(mb_json_get_text(reply->json, "state"), "active") == 0;
    return mb_common_is_hidden(reply) || mb_reply_check(reply, error);
}

static bool add_deed(GPtrArray *deeds, MbDeedKind kind, const MbReply *list, const json_t *item, const char *time_key,
                     GError **error)
{
    const char *actor = mb_json_get_text(json_object_get(item, "actor"), "login");
    int64_t time = mb_common_time(item, time_key);
    if (!time)
        return mb_reply_fail_nonsense(list, "a list of dated events", error);
    const MbDeed deed = { .kind = kind,
                          .id = json_integer_value(json_object_get(item, "id")),
                          .order = time,
                          .time = time,
                          .actor = g_strdup(actor ? actor : "ghost"),
                          .label = g_strdup(mb_json_get_text(json_object_get(item, "label"), "name")),
                          .commit = mb_oid_parse(mb_json_get_text(item, "after")) };
    g_ptr_array_add(deeds, g_memdup2(&deed, sizeof deed));
    return true;
}

/* A pull request's timeline has commits under their own dates, and no pushes. Those are in the activity of the head's
 * repository, which a private fork hides. */
static bool add_pushes(MbForge *forge, const MbPull *pull, GPtrArray *deeds, GError **error)
{
    if (pull->is_from_fork && !(pull->head_repository && mb_location_is_name(pull->head_repository)))
        return true;
    g_autoptr(MbRest) fork = pull->is_from_fork ? mb_rest_new_beside(forge->rest, pull->head_repository) : NULL;
    g_autofree char *head = mb_rest_escape(pull->head);
    g_autofree char *path = g_strconcat("/activity?per_page=100&ref=refs%2Fheads%2F", head, NULL);
    g_autoptr(MbReply) reply = mb_rest_get_all(fork ? fork : forge->rest, path, error);
    if (mb_common_is_hidden(reply))
        return true;
    if (!mb_reply_check(reply, error))
        return false;
    for (size_t i = json_array_size(reply->json); i > 0; i--)
        if (!add_deed(deeds, MB_DEED_PUSH, reply, json_array_get(reply->json, i - 1), "timestamp", error))
            return false;
    return true;
}

bool mb_github_list_deeds(MbForge *forge, const MbPull *pull, GPtrArray *deeds, GError **error)
{
    static const struct {
        const char *event;
        MbDeedKind kind;
    } events[] = {
        { "labeled", MB_DEED_LABEL },
        { "base_ref_changed", MB_DEED_RETARGET },
        { "automatic_base_change_succeeded", MB_DEED_RETARGET },
        { "head_ref_force_pushed", MB_DEED_PUSH },
    };
    if (!add_pushes(forge, pull, deeds, error))
        return false;
    bool has_pushes = deeds->len > 0;
    g_autofree char *path = g_strdup_printf("/issues/%" PRId64 "/events?per_page=100", pull->number);
    g_autoptr(MbReply) reply = mb_rest_get_all(forge->rest, path, error);
    if (!mb_reply_check(reply, error))
        return false;
    for (size_t i = 0; i < json_array_size(reply->json); i++) {
        const json_t *item = json_array_get(reply->json, i);
        for (size_t k = 0; k < G_N_ELEMENTS(events); k++)
            if (g_strcmp0(mb_json_get_text(item, "event"), events[k].event) == 0 &&
                !(has_pushes && events[k].kind == MB_DEED_PUSH) &&
                !add_deed(deeds, events[k].kind, reply, item, "created_at", error))
                return false;
    }
    return true;
}

bool mb_github_remove_label(MbForge *forge, const MbPull *pull, const char *label, GError **error)
{
    g_autofree char *name = mb_rest_escape(label);
    g_autofree char *path = g_strdup_printf("/issues/%" PRId64 "/labels/%s", pull->number, name);
    return mb_common_delete(forge, path, error);
}

/* The list also holds pull requests that merely contain the commit. */
bool mb_github_find_merged_number(MbForge *forge, MbOid commit, int64_t *number, GError **error)
{
    g_autofree char *path = g_strconcat("/commits/", commit.hex, "/pulls?per_page=100", NULL);
    g_autoptr(MbReply) reply = mb_rest_get_all(forge->rest, path, error);
    if (!reply || reply->status == MB_REPLY_NOT_FOUND || reply->status == MB_REPLY_INVALID)
        return reply != NULL;
    if (!mb_reply_check(reply, error))
        return false;
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < json_array_size(reply->json); i++) {
        const json_t *item = json_array_get(reply->json, i);
        int64_t time = mb_common_time(item, "merged_at");
        if (time && g_strcmp0(mb_json_get_text(item, "merge_commit_sha"), commit.hex) == 0)
            time = 1;
        if (time && time < earliest) {
            earliest = time;
            *number = json_integer_value(json_object_get(item, "number"));
        }
    }
    return true;
}

/* The expected head makes a repeat harmless. */
MbReply *mb_github_update_pull(MbForge *forge, const MbPull *pull, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64 "/update-branch", pull->number);
    g_autoptr(json_t) body = json_pack("{s:s}", "expected_head_sha", pull->head_commit.hex);
    return mb_rest_send(forge->rest, &(MbRestCall){ .method = "PUT", .path = path, .body = body }, error);
}
