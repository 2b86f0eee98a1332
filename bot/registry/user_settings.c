/* Finds each registry in the settings that the user keeps for pip, npm and conda. */
#include <string.h>

#include "bot/registry/source.h"
#include "bot/sys/environment.h"
#include "bot/sys/files.h"
#include "rules/yaml.h"

enum {
    FILE_LIMIT = 256 * 1024
};

static GHashTable *new_settings(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* Adds each value of an INI file, if it exists, under "SECTION.KEY" or "KEY". A key ends at one of @separators. */
static void read_ini(GHashTable *settings, const char *path, const char *separators)
{
    g_autoptr(GBytes) content = path ? mb_files_read(path, FILE_LIMIT, NULL) : NULL;
    const char *text = content ? g_bytes_get_data(content, NULL) : "";
    g_auto(GStrv) lines = g_strsplit(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), "\n", -1);
    const char *section = "";
    for (char **each = lines; *each; each++) {
        char *line = g_strstrip(*each);
        char *separator = strpbrk(line, separators);
        if (*line == '[') {
            section = g_strdelimit(line + 1, "]", '.');
        } else if (separator && *line != '#' && *line != ';') {
            *separator = '\0';
            char *value = g_strstrip(separator + 1);
            if (!*value && each[1] && (*each[1] == ' ' || *each[1] == '\t'))
                value = g_strstrip(*++each);
            bool is_quoted = *value == '"' || *value == '\'';
            value += is_quoted;
            g_hash_table_insert(settings, g_strconcat(section, g_strchomp(line), NULL),
                                g_strndup(value, strcspn(value, is_quoted ? "\"'" : " \t")));
        }
    }
}

static char *find_in_pip_conf(void)
{
    g_autofree char *old = g_build_filename(g_get_home_dir(), ".pip", "pip.conf", NULL);
    g_autofree char *usual = g_build_filename(g_get_user_config_dir(), "pip", "pip.conf", NULL);
    const char *named = mb_environment_get("PIP_CONFIG_FILE", NULL);
    if (g_strcmp0(named, "/dev/null") == 0)
        return NULL;
    g_autoptr(GHashTable) settings = new_settings();
    const char *const paths[] = { "/etc/xdg/pip/pip.conf", "/etc/pip.conf", old, usual, named };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        read_ini(settings, paths[i], "=:");

    const char *const keys[] = { "install.index-url", "install.index_url", "global.index-url", "global.index_url" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (g_hash_table_contains(settings, keys[i]))
            return g_strdup(g_hash_table_lookup(settings, keys[i]));
    }
    return NULL;
}

MbSource *mb_source_find_python(const char *url, G_GNUC_UNUSED const char *package, GError **error)
{
    const char *const variables[] = { "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL" };
    for (size_t i = 0; !url && i < G_N_ELEMENTS(variables); i++)
        url = mb_environment_get(variables[i], NULL);
    if (url)
        return mb_source_new(url, error);
    g_autofree char *configured = find_in_pip_conf();
    return mb_source_new(configured ? configured : "https://pypi.org/simple", error);
}

MbSource *mb_source_find_maven(const char *url, G_GNUC_UNUSED const char *package, GError **error)
{
    return mb_source_new(url ? url : "https://repo.maven.apache.org/maven2", error);
}

/* Returns @text with each ${NAME} replaced from the environment. */
static char *expand_variables(const char *text)
{
    GString *result = g_string_new(NULL);
    const char *start = NULL;
    const char *end = NULL;
    while ((start = strstr(text, "${")) && (end = strchr(start, '}'))) {
        g_autofree char *name = g_strndup(start + 2, end - start - 2);
        g_string_append_len(result, text, start - text);
        g_string_append(result, mb_environment_get(name, ""));
        text = end + 1;
    }
    return g_string_free(g_string_append(result, text), false);
}

static char *npm_value(GHashTable *settings, const char *prefix, const char *name)
{
    g_autofree char *key = g_strconcat(prefix, name, NULL);
    const char *value = g_hash_table_lookup(settings, key);
    return value ? g_strstrip(expand_variables(value)) : NULL;
}

/* npm keys credentials by //HOST/PATH, and takes the longest that leads to the registry. */
static char *find_npm_authorization(GHashTable *settings, const char *url)
{
    static const struct {
        const char *key;
        const char *scheme;
    } kinds[] = { { ":_authToken", "Bearer" }, { ":_auth", "Basic" } };

    g_autoptr(GString) place = g_string_append_c(g_string_new(strstr(url, "//")), '/');
    while (place->len > strlen("//")) {
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            g_autofree char *secret = npm_value(settings, place->str, kinds[i].key);
            if (secret && *secret && !strpbrk(secret, "\r\n"))
                return g_strdup_printf("Authorization: %s %s", kinds[i].scheme, secret);
        }
        const char *slash = strrchr(place->str, '/');
        g_string_truncate(place, slash - place->str + (slash[1] != '\0'));
    }
    return NULL;
}

static char *find_npm_url(GHashTable *settings, const char *package)
{
    g_autofree char *scope = g_strndup(package, strcspn(package, "/"));
    char *scoped = *scope == '@' ? npm_value(settings, scope, ":registry") : NULL;
    if (scoped)
        return scoped;
    const char *variable = mb_environment_get("npm_config_registry", mb_environment_get("NPM_CONFIG_REGISTRY", NULL));
    return variable ? g_strdup(variable) : npm_value(settings, "", "registry");
}

MbSource *mb_source_find_npm(const char *url, const char *package, GError **error)
{
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".npmrc", NULL);
    g_autoptr(GHashTable) settings = new_settings();
    read_ini(settings, mb_environment_get("npm_config_userconfig", mb_environment_get("NPM_CONFIG_USERCONFIG", usual)),
             "=");
    g_autofree char *address = url ? g_strdup(url) : find_npm_url(settings, package);
    if (!address) {
        mb_fail(error, MB_ERROR_CONFIG, "neither npm_config_registry nor ~/.npmrc names one");
        return NULL;
    }
    MbSource *source = mb_source_new(address, error);
    char *authorization = source ? find_npm_authorization(settings, source->url) : NULL;
    if (authorization) {
        g_free(source->authorization);
        source->authorization = authorization;
    }
    return source;
}

static const MbYaml *member(const MbYaml *map, const char *key)
{
    for (guint i = 0; map && map->kind == MB_YAML_MAP && i < map->keys->len; i++) {
        if (g_strcmp0(((const MbYaml *)map->keys->pdata[i])->text, key) == 0)
            return map->values->pdata[i];
    }
    return NULL;
}

/* Lends a scalar, or the first item of a list. */
static const char *first_text(const MbYaml *node)
{
    if (node && node->kind == MB_YAML_LIST && node->values->len > 0)
        node = node->values->pdata[0];
    return node && node->kind == MB_YAML_TEXT ? node->text : NULL;
}

static char *find_conda_url(const MbYaml *settings)
{
    const char *channel = first_text(member(settings, "channels"));
    if (!channel || g_str_equal(channel, "defaults"))
        channel = first_text(member(settings, "default_channels"));
    if (!channel || strstr(channel, "://"))
        return g_strdup(channel);
    const char *host = first_text(member(member(settings, "custom_channels"), channel));
    if (!host)
        host = first_text(member(settings, "channel_alias"));
    return host ? g_build_path("/", host, channel, NULL) : NULL;
}

MbSource *mb_source_find_conda(const char *url, G_GNUC_UNUSED const char *package, GError **error)
{
    if (url)
        return mb_source_new(url, error);
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".condarc", NULL);
    g_autoptr(GBytes) content = mb_files_read(mb_environment_get("CONDARC", usual), FILE_LIMIT, NULL);
    g_autoptr(MbYaml) settings = content ? mb_yaml_parse(content, FILE_LIMIT, NULL) : NULL;
    g_autofree char *written = find_conda_url(settings);
    if (!written) {
        mb_fail(error, MB_ERROR_CONFIG, "~/.condarc gives no URL for its first channel");
        return NULL;
    }
    g_autofree char *address = expand_variables(written);
    return mb_source_new(address, error);
}
