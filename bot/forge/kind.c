/* Finds out which kind of forge a site is. Only a sign that the forge itself gave counts: a proxy in front of one
 * that is down may answer anything. */
#include "bot/forge/kind.h"

#include "bot/forge/gitea.h"
#include "bot/forge/github.h"
#include "bot/sys/pause.h"

enum {
    CACHE_SECONDS = 30 * 24 * 60 * 60,
    REPLY_LIMIT = 1024 * 1024,
    RETRIES = 2,
};

static const MbForgeKind forges[] = { &mb_github, &mb_gitea, NULL };

const MbForgeTraits mb_no_forge = { .name = "none", .config_path = "mergebot.yml" };

char *mb_forge_kind_list(const char *extra)
{
    GString *names = g_string_new(forges[0]->name);
    for (const MbForgeKind *forge = forges + 1; *forge; forge++)
        g_string_append_printf(names, "%s%s", forge[1] || extra ? ", " : " or ", (*forge)->name);
    if (extra)
        g_string_append_printf(names, " or %s", extra);
    return g_string_free(names, false);
}

static MbForgeKind find_by_name(const char *name)
{
    for (const MbForgeKind *forge = forges; name && *forge; forge++)
        if (g_ascii_strcasecmp(name, (*forge)->name) == 0)
            return *forge;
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

static MbForgeKind ask(const char *site, GError **error)
{
    int status = 0;
    for (const MbForgeKind *forge = forges; *forge; forge++) {
        g_autoptr(MbReply) reply = get(site, (*forge)->operations->probe_path, error);
        if (!reply)
            return MB_FORGE_UNKNOWN;
        if ((*forge)->operations->is_own_reply(reply))
            return *forge;
        status = reply->status;
    }
    mb_fail(error, MB_ERROR_NETWORK, "it answers as no forge that mergebot knows (status %d)", status);
    return MB_FORGE_UNKNOWN;
}

static MbForgeKind ask_patiently(const char *site, GError **error)
{
    for (int attempt = 0;; attempt++) {
        g_autoptr(GError) fault = NULL;
        MbForgeKind kind = ask(site, &fault);
        if (kind)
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
    for (const MbForgeKind *forge = forges; !*kind && *forge; forge++)
        if ((*forge)->operations->is_own_site && (*forge)->operations->is_own_site(site))
            *kind = *forge;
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
