/* The part of registering an App that takes a person with a browser. Every page asks for the state, so nobody else
 * on this machine, and no web page, can slip in the code of an App of their own. */
#include "bot/cli/app_page.h"

#include <openssl/crypto.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "bot/sys/log.h"
#include "bot/sys/random.h"
#include "rules/pattern.h"
#include "webhooks/listener.h"

#define RETURN_PATH "/done"

enum {
    PATIENCE_S = 60 * 60,
    POLL_MS = 100,
    LINE_LIMIT = 4096,
    STATUS_OK = 200,
    STATUS_BAD_REQUEST = 400,
};

typedef struct {
    const char *site;
    const char *state;
    GMutex mutex; /* for the rest */
    char *form;
    MbNewApp *app;
} Registration;

static bool check_state(const Registration *self, GHashTable *query, GError **error)
{
    const char *state = query ? g_hash_table_lookup(query, "state") : NULL;
    return (state && strlen(state) == strlen(self->state) && CRYPTO_memcmp(state, self->state, strlen(state)) == 0) ||
           mb_fail(error, MB_ERROR_CONFIG, "that address is not of this run; start from the one that mergebot printed");
}

static bool take_code(Registration *self, const char *code, GError **error)
{
    static MbPattern *form;
    if (!code || !mb_pattern_test(mb_pattern_builtin(&form, "[\\w-]{8,200}", MB_PATTERN_WHOLE), code))
        return mb_fail(error, MB_ERROR_CONFIG, "that holds no code; use the whole address at which the browser ended");
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    return self->app || (self->app = mb_github_manifest_convert(self->site, code, error));
}

static MbPage on_page(const char *path, GHashTable *query, void *data)
{
    Registration *self = data;
    g_autoptr(GError) error = NULL;
    bool is_return = g_str_equal(path, RETURN_PATH);
    if (!is_return && !g_str_equal(path, "/"))
        return (MbPage){ 0 };
    if (!check_state(self, query, &error))
        return (MbPage){ MB_REPLY_FORBIDDEN, NULL, g_strconcat(error->message, "\n", NULL) };
    if (!is_return) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
        return (MbPage){ STATUS_OK, "text/html; charset=utf-8", g_strdup(self->form) };
    }
    if (take_code(self, g_hash_table_lookup(query, "code"), &error))
        return (MbPage){ STATUS_OK, NULL, g_strdup("The App is registered. The terminal has the next steps.\n") };
    mb_log(MB_LOG_WARNING, "%s; still waiting", error->message);
    return (MbPage){ STATUS_BAD_REQUEST, NULL, g_strconcat(error->message, "\nReload to try again.\n", NULL) };
}

/* @line is the address to which GitHub sent the browser, or the code alone. */
static bool take_line(Registration *self, const char *line, GError **error)
{
    const char *mark = strchr(line, '?');
    if (!mark)
        return take_code(self, line, error);
    g_autoptr(GHashTable) query = g_uri_parse_params(mark + 1, -1, "&", G_URI_PARAMS_NONE, NULL);
    return check_state(self, query, error) && take_code(self, g_hash_table_lookup(query, "code"), error);
}

/* Reads one byte, so that no line waits unseen in a buffer. Returns false at the end of the input. */
static bool read_input(Registration *self, GString *line)
{
    char byte = '\n';
    bool goes_on = TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) == 1;
    if (byte != '\n') {
        if (line->len < LINE_LIMIT)
            g_string_append_c(line, byte);
        return true;
    }
    g_autofree char *text = g_strstrip(g_strdelimit(g_strdup(line->str), "'\"", ' '));
    g_autoptr(GError) error = NULL;
    if (*text && !take_line(self, text, &error))
        mb_log(MB_LOG_WARNING, "%s; still waiting", error->message);
    g_string_truncate(line, 0);
    return goes_on;
}

static bool is_done(Registration *self)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    return self->app != NULL;
}

static void wait_for_app(Registration *self)
{
    g_autoptr(GString) line = g_string_new(NULL);
    struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
    gint64 end = g_get_monotonic_time() + (gint64)PATIENCE_S * G_USEC_PER_SEC;
    while (!is_done(self) && g_get_monotonic_time() < end)
        if (poll(&input, 1, POLL_MS) > 0 && !read_input(self, line))
            input.fd = -1;
}

static void offer_form(Registration *self, const char *address, const char *organisation, json_t *manifest)
{
    json_object_set_new(manifest, "redirect_url", json_sprintf("http://%s" RETURN_PATH, address));
    g_autofree char *action = mb_github_manifest_form_url(self->site, organisation, self->state);
    char *text = json_dumps(manifest, JSON_COMPACT);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    self->form = g_markup_printf_escaped(
        "<!doctype html><html lang=en><meta charset=utf-8><title>mergebot</title><form method=post action=\"%s\">"
        "<input type=hidden name=manifest value=\"%s\"><button>Register the App on GitHub</button></form>",
        action, text);
    free(text);

    g_autofree char *encoded = g_base64_encode((const guchar *)self->form, strlen(self->form));
    fprintf(stderr,
            "With no browser on this machine, open this address in one elsewhere. It ends at a page that does not "
            "load; paste that page's address here.\n\n  data:text/html;base64,%s\n\n"
            "With a browser on this machine, open:\n\n  http://%s/?state=%s\n\n",
            encoded, address, self->state);
}

MbNewApp *mb_app_page_register(const char *site, const char *organisation, json_t *manifest, GError **error)
{
    static const char *const no_names[] = { NULL };
    g_autofree char *state = mb_secret_new(error);
    if (!state)
        return NULL;
    Registration self = { .site = site, .state = state };
    g_mutex_init(&self.mutex);
    const MbListenerSettings settings = { .address = "127.0.0.1:0",
                                          .data = &self,
                                          .on_page = on_page,
                                          .hosts = no_names,
                                          .policy = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'" };
    MbListener *listener = mb_listener_start(&settings, error);
    if (listener) {
        offer_form(&self, mb_listener_get_address(listener), organisation, manifest);
        wait_for_app(&self);
        mb_listener_stop(listener);
        if (!self.app)
            mb_fail(error, MB_ERROR_FORGE, "no App was registered within an hour; run the command again");
    }
    g_mutex_clear(&self.mutex);
    g_free(self.form);
    return self.app;
}
