/* Reads what a forge says of the bot's rights in one repository. */
#include "bot/forge/access.h"

#include <string.h>

#include "bot/forge/gitea.h"
#include "bot/forge/github.h"
#include "bot/forge/jwt.h"

enum {
    JWT_MARGIN_S = 120
};

static int64_t our_time(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static MbFact read_fact(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return !json_is_boolean(value) ? MB_FACT_HIDDEN : json_is_true(value) ? MB_FACT_YES : MB_FACT_NO;
}

static GStrv read_words(const json_t *array)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_strv_builder_add(words, json_string_value(json_array_get(array, i)));
    return g_strv_builder_end(words);
}

static void read_repository(const MbForge *forge, const json_t *repo, MbAccess *access)
{
    const json_t *role = json_object_get(repo, "permissions");
    access->is_public = read_fact(repo, "private") == MB_FACT_NO;
    access->is_archived = read_fact(repo, "archived") == MB_FACT_YES;
    access->may_push = read_fact(role, "push");
    access->is_admin = read_fact(role, "admin");
    access->has_pulls = read_fact(repo, "has_pull_requests");
    access->allows_merge_commits = read_fact(repo, forge->operations->method_settings[MB_METHOD_MERGE]);
}

static GArray *read_hooks(MbForge *forge)
{
    g_autoptr(json_t) list = forge->operations->list(forge, "/hooks", NULL);
    if (!list)
        return NULL;
    GArray *hooks = g_array_new(false, false, sizeof(MbHookFacts));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *url = mb_json_get_text(json_object_get(item, "config"), "url");
        g_autofree char *address = url ? g_strndup(url, strcspn(url, "?#")) : NULL;
        if (!address || !g_str_has_suffix(address, "/webhook"))
            continue;
        MbHookFacts hook = {
            .id = json_integer_value(json_object_get(item, "id")),
            .is_active = read_fact(item, "active") == MB_FACT_YES,
            .events = read_words(json_object_get(item, "events")),
            .last_status = (int)json_integer_value(json_object_get(json_object_get(item, "last_response"), "code")),
        };
        g_array_append_val(hooks, hook);
    }
    return hooks;
}

bool mb_access_read(const MbPlace *place, MbAccess *access, GError **error)
{
    g_autoptr(MbForge) forge = mb_forge_new(place->kind, place->site, place->name, place->token, NULL);
    g_autoptr(MbReply) repo = mb_rest_get(forge->rest, "", error);
    int64_t date = repo ? mb_http_header_time(repo->http, "date") : -1;
    *access = (MbAccess){ .is_gitea = place->kind == &mb_gitea, /* the advice is worded for each forge */
                          .is_app = place->installation != 0,
                          .knows_time = date >= 0,
                          .skew = date - our_time() };
    if (!repo || !mb_reply_check(repo, error))
        return false;
    if (!mb_json_get_text(repo->json, "full_name"))
        return mb_reply_fail_nonsense(repo, "a repository", error);
    MbLanding landing = { 0 };
    if (!mb_forge_read_landing(forge, &landing, error))
        return false;

    access->notices_landing = landing.notices_pushes || landing.can_mark_merged || landing.can_fast_forward;
    read_repository(forge, repo->json, access);
    if (access->is_app)
        return true;
    g_autoptr(MbReply) user = mb_common_get_from_root(forge, "/user", NULL);
    if (user && mb_reply_is_success(user))
        access->login = g_strdup(mb_json_get_text(user->json, "login"));
    forge->operations->read_token(forge, repo, access);
    if (access->is_admin == MB_FACT_YES)
        access->hooks = read_hooks(forge);
    return true;
}

bool mb_access_read_installation(const MbPlace *place, const char *app_id, const char *app_key, MbAccess *access,
                                 GError **error)
{
    int64_t now = our_time() + (access->knows_time ? access->skew : 0);
    MbJwtKey *key = mb_jwt_key_new(app_key, error);
    g_autofree char *jwt = key ? mb_jwt_sign(key, app_id, now - JWT_MARGIN_S, now + JWT_MARGIN_S, error) : NULL;
    g_clear_pointer(&key, mb_jwt_key_free);
    if (!jwt)
        return false;
    g_autoptr(MbRest) rest = mb_github_rest_new(place->site, place->name, jwt);
    g_autoptr(MbReply) reply = mb_rest_get(rest, "/installation", error);
    if (!reply || !mb_reply_check(reply, error))
        return false;
    json_t *permissions = json_object_get(reply->json, "permissions");
    if (!json_is_object(permissions))
        return mb_reply_fail_nonsense(reply, "an installation", error);

    g_autoptr(GStrvBuilder) scopes = g_strv_builder_new();
    for (void *at = json_object_iter(permissions); at; at = json_object_iter_next(permissions, at)) {
        const char *level = json_string_value(json_object_iter_value(at));
        g_autofree char *scope = g_strconcat(json_object_iter_key(at), ":", level, NULL);
        g_strv_builder_add(scopes, scope);
    }
    access->scopes = g_strv_builder_end(scopes);
    access->events = read_words(json_object_get(reply->json, "events"));
    return true;
}

MbCover mb_access_read_cover(MbForge *forge, const char *head)
{
    return forge->operations->read_cover(forge, head);
}
