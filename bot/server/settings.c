/* The operator's settings. Each is first a text, from the file or its variable, and is then checked in one place. */
#include "bot/server/settings.h"

#include <string.h>

#include "bot/forge/kind.h"
#include "bot/sys/environment.h"
#include "bot/sys/files.h"
#include "rules/location.h"
#include "rules/schema.h"

enum {
    FILE_SIZE_LIMIT = 1024 * 1024,
    MOST_WORKERS = 256,
    MOST_LEASE_SECONDS = 3600,
    MOST_AUDIT_DAYS = 36500,
    MOST_REQUEST_SECONDS = 3600,
};

typedef struct {
    char *listen;
    char *request_timeout;
    char *status_listen;
    char *status_hosts;
    char *owners;
    char *forge_url;
    char *forge;
    char *store;
    char *store_file;
    char *workers;
    char *lease;
    char *reconcile;
    char *sweep;
    char *pypi_url;
    char *npm_url;
    char *conda_url;
    char *maven_url;
    char *audit_days;
    char *log_format;
    char *webhook_secret_file;
    char *webhook_secret_old_file;
    char *token_file;
    char *app_id;
    char *app_key_file;
} Texts;

/* A list becomes the text that its variable would hold. */
static bool read_words(const MbSchemaKey *key, const MbYaml *node, void *texts, GError **error)
{
    if (node->kind != MB_YAML_LIST)
        return mb_schema_read_text(key, node, texts, error);
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 0; i < node->values->len; i++) {
        if (!mb_schema_expect_text(key, node->values->pdata[i], error))
            return false;
        g_string_append_printf(words, "%s,", ((const MbYaml *)node->values->pdata[i])->text);
    }
    MB_SCHEMA_FIELD(char *, key, texts) = g_strdup(words->str);
    return true;
}

/* The key `forge-url` has the variable MERGEBOT_FORGE_URL. */
static const MbSchemaKey keys[] = {
    { "listen", mb_schema_read_text, offsetof(Texts, listen), NULL },
    { "request-timeout", mb_schema_read_text, offsetof(Texts, request_timeout), NULL },
    { "status-listen", mb_schema_read_text, offsetof(Texts, status_listen), NULL },
    { "status-hosts", read_words, offsetof(Texts, status_hosts), NULL },
    { "owners", read_words, offsetof(Texts, owners), NULL },
    { "forge-url", mb_schema_read_text, offsetof(Texts, forge_url), NULL },
    { "forge", mb_schema_read_text, offsetof(Texts, forge), NULL },
    { "store", mb_schema_read_text, offsetof(Texts, store), NULL },
    { "store-file", mb_schema_read_text, offsetof(Texts, store_file), NULL },
    { "lease", mb_schema_read_text, offsetof(Texts, lease), NULL },
    { "workers", mb_schema_read_text, offsetof(Texts, workers), NULL },
    { "reconcile", mb_schema_read_text, offsetof(Texts, reconcile), NULL },
    { "sweep", mb_schema_read_text, offsetof(Texts, sweep), NULL },
    { "pypi-url", mb_schema_read_text, offsetof(Texts, pypi_url), NULL },
    { "npm-url", mb_schema_read_text, offsetof(Texts, npm_url), NULL },
    { "conda-url", mb_schema_read_text, offsetof(Texts, conda_url), NULL },
    { "maven-url", mb_schema_read_text, offsetof(Texts, maven_url), NULL },
    { "audit-days", mb_schema_read_text, offsetof(Texts, audit_days), NULL },
    { "log-format", mb_schema_read_text, offsetof(Texts, log_format), NULL },
    { "webhook-secret-file", mb_schema_read_text, offsetof(Texts, webhook_secret_file), NULL },
    { "webhook-secret-old-file", mb_schema_read_text, offsetof(Texts, webhook_secret_old_file), NULL },
    { "token-file", mb_schema_read_text, offsetof(Texts, token_file), NULL },
    { "app-id", mb_schema_read_text, offsetof(Texts, app_id), NULL },
    { "app-key-file", mb_schema_read_text, offsetof(Texts, app_key_file), NULL },
    { 0 },
};

static void texts_clear(Texts *texts)
{
    for (const MbSchemaKey *key = keys; key->path; key++)
        g_free(MB_SCHEMA_FIELD(char *, key, texts));
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Texts, texts_clear)

static bool read_texts(const char *file, Texts *texts, GError **error)
{
    g_autoptr(GBytes) content = file ? mb_files_read(file, FILE_SIZE_LIMIT, error) : NULL;
    if (file && (!content || !mb_schema_read(keys, file, content, FILE_SIZE_LIMIT, texts, error)))
        return false;
    for (const MbSchemaKey *key = keys; key->path; key++) {
        g_autofree char *upper = g_strdelimit(g_ascii_strup(key->path, -1), "-", '_');
        g_autofree char *variable = g_strconcat("MERGEBOT_", upper, NULL);
        char **text = &MB_SCHEMA_FIELD(char *, key, texts);
        const char *value = mb_environment_get(variable, NULL);
        if (value) {
            g_free(*text);
            *text = g_strstrip(g_strdup(value));
        }
    }
    return true;
}

static bool says(const char *text, const char *word)
{
    return text && g_ascii_strcasecmp(text, word) == 0;
}

static bool is_off(const char *text)
{
    return says(text, "off") || says(text, "none") || says(text, "false");
}

static GStrv split_words(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text ? text : "", -1);
    g_auto(GStrv) parts = g_strsplit_set(lower, ", \t\r\n", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(words, *part);
    return g_strv_builder_end(words);
}

static bool read_number(const char *name, const char *text, int most, int *number, GError **error)
{
    gint64 value = *number;
    if (text && !g_ascii_string_to_signed(text, 10, 1, most, &value, NULL))
        return mb_fail(error, MB_ERROR_CONFIG, "%s is '%.40s'; give a whole number from 1 to %d", name, text, most);
    *number = (int)value;
    return true;
}

static bool check_words(const Texts *texts, GStrv owners, GError **error)
{
    for (char **owner = owners; *owner; owner++) {
        g_autofree char *name = strchr(*owner, '/') ? g_strdup(*owner) : g_strconcat(*owner, "/any", NULL);
        if (!mb_location_is_name(name))
            return mb_fail(error, MB_ERROR_CONFIG,
                           "MERGEBOT_OWNERS takes owners and repositories, as in acme,other/app; no URLs or wildcards");
    }
    MbForgeKind kind = MB_FORGE_UNKNOWN;
    if (!mb_forge_kind_parse(texts->forge, &kind, NULL) || kind == MB_FORGE_NONE) {
        g_autofree char *names = mb_forge_kind_list(NULL);
        return mb_fail(error, MB_ERROR_CONFIG, "MERGEBOT_FORGE is '%.40s'; a server needs %s", texts->forge, names);
    }
    if (texts->log_format && !says(texts->log_format, "json") && !says(texts->log_format, "text"))
        return mb_fail(error, MB_ERROR_CONFIG, "MERGEBOT_LOG_FORMAT is '%.40s'; use json or text", texts->log_format);
    return true;
}

static bool read_store(const Texts *texts, char **store, GError **error)
{
    if (texts->store && texts->store_file)
        return mb_fail(error, MB_ERROR_CONFIG, "MERGEBOT_STORE and MERGEBOT_STORE_FILE are both set; keep one");
    if (texts->store_file) {
        if (!(*store = mb_secret_read(texts->store_file, error)))
            return false;
        /* Another secret, such as the bare password, would be taken for the name of an SQLite file. */
        return strstr(g_strstrip(*store), "://") ||
               mb_fail(
                   error, MB_ERROR_CONFIG,
                   "MERGEBOT_STORE_FILE names a file that holds no URL; put postgresql://USER:PASSWORD@HOST/DATABASE "
                   "in it, or name an SQLite file with MERGEBOT_STORE");
    }
    *store =
        texts->store ? g_strdup(texts->store) : g_build_filename(g_get_user_state_dir(), "mergebot", "store.db", NULL);
    return true;
}

static bool read_plain(const Texts *texts, MbServerSettings *settings, GError **error)
{
    *settings = (MbServerSettings){
        .listen = g_strdup(texts->listen ? texts->listen : "127.0.0.1:8080"),
        .status_listen = is_off(texts->status_listen)
                             ? NULL
                             : g_strdup(texts->status_listen ? texts->status_listen : "127.0.0.1:8081"),
        .status_is_default = !texts->status_listen,
        .status_hosts = split_words(texts->status_hosts),
        .owners = split_words(texts->owners),
        .forge = texts->forge ? g_ascii_strdown(texts->forge, -1) : NULL,
        .pypi_url = g_strdup(texts->pypi_url),
        .npm_url = g_strdup(texts->npm_url),
        .conda_url = g_strdup(texts->conda_url),
        .maven_url = g_strdup(texts->maven_url),
        .workers = 4,
        .lease = 60,
        .audit_days = 90,
        .logs_json = !says(texts->log_format, "text"),
    };
    if (!(settings->site = mb_location_parse_site(texts->forge_url ? texts->forge_url : MB_GITHUB_SITE, error))) {
        g_prefix_error(error, "MERGEBOT_FORGE_URL: ");
        return false;
    }
    if (!is_off(texts->reconcile) &&
        !(settings->reconcile = mb_cron_parse(texts->reconcile ? texts->reconcile : "*/10 * * * *", error))) {
        g_prefix_error(error, "MERGEBOT_RECONCILE: ");
        return false;
    }
    if (!is_off(texts->sweep) && !(settings->sweep = mb_cron_parse(texts->sweep ? texts->sweep : "@daily", error))) {
        g_prefix_error(error, "MERGEBOT_SWEEP: ");
        return false;
    }
    return check_words(texts, settings->owners, error) && read_store(texts, &settings->store, error) &&
           read_number("MERGEBOT_LEASE", texts->lease, MOST_LEASE_SECONDS, &settings->lease, error) &&
           read_number("MERGEBOT_REQUEST_TIMEOUT", texts->request_timeout, MOST_REQUEST_SECONDS,
                       &settings->request_timeout, error) &&
           read_number("MERGEBOT_WORKERS", texts->workers, MOST_WORKERS, &settings->workers, error) &&
           read_number("MERGEBOT_AUDIT_DAYS", texts->audit_days, MOST_AUDIT_DAYS, &settings->audit_days, error);
}

static bool add_secret(GStrvBuilder *secrets, const char *variable, const char *file, GError **error)
{
    const char *value = mb_environment_get(variable, NULL);
    g_autofree char *content = NULL;
    if (value && file)
        return mb_fail(error, MB_ERROR_CONFIG, "%s and %s_FILE are both set; keep one", variable, variable);
    if (file && !(content = mb_secret_read(file, error)))
        return false;
    if (value || content)
        g_strv_builder_add(secrets, value ? value : content);
    return true;
}

static bool read_secrets(const Texts *texts, MbServerSettings *settings, GError **error)
{
    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    if (!add_secret(secrets, "MERGEBOT_WEBHOOK_SECRET", texts->webhook_secret_file, error) ||
        !add_secret(secrets, "MERGEBOT_WEBHOOK_SECRET_OLD", texts->webhook_secret_old_file, error))
        return false;
    settings->secrets = g_strv_builder_end(secrets);
    if (!settings->secrets[0])
        return mb_fail(error, MB_ERROR_CONFIG,
                       "no webhook secret, so anyone could pose as the forge; set MERGEBOT_WEBHOOK_SECRET or "
                       "MERGEBOT_WEBHOOK_SECRET_FILE, and give the webhook the same");
    if (!settings->owners[0])
        return mb_fail(error, MB_ERROR_CONFIG, "nobody to serve; set MERGEBOT_OWNERS, as in acme,other/app");

    if (!texts->app_id != !texts->app_key_file)
        return mb_fail(error, MB_ERROR_CONFIG, "an App needs both MERGEBOT_APP_ID and MERGEBOT_APP_KEY_FILE");
    if (texts->app_id) {
        settings->app_id = g_strdup(texts->app_id);
        return (settings->app_key = mb_secret_read(texts->app_key_file, error)) != NULL;
    }
    return mb_environment_read_token(texts->token_file, &settings->token, error) &&
           (settings->token || mb_fail(error, MB_ERROR_CONFIG,
                                       "no way to sign in to the forge; set GH_TOKEN or MERGEBOT_TOKEN_FILE, or "
                                       "MERGEBOT_APP_ID and MERGEBOT_APP_KEY_FILE"));
}

MbServerSettings *mb_server_settings_read(const char *file, bool with_secrets, GError **error)
{
    g_auto(Texts) texts = { 0 };
    g_autoptr(MbServerSettings) settings = g_new0(MbServerSettings, 1);
    if (!read_texts(file ? file : mb_environment_get("MERGEBOT_SETTINGS", NULL), &texts, error) ||
        !read_plain(&texts, settings, error) || (with_secrets && !read_secrets(&texts, settings, error)))
        return NULL;
    return g_steal_pointer(&settings);
}

void mb_server_settings_free(MbServerSettings *settings)
{
    if (!settings)
        return;
    g_free(settings->listen);
    g_free(settings->status_listen);
    g_strfreev(settings->status_hosts);
    g_strfreev(settings->owners);
    g_free(settings->site);
    g_free(settings->forge);
    g_free(settings->store);
    mb_cron_free(settings->reconcile);
    mb_cron_free(settings->sweep);
    g_free(settings->pypi_url);
    g_free(settings->npm_url);
    g_free(settings->conda_url);
    g_free(settings->maven_url);
    g_strfreev(settings->secrets);
    g_free(settings->token);
    g_free(settings->app_id);
    g_free(settings->app_key);
    g_free(settings);
}

bool mb_server_serves(const MbServerSettings *settings, const char *repository)
{
    g_autofree char *name = g_ascii_strdown(repository, -1);
    g_autofree char *owner = g_strndup(name, strcspn(name, "/"));
    const char *const *listed = (const char *const *)settings->owners;
    return g_strv_contains(listed, name) || g_strv_contains(listed, owner);
}
