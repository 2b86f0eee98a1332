/* Reads the address of a repository. */
#include "rules/location.h"

#include <string.h>

#include "rules/pattern.h"

/* As git has it: a colon before any slash makes a URL, or scp's `host:path`. */
static bool is_path(const char *url)
{
    return url[strcspn(url, ":/")] != ':';
}

char *mb_location_absolute(const char *url, const char *base)
{
    return is_path(url) ? g_canonicalize_filename(url, base) : g_strdup(url);
}

bool mb_location_is_name(const char *text)
{
    static MbPattern *name;
    mb_pattern_builtin(&name, "\\w[\\w.-]*/(?!\\.\\.?$)[\\w.-]+", MB_PATTERN_WHOLE);
    return mb_pattern_test(name, text);
}

static bool is_http(GUri *uri)
{
    return g_str_equal(g_uri_get_scheme(uri), "https") || g_str_equal(g_uri_get_scheme(uri), "http");
}

static GUri *parse(const char *url)
{
    const char *colon = strchr(url, ':');
    bool is_scp_like = !is_path(url) && !g_str_has_prefix(colon, "://");
    g_autofree char *full = is_scp_like ? g_strdup_printf("ssh://%.*s/%s", (int)(colon - url), url, colon + 1) : NULL;
    g_autoptr(GUri) uri = g_uri_parse(full ? full : url, G_URI_FLAGS_SCHEME_NORMALIZE | G_URI_FLAGS_ENCODED, NULL);
    return uri && g_uri_get_host(uri) && *g_uri_get_host(uri) ? g_steal_pointer(&uri) : NULL;
}

char *mb_location_parse_site(const char *text, GError **error)
{
    g_autoptr(GUri) uri = parse(text);
    if (!uri || !is_http(uri) || g_uri_get_userinfo(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri)) {
        mb_fail(error, MB_ERROR_CONFIG,
                "give the forge's web address alone, such as https://git.example.com, with no credentials in it");
        return NULL;
    }
    static MbPattern *ending;
    mb_pattern_builtin(&ending, "(?:/api/v[13])?/*$", MB_PATTERN_SEARCH);
    g_autofree char *whole = g_uri_to_string(uri);
    return mb_pattern_replace(ending, whole, "");
}

static bool is_on_host(GUri *repo, GUri *forge)
{
    const char *host = g_uri_get_host(repo);
    if (g_str_equal(g_uri_get_host(forge), "github.com"))
        return !g_ascii_strcasecmp(host, "github.com") || !g_ascii_strcasecmp(host, "ssh.github.com") ||
               !g_ascii_strcasecmp(host, "www.github.com");
    /* Another port is another server, but SSH has a port of its own. */
    return !g_ascii_strcasecmp(host, g_uri_get_host(forge)) &&
           (!is_http(repo) || g_uri_get_port(repo) == g_uri_get_port(forge));
}

char *mb_location_name_on_site(const char *url, const char *site)
{
    g_autoptr(GUri) repo = parse(url);
    g_autoptr(GUri) forge = parse(site);
    if (!repo || !is_on_host(repo, forge))
        return NULL;

    const char *path = g_uri_get_path(repo);
    const char *prefix = is_http(repo) && !g_str_equal(g_uri_get_path(forge), "/") ? g_uri_get_path(forge) : "";
    if (!g_str_has_prefix(path, prefix) || path[strlen(prefix)] != '/')
        return NULL;
    static MbPattern *edges;
    mb_pattern_builtin(&edges, "^/+|(?:\\.git)?/*$", MB_PATTERN_SEARCH);
    g_autofree char *name = mb_pattern_replace(edges, path + strlen(prefix), "");
    return mb_location_is_name(name) ? g_steal_pointer(&name) : NULL;
}

char *mb_location_without_secret(const char *url)
{
    static MbPattern *credentials;
    mb_pattern_builtin(&credentials, "(?is)^(https?://).*@", MB_PATTERN_SEARCH);
    return mb_pattern_replace(credentials, url, "$1");
}
