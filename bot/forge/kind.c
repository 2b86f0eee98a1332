/* Finds out which kind of forge a site is. Only a sign that the forge itself gave counts: a proxy in front of one
 * that is down may answer anything. */
#include "bot/forge/kind.h"

#include "bot/forge/reply.h"
#include "bot/store/cache.h"
#include "bot/sys/pause.h"
#include "rules/location.h"

enum {
    CACHE_SECONDS = 30 * 24 * 60 * 60,
    REPLY_LIMIT = 1024 * 1024,
    RETRIES = 2,
};

static const char *const names[] = {
    [MB_FORGE_GITHUB] = "github", [MB_FORGE_GITEA] = "gitea", [MB_FORGE_NONE] = "none"
};

bool mb_forge_kind_parse(const char *text, MbForgeKind *kind, GError **error)
{
    *kind = MB_FORGE_UNKNOWN;
    for (size_t i = MB_FORGE_GITHUB; text && i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(text, names[i]) == 0)
            *kind = (MbForgeKind)i;
    }
    return !text || *kind != MB_FORGE_UNKNOWN ||
           mb_fail(error, MB_ERROR_CONFIG, "MERGEBOT_FORGE is '%s'; use github, gitea or none", text);
}

static MbReply *get(const char *site, const char *path, GError **error)
{
    static const char *const headers[] = { "Accept: application/json", NULL };
    g_autofree char *url = g_strconcat(site, path, NULL);
    const MbHttpRequest request = { .method = "GET", .url = url, .headers = headers, .size_limit = REPLY_LIMIT };
    MbHttp *http = mb_http_new();
    MbHttpReply *reply = mb_http_send(http, &request, error);
    mb_http_free(http);
    return reply ? mb_reply_new(url, reply, "") : NULL;
}

static bool is_github(const MbReply *reply)
{
    return mb_http_get_header(reply->http, "x-github-request-id") ||
           json_object_get(reply->json, "verifiable_password_authentication");
}

static bool is_gitea(const MbReply *reply)
{
    return mb_reply_is_success(reply) ? mb_json_get_text(reply->json, "version") != NULL
                                      : mb_reply_says(reply, "only signed in user");
}

static bool ask(const char *site, MbForgeKind *kind, GError **error)
{
    g_autoptr(MbReply) version = get(site, "/api/v1/version", error);
    if (!version)
        return false;
    if (is_github(version) || is_gitea(version)) {
        *kind = is_github(version) ? MB_FORGE_GITHUB : MB_FORGE_GITEA;
        return true;
    }
    g_autoptr(MbReply) meta = get(site, "/api/v3/meta", error);
    if (!meta)
        return false;
    if (!is_github(meta))
        return mb_fail(error, MB_ERROR_NETWORK, "it answers as neither GitHub nor Gitea does (status %d)",
                       version->status);
    *kind = MB_FORGE_GITHUB;
    return true;
}

static bool ask_patiently(const char *site, MbForgeKind *kind, GError **error)
{
    for (int attempt = 0;; attempt++) {
        g_autoptr(GError) fault = NULL;
        if (ask(site, kind, &fault))
            return true;
        if (attempt == RETRIES)
            return mb_fail(error, MB_ERROR_NETWORK,
                           "cannot tell which forge %s is: %s; run again when it can be reached, or set MERGEBOT_FORGE "
                           "to github or gitea",
                           site, fault->message);
        mb_pause_before_retry(attempt);
    }
}

/* GitHub's own sites serve no API under their web address. */
static bool is_github_cloud(const char *site)
{
    g_autofree char *lower = g_ascii_strdown(site, -1);
    return g_str_equal(lower, MB_GITHUB_SITE) ||
           (g_str_has_prefix(lower, "https://") && g_str_has_suffix(lower, ".ghe.com"));
}

bool mb_forge_kind_find(const char *site, MbForgeKind *kind, GError **error)
{
    if (*kind == MB_FORGE_UNKNOWN && is_github_cloud(site))
        *kind = MB_FORGE_GITHUB;
    if (*kind != MB_FORGE_UNKNOWN)
        return true;
    g_autofree char *root = mb_cache_root();
    g_autofree char *directory = g_build_filename(root, "forges", NULL);
    g_autoptr(MbCache) cache = mb_cache_new(directory);
    g_autofree char *known = mb_cache_read(cache, site);
    if (mb_forge_kind_parse(known, kind, NULL) && (*kind == MB_FORGE_GITHUB || *kind == MB_FORGE_GITEA))
        return true;
    *kind = MB_FORGE_UNKNOWN;
    if (!ask_patiently(site, kind, error))
        return false;
    mb_cache_write(cache, site, names[*kind], CACHE_SECONDS);
    return true;
}
