/* GitHub's manifest flow. deploy/app-manifest.json and docs/github-app.md list the same permissions and events. */
#include "bot/forge/github_manifest.h"

#include "bot/forge/github.h"
#include "rules/pattern.h"

enum {
    REPLY_LIMIT = 1024 * 1024
};

static const struct {
    const char *name;
    const char *access;
    const char *events[3];
} permissions[] = {
    { "metadata", "read", { "repository" } },
    { "contents", "write", { "push" } },
    { "pull_requests", "write", { "pull_request", "pull_request_review" } },
    { "statuses", "write", { "status" } },
    { "checks", "read", { "check_run", "check_suite" } },
    { "issues", "write", { "issue_comment" } },
    { "actions", "write", { "workflow_run" } },
    { "workflows", "write", { NULL } },
    { "members", "read", { NULL } },
};

void mb_new_app_free(MbNewApp *app)
{
    if (!app)
        return;
    g_free(app->id);
    g_free(app->slug);
    g_free(app->owner);
    g_free(app->page);
    g_free(app->key);
    g_free(app->webhook_secret);
    g_free(app);
}

json_t *mb_github_manifest_new(const char *name, const char *webhook_url)
{
    json_t *granted = json_object();
    json_t *events = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(permissions); i++) {
        json_object_set_new(granted, permissions[i].name, json_string(permissions[i].access));
        for (const char *const *event = permissions[i].events; *event; event++)
            json_array_append_new(events, json_string(*event));
    }
    g_autofree char *home = g_path_get_dirname(webhook_url);
    return json_pack("{s:s, s:s, s:{s:s, s:b}, s:b, s:o, s:o}", "name", name, "url", home, "hook_attributes", "url",
                     webhook_url, "active", true, "public", false, "default_permissions", granted, "default_events",
                     events);
}

char *mb_github_manifest_form_url(const char *site, const char *organisation, const char *state)
{
    return g_strdup_printf("%s%s%s/settings/apps/new?state=%s", site, organisation ? "/organizations/" : "",
                           organisation ? organisation : "", state);
}

/* These go into a settings file and an address. */
static char *copy_word(const json_t *object, const char *key)
{
    static MbPattern *word;
    const char *text = mb_json_get_text(object, key);
    return text && mb_pattern_test(mb_pattern_builtin(&word, "[\\w.-]{1,100}", MB_PATTERN_WHOLE), text) ? g_strdup(text)
                                                                                                        : NULL;
}

static MbNewApp *parse_app(const char *site, const MbReply *reply, GError **error)
{
    const char *secret = mb_json_get_text(reply->json, "webhook_secret");
    g_autoptr(MbNewApp) app = g_new(MbNewApp, 1);
    *app = (MbNewApp){ .id = copy_word(reply->json, "client_id"),
                       .slug = copy_word(reply->json, "slug"),
                       .owner = copy_word(json_object_get(reply->json, "owner"), "login"),
                       .key = g_strdup(mb_json_get_text(reply->json, "pem")),
                       .webhook_secret = secret && *secret ? g_strdup(secret) : NULL };
    if (!app->id || !app->slug || !app->owner || !app->key) {
        mb_reply_fail_nonsense(reply, "an App", error);
        return NULL;
    }
    /* The reply's address tells which form this site uses; the host stays ours. */
    const char *page = mb_json_get_text(reply->json, "html_url");
    app->page = g_strconcat(site, page && strstr(page, "/github-apps/") ? "/github-apps/" : "/apps/", app->slug, NULL);
    return g_steal_pointer(&app);
}

MbNewApp *mb_github_manifest_convert(const char *site, const char *code, GError **error)
{
    static const char *const headers[] = { "Accept: application/vnd.github+json", NULL };
    g_autoptr(MbRest) rest = mb_github_rest_new(site, NULL, "");
    g_autofree char *part = mb_rest_escape(code);
    g_autofree char *url = g_strdup_printf("%s/app-manifests/%s/conversions", mb_rest_get_api(rest), part);
    const MbHttpRequest request = { "POST", url, headers, "", REPLY_LIMIT, .unrepeatable = true };
    g_autoptr(GError) fault = NULL;
    MbHttp *http = mb_http_new();
    MbHttpReply *answer = mb_http_send(http, &request, &fault);
    mb_http_free(http);
    if (!answer) {
        g_autofree char *cause = mb_reply_sanitize(fault->message, code);
        mb_fail(error, MB_ERROR_NETWORK, "cannot ask %s for the App's credentials: %s", site, cause);
        return NULL;
    }
    g_autoptr(MbReply) reply = mb_reply_new("the request for the App's credentials", answer, code);
    if (reply->status == MB_REPLY_NOT_FOUND) {
        mb_fail(error, MB_ERROR_FORGE, "GitHub does not know that code; it works once, and for an hour");
        return NULL;
    }
    return mb_reply_check(reply, error) ? parse_app(site, reply, error) : NULL;
}
