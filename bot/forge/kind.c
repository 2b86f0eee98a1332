/* Finds out which kind of forge a site is. Only a sign that the forge itself gave counts: a proxy in front of one
 * that is down may answer anything. */
#include "bot/forge/kind.h"

#include "bot/forge/private.h"
#include "bot/sys/pause.h"

enum {
    CACHE_SECONDS = 30 * 24 * 60 * 60,
    REPLY_LIMIT = 1024 * 1024,
    RETRIES = 2,
};

/* A row names the MbForgeTraits mb_NAME of a file here. A site is asked for their signs in this order. */
#define FORGES(ROW) ROW(github) ROW(gitea)

#define DECLARE(name) extern const MbForgeTraits mb_##name;
#define POINT_AT(name) &mb_##name,
FORGES(DECLARE)
static const MbForgeKind forges[] = { FORGES(POINT_AT) };

const MbForgeTraits mb_no_forge = { .name = "none", .config_path = "mergebot.yml" };

char *mb_forge_kind_list(const char *extra)
{
    GString *names = g_string_new(forges[0]->name);
    for (size_t i = 1; i < G_N_ELEMENTS(forges); i++)
        g_string_append_printf(names, "%s%s", extra || i + 1 < G_N_ELEMENTS(forges) ? ", " : " or ", forges[i]->name);
    if (extra)
        g_string_append_printf(names, " or %s", extra);
    return g_string_free(names, false);
}

static MbForgeKind find_by_name(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(forges); i++)
        if (g_ascii_strcasecmp(name, forges[i]->name) == 0)
            return forges[i];
    return MB_FORGE_UNKNOWN;
}

bool mb_forge_kind_parse(const char *text, MbForgeKind *kind, GError **error)
{
    *kind = text && g_ascii_strcasecmp(text, mb_no_forge.name) == 0 ? MB_FORGE_NONE : find_by_name(text);
    if (*kind || !text)
        return true;
    g_autofree char *names = mb_forge_kind_list(mb_no_forge.name);
    return mb_fail(error, MB_ERROR_CONFIG, "MERGEBOT_FORGE is '%s'; use %s", text, names);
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

static bool ask(const char *site, MbForgeKind *kind, GError **error)
{
    int status = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(forges); i++) {
        g_autoptr(MbReply) reply = get(site, forges[i]->operations->probe_path, error);
        if (!reply)
            return false;
        if (forges[i]->operations->is_own_reply(reply)) {
            *kind = forges[i];
            return true;
        }
        status = reply->status;
    }
    return mb_fail(error, MB_ERROR_NETWORK, "it answers as no forge that mergebot knows (status %d)", status);
}

static MbForgeKind ask_patiently(const char *site, GError **error)
{
    for (int attempt = 0;; attempt++) {
        g_autoptr(GError) fault = NULL;
        MbForgeKind kind = MB_FORGE_UNKNOWN;
        if (ask(site, &kind, &fault))
            return kind;
        if (attempt == RETRIES) {
            g_autofree char *names = mb_forge_kind_list(NULL);
            mb_fail(error, MB_ERROR_NETWORK,
                    "cannot tell which forge %s is: %s; run again when it can be reached, or set MERGEBOT_FORGE to %s",
                    site, fault->message, names);
            return MB_FORGE_UNKNOWN;
        }
        mb_pause_before_retry(attempt);
    }
}

bool mb_forge_kind_find(const char *site, MbForgeKind *kind, GError **error)
{
    for (size_t i = 0; !*kind && i < G_N_ELEMENTS(forges); i++)
        if (forges[i]->operations->is_own_site && forges[i]->operations->is_own_site(site))
            *kind = forges[i];
    if (*kind)
        return true;
    g_autofree char *root = mb_cache_root();
    g_autofree char *directory = g_build_filename(root, "forges", NULL);
    g_autoptr(MbCache) cache = mb_cache_new(directory);
    g_autofree char *known = mb_cache_read(cache, site);
    if ((*kind = find_by_name(known)))
        return true;
    if (!(*kind = ask_patiently(site, error)))
        return false;
    mb_cache_write(cache, site, (*kind)->name, CACHE_SECONDS);
    return true;
}
