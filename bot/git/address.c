/* Takes a remote's URL apart as git does. */
#include "bot/git/address.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-+"

static bool fail_malformed(GError **error)
{
    return mb_fail(error, MB_ERROR_CONFIG,
                   "the remote's URL is malformed; write it as https://HOST/PATH, USER@HOST:PATH or a directory, "
                   "with special characters in a password percent-encoded");
}

static char *decode(const char *text, const char *end)
{
    char *decoded = g_uri_unescape_segment(text, end, NULL);
    return decoded ? decoded : g_strndup(text, (gsize)(end - text));
}

/* Takes "user:password@" off the front of @rest, which follows the scheme, and returns what remains. */
static const char *take_credentials(MbAddress *address, const char *rest)
{
    const char *at = memrchr(rest, '@', strcspn(rest, "/"));
    if (!at)
        return rest;
    const char *colon = memchr(rest, ':', (size_t)(at - rest));
    address->user = decode(rest, colon ? colon : at);
    address->password = colon ? decode(colon + 1, at) : NULL;
    return at + 1;
}

static bool parse_http(MbAddress *address, const char *scheme, const char *rest, GError **error)
{
    address->kind = MB_ADDRESS_HTTP;
    g_autofree char *url = g_strconcat(scheme, "://", take_credentials(address, rest), NULL);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    if (!uri || !*g_uri_get_host(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri))
        return fail_malformed(error);
    address->shown = g_uri_to_string(uri);
    for (size_t length = strlen(address->shown); address->shown[length - 1] == '/'; length--)
        address->shown[length - 1] = '\0';
    return true;
}

static bool is_plain_name(const char *name, const char *characters)
{
    return *name && *name != '-' && name[strspn(name, characters)] == '\0';
}

/* ssh would take a leading dash for an option, and pastes the host and the user into a ProxyCommand unquoted. */
static bool check_ssh(const MbAddress *address, GError **error)
{
    if (is_plain_name(address->host, NAME_CHARACTERS ":%") && *address->path && *address->path != '-' &&
        (!address->user || is_plain_name(address->user, NAME_CHARACTERS "@")))
        return true;
    return mb_fail(error, MB_ERROR_CONFIG,
                   "the remote's SSH URL needs a plain user and host name and a path, none beginning with '-'; "
                   "give an unusual host an alias in ~/.ssh/config");
}

static bool parse_ssh(MbAddress *address, const char *rest, GError **error)
{
    address->kind = MB_ADDRESS_SSH;
    const char *host = take_credentials(address, rest);
    const char *path = host + strcspn(host, "/");
    g_autofree char *server = g_strdup_printf("ssh://%.*s", (int)(path - host), host);
    if (!g_uri_split_network(server, G_URI_FLAGS_NONE, NULL, &address->host, &address->port, NULL))
        return fail_malformed(error);
    address->path = decode(g_str_has_prefix(path, "/~") ? path + 1 : path, path + strlen(path));
    address->shown = g_strconcat(server, path, NULL);
    return check_ssh(address, error);
}

/* [user@]host:path, where the host may stand in brackets. */
static bool parse_scp_like(MbAddress *address, const char *url, GError **error)
{
    address->kind = MB_ADDRESS_SSH;
    const char *at = memrchr(url, '@', strcspn(url, ":"));
    const char *host = at ? at + 1 : url;
    const char *bracket = *host == '[' ? strstr(host, "]:") : NULL;
    const char *colon = bracket ? bracket + 1 : strchr(host, ':');
    address->user = at ? g_strndup(url, (gsize)(at - url)) : NULL;
    address->host = bracket ? g_strndup(host + 1, (gsize)(bracket - host - 1)) : g_strndup(host, (gsize)(colon - host));
    address->path = g_strdup(colon + 1);
    address->shown = g_strdup(url);
    return check_ssh(address, error);
}

static bool parse_local(MbAddress *address, const char *path)
{
    address->kind = MB_ADDRESS_LOCAL;
    g_autofree char *here = g_get_current_dir();
    address->path = g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
    address->shown = g_strdup(address->path);
    return true;
}

static bool parse(MbAddress *address, const char *url, GError **error)
{
    const char *scheme = g_uri_peek_scheme(url);
    if (!*url)
        return fail_malformed(error);
    if (!scheme || !g_str_has_prefix(url + strlen(scheme), "://"))
        return url[strcspn(url, ":/")] == ':' ? parse_scp_like(address, url, error) : parse_local(address, url);

    const char *rest = url + strlen(scheme) + strlen("://");
    if (g_str_equal(scheme, "http") || g_str_equal(scheme, "https"))
        return parse_http(address, scheme, rest, error);
    if (g_str_equal(scheme, "ssh") || g_str_equal(scheme, "git+ssh") || g_str_equal(scheme, "ssh+git"))
        return parse_ssh(address, rest, error);
    if (g_str_equal(scheme, "file") && strchr(rest, '/')) {
        g_autofree char *path = decode(strchr(rest, '/'), rest + strlen(rest));
        return parse_local(address, path);
    }
    return mb_fail(error, MB_ERROR_CONFIG, "cannot use this %s:// remote; give its HTTPS or SSH URL, or its directory",
                   scheme);
}

MbAddress *mb_address_parse(const char *url, GError **error)
{
    g_autoptr(MbAddress) address = g_new0(MbAddress, 1);
    return parse(address, url, error) ? g_steal_pointer(&address) : NULL;
}

void mb_address_free(MbAddress *address)
{
    if (!address)
        return;
    g_free(address->shown);
    g_free(address->user);
    g_free(address->password);
    g_free(address->host);
    g_free(address->path);
    g_free(address);
}
