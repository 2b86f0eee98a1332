/* Splits a registry's URL into an address and credentials. */
#include "bot/registry/source.h"

#include <string.h>

#include "bot/sys/environment.h"

static bool is_web_address(GUri *uri)
{
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    return (g_str_equal(scheme, "http") || g_str_equal(scheme, "https")) && g_uri_get_host(uri) && *g_uri_get_host(uri);
}

static char *join(GUri *uri, const char *path, const char *query)
{
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri), g_uri_get_port(uri), path,
                      query, NULL);
}

char *mb_source_resolve(const char *base, const char *reference)
{
    g_autoptr(GUri) start = g_uri_parse(base, G_URI_FLAGS_ENCODED, NULL);
    g_autoptr(GUri) uri = g_uri_parse_relative(start, reference, G_URI_FLAGS_ENCODED, NULL);
    return is_web_address(uri) ? join(uri, g_uri_get_path(uri), g_uri_get_query(uri)) : NULL;
}

/* Returns the words of the user's netrc file. */
static GPtrArray *read_netrc(void)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".netrc", NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(mb_environment_get("NETRC", usual), &text, NULL, NULL))
        return words;
    const char *at = text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
    while (*(at += strspn(at, " \t\r\n"))) {
        bool is_password = words->len > 0 && g_str_equal(words->pdata[words->len - 1], "password");
        if (*at == '#' && !is_password) {
            at += strcspn(at, "\n");
            continue;
        }
        bool is_quoted = *at == '"';
        at += is_quoted;
        size_t length = strcspn(at, is_quoted ? "\"" : " \t\r\n");
        g_ptr_array_add(words, g_strndup(at, length));
        at += length + (at[length] != '\0');
    }
    return words;
}

/* Returns "LOGIN:PASSWORD" or NULL. The `default` entry names no host, so it goes to none. */
static char *find_in_netrc(const char *host)
{
    g_autoptr(GPtrArray) words = read_netrc();
    const char *login = "";
    const char *password = NULL;
    bool is_ours = false;
    for (guint i = 0; i + 1 < words->len; i++) {
        const char *word = words->pdata[i];
        if (is_ours && (g_str_equal(word, "machine") || g_str_equal(word, "default")))
            break;
        if (g_str_equal(word, "machine"))
            is_ours = g_ascii_strcasecmp(words->pdata[++i], host) == 0;
        else if (is_ours && g_str_equal(word, "login"))
            login = words->pdata[++i];
        else if (is_ours && g_str_equal(word, "password"))
            password = words->pdata[++i];
    }
    return password ? g_strconcat(login, ":", password, NULL) : NULL;
}

static char *find_authorization(GUri *uri)
{
    const char *user = g_uri_get_userinfo(uri);
    g_autofree char *written = user ? g_strconcat(user, strchr(user, ':') ? "" : ":", NULL) : NULL;
    g_autofree char *pair = written ? g_uri_unescape_string(written, NULL) : find_in_netrc(g_uri_get_host(uri));
    if (!pair)
        return NULL;
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    return g_strconcat("Authorization: Basic ", encoded, NULL);
}

MbSource *mb_source_new(const char *url, GError **error)
{
    g_autofree char *text = g_strdup(url);
    g_autoptr(GUri) uri = g_uri_parse(g_strstrip(text), G_URI_FLAGS_ENCODED, NULL);
    if (!is_web_address(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri)) {
        mb_fail(error, MB_ERROR_CONFIG,
                "its address is not an http or https URL without a query (percent-encode a password in it)");
        return NULL;
    }
    g_autofree char *path = g_strdup(g_uri_get_path(uri));
    while (g_str_has_suffix(path, "/"))
        path[strlen(path) - 1] = '\0';
    MbSource *source = g_new0(MbSource, 1);
    source->url = join(uri, path, NULL);
    source->origin = join(uri, "", NULL);
    source->authorization = find_authorization(uri);
    return source;
}

void mb_source_free(MbSource *source)
{
    if (!source)
        return;
    g_free(source->url);
    g_free(source->origin);
    g_free(source->authorization);
    g_free(source);
}
