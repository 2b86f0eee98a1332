/* `mergebot init --app`. GitHub hands out the key once, so all that could keep it from being stored is checked before
 * the App is made. */
#include "bot/cli/init_app.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "bot/cli/app_page.h"
#include "bot/cli/output.h"
#include "bot/sys/environment.h"
#include "bot/sys/files.h"
#include "bot/sys/log.h"
#include "bot/sys/random.h"
#include "rules/location.h"
#include "rules/text.h"

#define KEY_FILE "app.pem"
#define SECRET_FILE "webhook-secret"
#define SETTINGS_FILE "server.yml"

enum {
    NAME_LIMIT = 34 /* GitHub's, in characters */
};

MbInitAppOptions mb_init_app_options;

bool mb_init_app_has_options(void)
{
    const MbInitAppOptions *options = &mb_init_app_options;
    return options->organisation || options->webhook_url || options->directory || options->name;
}

static char *read_site(GError **error)
{
    MbForgeKind kind = MB_FORGE_UNKNOWN;
    g_autofree char *site = mb_location_parse_site(mb_environment_get("MERGEBOT_FORGE_URL", MB_GITHUB_SITE), error);
    if (!site) {
        g_prefix_error(error, "MERGEBOT_FORGE_URL: ");
        return NULL;
    }
    if (!mb_forge_kind_parse(mb_environment_get("MERGEBOT_FORGE", NULL), &kind, error) ||
        !mb_forge_kind_find(site, &kind, error))
        return NULL;
    if (kind->has_apps)
        return g_steal_pointer(&site);
    mb_fail(error, MB_ERROR_CONFIG, "only GitHub has Apps; elsewhere, give the server a token in MERGEBOT_TOKEN_FILE");
    return NULL;
}

static json_t *make_manifest(const MbInitAppOptions *options, GError **error)
{
    const char *organisation = options->organisation;
    g_autofree char *repository = g_strconcat(organisation ? organisation : "any", "/any", NULL);
    g_autofree char *usual = g_strjoin("-", "mergebot", organisation, NULL);
    g_autofree char *name = options->name ? g_strdup(options->name) : g_strndup(usual, NAME_LIMIT);
    g_autofree char *address = options->webhook_url ? mb_location_parse_site(options->webhook_url, NULL) : NULL;
    if (!mb_location_is_name(repository)) {
        mb_fail(error, MB_ERROR_CONFIG, "--org takes an organisation's login, as in --org acme");
    } else if (!*name || !g_utf8_validate(name, -1, NULL) || g_utf8_strlen(name, -1) > NAME_LIMIT) {
        mb_fail(error, MB_ERROR_CONFIG, "--name takes from 1 to %d characters", NAME_LIMIT);
    } else if (!address || !g_str_is_ascii(address)) {
        mb_fail(error, MB_ERROR_CONFIG,
                "give the address at which GitHub can reach the server, as in --webhook-url https://bot.example.com");
    } else {
        g_autofree char *url = g_strconcat(address, g_str_has_suffix(address, "/webhook") ? "" : "/webhook", NULL);
        return mb_github_manifest_new(name, url);
    }
    return NULL;
}

static bool check_directory(const char *directory, GError **error)
{
    static const char *const names[] = { KEY_FILE, SECRET_FILE, SETTINGS_FILE };
    struct stat status;
    if (!g_utf8_validate(directory, -1, NULL))
        return mb_fail(error, MB_ERROR_CONFIG, "the directory's name is not UTF-8; choose another with --secrets-dir");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(directory, names[i], NULL);
        if (lstat(path, &status) == 0)
            return mb_fail(error, MB_ERROR_CONFIG,
                           "'%s' exists already; move it away, or choose another directory with --secrets-dir", path);
    }
    if (stat(directory, &status) == 0 && S_ISDIR(status.st_mode) && (status.st_mode & (S_IRWXG | S_IRWXO)))
        return mb_fail(error, MB_ERROR_CONFIG,
                       "others may enter '%s'; run chmod 700 on it, or name a new directory with --secrets-dir",
                       directory);
    return true;
}

static bool make_directory(const char *directory, GError **error)
{
    if (g_mkdir_with_parents(directory, 0700) < 0)
        return mb_fail(error, MB_ERROR_CONFIG, "cannot make '%s': %s; choose another directory with --secrets-dir",
                       directory, g_strerror(errno));
    FILE *trial = mb_files_open_nameless(directory, error);
    if (trial)
        fclose(trial);
    return trial != NULL;
}

/* The wait for the browser is long: meanwhile, @directory may have gone, or got the secrets of another run. */
static char *find_room(const char *directory)
{
    if (check_directory(directory, NULL) && make_directory(directory, NULL))
        return g_strdup(directory);
    g_autofree char *beside = g_strconcat(directory, "-XXXXXX", NULL);
    if (!g_mkdtemp(beside))
        return g_strdup(directory);
    mb_log(MB_LOG_WARNING, "'%s' can no longer take the secrets, so they go to '%s'", directory, beside);
    return g_steal_pointer(&beside);
}

/* A JSON string is a YAML string too. */
static void add_setting(GString *settings, const char *key, const char *value)
{
    g_autoptr(json_t) string = mb_output_text(value);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    g_string_append_printf(settings, "%s: %s\n", key, quoted);
    free(quoted);
}

static bool store(const MbNewApp *app, const char *site, const char *directory, const char *settings_path,
                  GError **error)
{
    g_autofree char *key_path = g_build_filename(directory, KEY_FILE, NULL);
    g_autofree char *secret_path = g_build_filename(directory, SECRET_FILE, NULL);
    g_autoptr(GString) settings = g_string_new("# For `mergebot serve --settings`.\n");
    add_setting(settings, "forge-url", site);
    add_setting(settings, "forge", "github");
    add_setting(settings, "owners", app->owner);
    add_setting(settings, "app-id", app->id);
    add_setting(settings, "app-key-file", key_path);
    add_setting(settings, "webhook-secret-file", secret_path);
    if (!mb_files_create_private(key_path, app->key, error))
        return false;
    g_autofree char *secret = app->webhook_secret ? g_strdup(app->webhook_secret) : mb_secret_new(error);
    return secret && mb_files_create_private(secret_path, secret, error) &&
           mb_files_create_private(settings_path, settings->str, error);
}

static void report(MbInvocation *invocation, const MbNewApp *app, const char *settings_path)
{
    g_autofree char *install_url = g_strconcat(app->page, "/installations/new", NULL);
    if (invocation->json) {
        json_object_set_new(invocation->output, "app",
                            json_pack("{s:s, s:s, s:s, s:s, s:s, s:b}", "id", app->id, "slug", app->slug, "owner",
                                      app->owner, "install_url", install_url, "settings", settings_path,
                                      "has_webhook_secret", app->webhook_secret != NULL));
        return;
    }
    g_autofree char *settings = mb_text_shell_word(settings_path);
    printf("Registered the App %s for %s. Its key and webhook secret are beside %s.\n\nNext:\n", app->slug, app->owner,
           settings);
    if (!app->webhook_secret)
        printf("  GitHub made no webhook secret: copy the file " SECRET_FILE " into the App's settings there.\n");
    printf("  Install it:  %s\n"
           "  Check it:    mergebot doctor --settings %s --repo %s/REPOSITORY\n"
           "  Start it:    mergebot serve --settings %s\n",
           install_url, settings, app->owner, settings);
}

static void report_plan(MbInvocation *invocation, json_t *manifest, const char *directory)
{
    json_object_set(invocation->output, "manifest", manifest);
    if (invocation->json)
        return;
    printf("Would register this App, and store its secrets in %s:\n", directory);
    json_dumpf(manifest, stdout, JSON_INDENT(2));
    putchar('\n');
}

MbExit mb_init_app(MbInvocation *invocation, GError **error)
{
    const MbInitAppOptions *options = &mb_init_app_options;
    g_autofree char *usual = g_build_filename(g_get_user_config_dir(), "mergebot", NULL);
    g_autofree char *directory = g_canonicalize_filename(options->directory ? options->directory : usual, NULL);
    g_autoptr(json_t) manifest = make_manifest(options, error);
    g_autofree char *site = manifest && check_directory(directory, error) ? read_site(error) : NULL;
    if (!site)
        return MB_EXIT_USAGE;
    if (invocation->dry_run) {
        report_plan(invocation, manifest, directory);
        return MB_EXIT_DONE;
    }
    g_autoptr(MbNewApp) app =
        make_directory(directory, error) ? mb_app_page_register(site, options->organisation, manifest, error) : NULL;
    if (!app)
        return MB_EXIT_FAILED;
    g_autofree char *room = find_room(directory);
    g_autofree char *settings_path = g_build_filename(room, SETTINGS_FILE, NULL);
    if (!store(app, site, room, settings_path, error)) {
        g_prefix_error(
            error, "the App %s exists, but its secrets are not all stored, so delete it and start again: ", app->page);
        return MB_EXIT_FAILED;
    }
    report(invocation, app, settings_path);
    return MB_EXIT_DONE;
}
