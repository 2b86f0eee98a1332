/* Signs in as a GitHub App, and gets tokens from its installations. */
#include "bot/forge/github_app.h"

#include <stdatomic.h>
#include <string.h>

#include "bot/forge/github.h"
#include "bot/forge/jwt.h"
#include "bot/sys/log.h"

enum {
    /* GitHub takes a JWT that was issued in its past and ends within its next 600 seconds. */
    JWT_BACKDATING_S = 60,
    JWT_LIFETIME_S = 540,
    NOTABLE_SKEW_S = 30,
    LONGEST_TOKEN_LIFE_S = 3600,
    LONGEST_ID = 100,
};

struct MbGithubApp {
    char *site;
    char *id;
    MbJwtKey *key;
    _Atomic int64_t skew; /* seconds that the forge's clock was ahead of ours in its last reply */
};

void mb_grant_clear(MbGrant *grant)
{
    g_free(grant->token);
    *grant = (MbGrant){ 0 };
}

MbGithubApp *mb_github_app_new(const char *site, const char *id, const char *pem, GError **error)
{
    size_t length = strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    if (length == 0 || length > LONGEST_ID || id[length]) {
        mb_fail(error, MB_ERROR_CONFIG, "the App's id is malformed; copy the client ID or App ID from its settings");
        return NULL;
    }
    MbJwtKey *key = mb_jwt_key_new(pem, error);
    if (!key)
        return NULL;
    MbGithubApp *app = g_new(MbGithubApp, 1);
    *app = (MbGithubApp){ .site = g_strdup(site), .id = g_strdup(id), .key = key };
    return app;
}

void mb_github_app_free(MbGithubApp *app)
{
    if (!app)
        return;
    g_free(app->site);
    g_free(app->id);
    mb_jwt_key_free(app->key);
    g_free(app);
}

static int64_t our_time(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static MbReply *send_signed(MbGithubApp *app, const MbRestCall *call, int64_t skew, GError **error)
{
    int64_t now = our_time() + skew;
    g_autofree char *jwt = mb_jwt_sign(app->key, app->id, now - JWT_BACKDATING_S, now + JWT_LIFETIME_S, error);
    if (!jwt)
        return NULL;
    g_autoptr(MbRest) rest = mb_github_rest_new(app->site, NULL, jwt);
    MbReply *reply = mb_rest_send(rest, call, error);
    int64_t date = reply ? mb_http_header_time(reply->http, "date") : -1;
    if (date >= 0)
        app->skew = date - our_time();
    return reply;
}

/* As mb_rest_send, but a refused sign-in is an error: it says nothing about any installation. */
static MbReply *send_as_app(MbGithubApp *app, const MbRestCall *call, GError **error)
{
    int64_t assumed = app->skew;
    g_autoptr(MbReply) reply = send_signed(app, call, assumed, error);
    int64_t skew = app->skew;
    if (reply && reply->status == MB_REPLY_UNAUTHORIZED && ABS(skew - assumed) >= NOTABLE_SKEW_S) {
        mb_log(MB_LOG_WARNING, "this machine's clock is %" PRId64 " s %s the forge's; signing in by the forge's time",
               ABS(skew), skew > 0 ? "behind" : "ahead of");
        mb_reply_free(reply);
        reply = send_signed(app, call, skew, error);
    }
    if (reply && (reply->status == MB_REPLY_UNAUTHORIZED || mb_reply_says(reply, "Integration not found"))) {
        mb_fail(error, MB_ERROR_FORGE,
                "the forge refuses the App's sign-in (%s); check that MERGEBOT_APP_ID is the App's, and that "
                "MERGEBOT_APP_KEY_FILE holds one of its current keys",
                reply->message);
        return NULL;
    }
    return g_steal_pointer(&reply);
}

/* @kind is "repos", "orgs" or "users". Stores 0 if the App is not installed there, or is suspended. */
static bool find_installation(MbGithubApp *app, const char *kind, const char *name, int64_t *installation,
                              GError **error)
{
    g_autofree char *name_part = g_uri_escape_string(name, "/", false);
    g_autofree char *path = g_strdup_printf("/%s/%s/installation", kind, name_part);
    g_autoptr(MbReply) reply = send_as_app(app, &(MbRestCall){ .method = "GET", .path = path }, error);
    if (!reply)
        return false;
    if (reply->status == MB_REPLY_NOT_FOUND) {
        *installation = 0;
        return true;
    }
    if (!mb_reply_check(reply, error))
        return false;
    int64_t id = json_integer_value(json_object_get(reply->json, "id"));
    if (id <= 0)
        return mb_reply_fail_nonsense(reply, "an installation", error);
    *installation = mb_json_get_text(reply->json, "suspended_at") ? 0 : id;
    return true;
}

/* A request names the repository without its owner, so another owner's installation may grant its namesake. */
static bool is_for_repo(const json_t *answer, const char *name)
{
    const json_t *repositories = json_object_get(answer, "repositories");
    const char *granted = mb_json_get_text(json_array_get(repositories, 0), "full_name");
    return json_array_size(repositories) == 1 && granted && g_ascii_strcasecmp(granted, name) == 0;
}

/* Leaves @grant alone if the installation is gone or suspended, or does not cover the repository @name.
 * Without a @name, the token reads all that it covers. */
static bool request_token(MbGithubApp *app, int64_t installation, const char *name, MbGrant *grant, GError **error)
{
    g_autofree char *path = g_strdup_printf("/app/installations/%" PRId64 "/access_tokens", installation);
    g_autofree char *short_name = name ? g_path_get_basename(name) : NULL;
    g_autoptr(json_t) body = name ? json_pack("{s:[o]}", "repositories", mb_rest_text(short_name))
                                  : json_pack("{s:{s:s, s:s}}", "permissions", "metadata", "read", "contents", "read");
    g_autoptr(MbReply) reply = send_as_app(app, &(MbRestCall){ .method = "POST", .path = path, .body = body }, error);
    if (!reply)
        return false;
    if (reply->status == MB_REPLY_NOT_FOUND || (name && reply->status == MB_REPLY_INVALID) ||
        (reply->status == MB_REPLY_FORBIDDEN && mb_reply_says(reply, "suspended")))
        return true;
    if (!mb_reply_check(reply, error))
        return false;

    const char *token = mb_json_get_text(reply->json, "token");
    const char *expires_at = mb_json_get_text(reply->json, "expires_at");
    g_autoptr(GDateTime) end = expires_at ? g_date_time_new_from_iso8601(expires_at, NULL) : NULL;
    if (!token || !*token || !end)
        return mb_reply_fail_nonsense(reply, "a token", error);
    if (name && !is_for_repo(reply->json, name))
        return true;
    int64_t seconds = CLAMP(g_date_time_to_unix(end) - (our_time() + app->skew), 0, LONGEST_TOKEN_LIFE_S);
    *grant = (MbGrant){ installation, g_strdup(token), g_get_monotonic_time() + seconds * G_USEC_PER_SEC };
    return true;
}

bool mb_github_app_grant_repo(MbGithubApp *app, const char *name, int64_t hint, MbGrant *grant, GError **error)
{
    g_autoptr(GError) fault = NULL;
    if (hint > 0 && !request_token(app, hint, name, grant, &fault) && fault->code != MB_ERROR_FORGE) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    if (grant->token)
        return true;
    int64_t installation = 0;
    return find_installation(app, "repos", name, &installation, error) &&
           (!installation || request_token(app, installation, name, grant, error));
}

bool mb_github_app_grant_reading(MbGithubApp *app, const char *owner, MbGrant *grant, GError **error)
{
    int64_t installation = 0;
    return find_installation(app, "orgs", owner, &installation, error) &&
           (installation || find_installation(app, "users", owner, &installation, error)) &&
           (!installation || request_token(app, installation, NULL, grant, error));
}
