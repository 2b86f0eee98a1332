/* Checks the operator's settings. The server stops at their first fault; here each part is also read on its own. */
#include <string.h>
#include <sys/stat.h>

#include "bot/jobs/doctor/private.h"
#include "bot/server/settings.h"
#include "bot/sys/environment.h"
#include "bot/sys/files.h"
#include "rules/location.h"
#include "rules/text.h"
#include "rules/yaml.h"

enum {
    SETTINGS_SIZE_LIMIT = 1024 * 1024,
    SHORTEST_SECRET = 16,
};

static const char *const server_variables[] = {
    "MERGEBOT_OWNERS", "MERGEBOT_WEBHOOK_SECRET", "MERGEBOT_WEBHOOK_SECRET_FILE",
    "MERGEBOT_APP_ID", "MERGEBOT_LISTEN",         "MERGEBOT_APP_KEY_FILE",
    "MERGEBOT_STORE",  "MERGEBOT_STORE_FILE",
};
static const char *const secret_files[] = { "MERGEBOT_TOKEN_FILE", "MERGEBOT_APP_KEY_FILE", "MERGEBOT_STORE_FILE",
                                            "MERGEBOT_WEBHOOK_SECRET_FILE", "MERGEBOT_WEBHOOK_SECRET_OLD_FILE" };

void mb_setup_clear(MbSetup *setup)
{
    g_free(setup->site);
    g_strfreev(setup->owners);
    g_free(setup->token);
    g_free(setup->app_id);
    g_free(setup->app_key);
    *setup = (MbSetup){ 0 };
}

/* Lends the value of @variable, or else of its key in @file, which may be NULL. */
static const char *get_setting(const MbYaml *file, const char *variable)
{
    const char *value = NULL;
    for (guint i = 0; file && file->kind == MB_YAML_MAP && i < file->keys->len; i++) {
        const MbYaml *key = file->keys->pdata[i];
        const MbYaml *node = file->values->pdata[i];
        g_autofree char *name = g_strdelimit(g_strconcat("MERGEBOT_", key->text, NULL), "-", '_');
        if (g_ascii_strcasecmp(name, variable) == 0 && node->kind == MB_YAML_TEXT)
            value = node->text;
    }
    return mb_environment_get(variable, value);
}

/* Several checks can meet one error. */
static void add_once(GPtrArray *findings, const char *topic, const GError *error)
{
    for (guint i = 0; i < findings->len; i++)
        if (g_str_equal(((const MbCheckResult *)findings->pdata[i])->text, error->message))
            return;
    mb_checkup_add_error(findings, topic, error);
}

static void check_mode(const char *path, GPtrArray *findings)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    if (!(status.st_mode & (S_IROTH | S_IWOTH | S_IWGRP))) {
        mb_checkup_add(findings, MB_HEALTH_OK, "secrets", "%s is closed to other users", path);
        return;
    }
    g_autofree char *word = mb_text_shell_word(path);
    mb_checkup_add(findings, MB_HEALTH_FAULT, "secrets", "%s is open to other users (mode %03o)", path,
                   status.st_mode & ACCESSPERMS);
    mb_checkup_advise(findings, "chmod 600 %s", word);
}

static bool is_sqlite(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic] = { 0 };
    FILE *file = fopen(path, "rbe");
    if (!file)
        return true;
    size_t size = fread(head, 1, sizeof head, file);
    fclose(file);
    return size == 0 || memcmp(head, magic, sizeof magic) == 0;
}

/* Opening a store would make or migrate it. A database's address may hold a password, so it is not shown. */
static void check_store(const char *store, GPtrArray *findings)
{
    if (strpbrk(store, ":=")) {
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "store",
                       "it looks like a database's address, and no connection was tried");
        mb_checkup_advise(findings, "`mergebot jobs` connects to it");
        return;
    }
    g_autofree char *directory = g_path_get_dirname(store);
    g_autofree char *obstacle = mb_doctor_find_obstacle(store, false);
    if (!obstacle)
        obstacle = mb_doctor_find_obstacle(directory, true);
    if (!obstacle && !is_sqlite(store))
        obstacle = g_strdup_printf("%s is not an SQLite database", store);
    if (!obstacle) {
        mb_checkup_add(findings, MB_HEALTH_OK, "store", "%s can be written", store);
        return;
    }
    mb_checkup_add(findings, MB_HEALTH_FAULT, "store", "%s", obstacle);
    mb_checkup_advise(findings, "set MERGEBOT_STORE to a file in a directory that the server's user may write to");
}

static void check_server(const char *path, MbSetup *setup, GPtrArray *findings)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbServerSettings) settings = mb_server_settings_read(path, true, &fault);
    if (!settings) {
        add_once(findings, "server", fault);
        settings = mb_server_settings_read(path, false, NULL);
    } else if (strlen(settings->secrets[0]) < SHORTEST_SECRET) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "server", "the webhook secret is short enough to be guessed");
        mb_checkup_advise(findings, "make one with `openssl rand -hex 32`, and give the webhook the same");
    } else {
        mb_checkup_add(findings, MB_HEALTH_OK, "server",
                       "its settings are complete; the addresses to listen on were not tried");
    }
    if (!settings)
        return;
    if (settings->owners[0]) {
        setup->owners = g_strdupv(settings->owners);
    } else if (fault && !strstr(fault->message, "MERGEBOT_OWNERS")) {
        mb_checkup_add(findings, MB_HEALTH_FAULT, "server", "nobody to serve");
        mb_checkup_advise(findings, "set MERGEBOT_OWNERS, as in acme,other/app");
    }
    check_store(settings->store, findings);
}

static void read_forge(const MbYaml *file, MbSetup *setup, GPtrArray *findings)
{
    g_autoptr(GError) fault = NULL;
    const char *site = get_setting(file, "MERGEBOT_FORGE_URL");
    if (!(setup->site = mb_location_parse_site(site ? site : MB_GITHUB_SITE, &fault)))
        g_prefix_error(&fault, "MERGEBOT_FORGE_URL: ");
    if (!setup->site || !mb_forge_kind_parse(get_setting(file, "MERGEBOT_FORGE"), &setup->kind, &fault))
        add_once(findings, "forge", fault);
}

static void read_credentials(const MbYaml *file, MbSetup *setup, GPtrArray *findings)
{
    g_autoptr(GError) fault = NULL;
    const char *app_id = get_setting(file, "MERGEBOT_APP_ID");
    const char *key_file = get_setting(file, "MERGEBOT_APP_KEY_FILE");
    if (!app_id != !key_file)
        mb_fail(&fault, MB_ERROR_CONFIG, "an App needs both MERGEBOT_APP_ID and MERGEBOT_APP_KEY_FILE");
    else if (!app_id)
        mb_environment_read_token(get_setting(file, "MERGEBOT_TOKEN_FILE"), &setup->token, &fault);
    else if ((setup->app_key = mb_secret_read(key_file, &fault)))
        setup->app_id = g_strstrip(g_strdup(app_id));
    setup->is_broken = fault != NULL;
    if (fault)
        add_once(findings, "credentials", fault);
}

void mb_doctor_check_setup(const char *settings_file, MbSetup *setup, GPtrArray *findings)
{
    const char *path = settings_file ? settings_file : mb_environment_get("MERGEBOT_SETTINGS", NULL);
    setup->has_server = path != NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(server_variables); i++)
        setup->has_server |= mb_environment_get(server_variables[i], NULL) != NULL;
    if (setup->has_server)
        check_server(path, setup, findings);

    g_autoptr(GBytes) text = path ? mb_files_read(path, SETTINGS_SIZE_LIMIT, NULL) : NULL;
    g_autoptr(MbYaml) file = text ? mb_yaml_parse(text, SETTINGS_SIZE_LIMIT, NULL) : NULL;
    if (path && !file)
        return; /* it may name another forge, and the token must go to no other */
    read_forge(file, setup, findings);
    read_credentials(file, setup, findings);
    for (size_t i = 0; i < G_N_ELEMENTS(secret_files); i++)
        check_mode(get_setting(file, secret_files[i]), findings);
}
