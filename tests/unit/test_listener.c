/* What the listener promises its callbacks, which the real binary cannot be made to show: they may block. */
#include "tests/unit/unit.h"

#include "webhooks/listener.h"

#include <gio/gio.h>

enum {
    CALLERS = 32
};

static gint entered;

/* Blocks until the test, too, has counted itself in. */
static MbPage block(G_GNUC_UNUSED const char *path, GHashTable *query, G_GNUC_UNUSED void *data)
{
    g_atomic_int_inc(&entered);
    while (g_atomic_int_get(&entered) <= CALLERS)
        g_usleep(1000);
    g_usleep(G_USEC_PER_SEC / 10); /* for the stop to begin */
    return (MbPage){ 200, NULL, g_strdup(g_hash_table_lookup(query, "say")) };
}

static GIOStream *call(const MbListener *listener, const char *request)
{
    g_autoptr(GSocketClient) client = g_object_new(G_TYPE_SOCKET_CLIENT, "enable-proxy", false, "timeout", 60, NULL);
    GIOStream *stream =
        G_IO_STREAM(g_socket_client_connect_to_host(client, mb_listener_get_address(listener), 0, NULL, NULL));
    assert_non_null(stream);
    assert_true(
        g_output_stream_write_all(g_io_stream_get_output_stream(stream), request, strlen(request), NULL, NULL, NULL));
    return stream;
}

static char *read_to_end(GIOStream *stream)
{
    char reply[1024] = "";
    assert_true(
        g_input_stream_read_all(g_io_stream_get_input_stream(stream), reply, sizeof reply - 1, NULL, NULL, NULL));
    g_object_unref(stream);
    return g_strdup(reply);
}

TEST(callbacks_run_at_once_and_outlast_the_timeout_and_a_stop)
{
    const MbListenerSettings settings = { .address = "127.0.0.1:0", .timeout = 2, .on_page = block };
    MbListener *listener = mb_listener_start(&settings, NULL);
    GIOStream *callers[CALLERS];
    for (size_t i = 0; i < CALLERS; i++)
        callers[i] = call(listener, "GET /?say=all%20well HTTP/1.0\r\n\r\n");

    g_autofree char *silence = read_to_end(call(listener, ""));
    assert_string_equal(silence, "");
    assert_int_equal(g_atomic_int_add(&entered, 1), CALLERS);
    mb_listener_stop(listener);

    for (size_t i = 0; i < CALLERS; i++) {
        g_autofree char *reply = read_to_end(callers[i]);
        assert_true(g_str_has_suffix(reply, "\r\n\r\nall well"));
    }
}

static void assert_refused(const char *address, const char *words)
{
    g_autoptr(GError) error = NULL;
    assert_null(mb_listener_start(&(MbListenerSettings){ .address = address }, &error));
    assert_true(g_error_matches(error, MB_ERROR, MB_ERROR_CONFIG));
    if (!strstr(error->message, words))
        fail_msg("%s: %s", address, error->message);
}

TEST(an_address_that_cannot_be_had_is_explained)
{
    const char *const malformed[] = { "", "8080", "127.0.0.1", "127.0.0.1:65536", "::1:80", "http://127.0.0.1:80" };
    for (size_t i = 0; i < G_N_ELEMENTS(malformed); i++)
        assert_refused(malformed[i], "write HOST:PORT");

    MbListener *first = mb_listener_start(&(MbListenerSettings){ .address = "127.0.0.1:0" }, NULL);
    assert_refused(mb_listener_get_address(first), "choose another port");
    mb_listener_stop(first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callbacks_run_at_once_and_outlast_the_timeout_and_a_stop),
        cmocka_unit_test(an_address_that_cannot_be_had_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
