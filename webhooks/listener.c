/* Takes HTTP requests through libmicrohttpd. Each connection has a thread, so callbacks may block. */
#include "webhooks/listener.h"

#include "webhooks/clients.h"
#include "webhooks/payload.h"
#include "webhooks/signature.h"
#include "webhooks/socket.h"

#include <microhttpd.h>

#define DOOR_PATH "/webhook"
#define PAGE_POLICY                                                                                                    \
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

enum {
    BODY_LIMIT = 25 << 20,
    DEFAULT_TIMEOUT = 30, /* seconds: the longest that a forge waits */
    STACK_SIZE = 1 << 20,
};

typedef struct {
    unsigned status;
    const char *reason;
} Refusal;

static const Refusal unknown_host = { 403, "this listener does not answer to that Host; use its address" };
static const Refusal unknown_page = { 404, "there is no such page" };
static const Refusal wrong_path = { 404, "deliveries go to " DOOR_PATH "; correct the webhook's URL" };
static const Refusal only_get = { 405, "pages take only GET and HEAD" };
static const Refusal only_post = { 405, "deliveries take only POST" };
static const Refusal no_signature = { 401, "X-Hub-Signature-256 is missing; give the webhook a secret" };
static const Refusal bad_signature = { 401, "X-Hub-Signature-256 is malformed; it is sha256= and 64 hex digits" };
static const Refusal wrong_signature = { 401, "the signature is wrong; give the webhook the server's secret" };
static const Refusal too_large = { 413, "the body is larger than 25 MB" };
static const Refusal too_slow = { 408, "the request took too long to arrive" };
static const Refusal truncated = { 400, "the body ended early" };
static const Refusal too_busy = { 503, "too many large deliveries are arriving; send it again later" };
static const Refusal stopping = { 503, "the server is stopping; send it again later" };
static const Refusal payload_faults[] = {
    [MB_PAYLOAD_MALFORMED] = { 400, "the body is neither a JSON object nor a form with one in 'payload'" },
    [MB_PAYLOAD_TOO_DEEP] = { 400, "the JSON is nested more than 64 deep" },
    [MB_PAYLOAD_TOO_MANY_VALUES] = { 413, "the JSON holds too many values" },
};

struct MbListener {
    MbListenerSettings settings;
    char *address;
    MbClients *clients;
    struct MHD_Daemon *daemon;
};

typedef struct {
    const MbListenerSettings *settings;
    struct MHD_Connection *connection;
    MbClient *client;
    bool is_delivery; /* or meant as one */
    bool is_answered;
    MbSignature signature;
    size_t received;
    GString *body;          /* NULL for a page, and once refused */
    const Refusal *refusal; /* found while the body arrived: libmicrohttpd can answer only before it or after it */
} Request;

static MbClient *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static const char *header(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static void drop_body(Request *request)
{
    if (request->body)
        g_string_free(g_steal_pointer(&request->body), true);
    mb_client_hold(request->client, 0);
}

/* --- Replies --- */

static enum MHD_Result reply(Request *request, MbPage page)
{
    g_autofree char *body = page.body ? page.body : g_strdup("");
    request->is_answered = true;
    struct MHD_Response *response = MHD_create_response_from_buffer(strlen(body), body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;

    MHD_add_response_header(response, "Content-Type", page.type ? page.type : "text/plain; charset=utf-8");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    if (page.type) {
        const char *policy = request->settings->policy;
        MHD_add_response_header(response, "Content-Security-Policy", policy ? policy : PAGE_POLICY);
        MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    }
    if (page.status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, "Allow", request->is_delivery ? "POST" : "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(request->connection, page.status, response);
    MHD_destroy_response(response);
    return result;
}

static void report(const Request *request, const Refusal *refusal)
{
    if (request->is_delivery && request->settings->on_refusal)
        request->settings->on_refusal(refusal->status, refusal->reason, request->settings->data);
}

static MbPage refuse(const Request *request, const Refusal *refusal)
{
    report(request, refusal);
    return (MbPage){ .status = refusal->status, .body = g_strconcat(refusal->reason, "\n", NULL) };
}

/* --- A request, in the order of its arrival --- */

/* Returns why the headers alone are enough to refuse it, or NULL. */
static const Refusal *check_headers(Request *request, const char *method, const char *path)
{
    const MbListenerSettings *settings = request->settings;
    bool is_post = g_str_equal(method, "POST");
    bool is_at_door = g_str_equal(path, DOOR_PATH) || g_str_equal(path, DOOR_PATH "/");
    request->is_delivery = settings->on_event && (is_post || is_at_door);

    if (settings->hosts && !mb_socket_host_is_known(header(request, "Host"), settings->hosts))
        return &unknown_host;
    if (!request->is_delivery)
        return g_str_equal(method, "GET") || g_str_equal(method, "HEAD") ? NULL : &only_get;
    if (!is_at_door)
        return &wrong_path;
    if (!is_post)
        return &only_post;

    const char *length = header(request, "Content-Length");
    if (length && g_ascii_strtoull(length, NULL, 10) > BODY_LIMIT)
        return &too_large;
    const char *signature = header(request, "X-Hub-Signature-256");
    if (!signature)
        return &no_signature;
    return mb_signature_parse(signature, &request->signature) ? NULL : &bad_signature;
}

/* Returns false to hang up on a body that shows no sign of ending. */
static bool receive(Request *request, const char *bytes, size_t size)
{
    request->received += size;
    if (request->received > BODY_LIMIT)
        request->refusal = &too_large;
    else if (request->body && !mb_client_hold(request->client, request->received))
        request->refusal = &too_busy;

    if (request->refusal)
        drop_body(request);
    else if (request->body)
        g_string_append_len(request->body, bytes, (gssize)size);
    return request->received <= 2 * (size_t)BODY_LIMIT;
}

static MbPage serve_delivery(Request *request)
{
    const MbListenerSettings *settings = request->settings;
    GString *body = request->body;
    if (!mb_signature_matches(&request->signature, body->str, body->len, settings->secrets))
        return refuse(request, &wrong_signature);

    MbPayloadFault fault = MB_PAYLOAD_MALFORMED;
    g_autoptr(MbEvent) event = mb_payload_parse(header(request, "X-GitHub-Event"), header(request, "X-GitHub-Delivery"),
                                                body->str, body->len, &fault);
    drop_body(request);
    return event ? settings->on_event(event, settings->data) : refuse(request, &payload_faults[fault]);
}

static enum MHD_Result add_argument(void *query, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *key,
                                    const char *value)
{
    g_hash_table_insert(query, g_strdup(key), g_strdup(value ? value : ""));
    return MHD_YES;
}

static MbPage serve_page(const Request *request, const char *path)
{
    const MbListenerSettings *settings = request->settings;
    g_autoptr(GHashTable) query = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_argument, query);
    MbPage page = settings->on_page(path, query, settings->data);
    return page.status ? page : refuse(request, &unknown_page);
}

static MbPage serve(Request *request, const char *path)
{
    if (request->refusal)
        return refuse(request, request->refusal);
    if (!mb_client_begin_service(request->client))
        return refuse(request, &stopping);
    MbPage page = request->is_delivery ? serve_delivery(request) : serve_page(request, path);
    mb_client_end_service(request->client);
    return page;
}

/* --- libmicrohttpd's callbacks --- */

static void on_connection(void *data, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code)
{
    const MbListener *listener = data;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *client = mb_client_arrive(listener->clients, fd);
    } else {
        mb_client_leave(*client);
    }
}

/* A request on a connection that was kept open gets its full time. */
static void *on_request_line(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *uri, struct MHD_Connection *connection)
{
    mb_client_begin_request(client_of(connection));
    return NULL;
}

/* Called for the headers, for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path, const char *method,
                                  G_GNUC_UNUSED const char *version, const char *bytes, size_t *size, void **state)
{
    const MbListener *listener = data;
    Request *request = *state;
    if (!request) {
        request = *state = g_new(Request, 1);
        *request =
            (Request){ .settings = &listener->settings, .connection = connection, .client = client_of(connection) };
        const Refusal *refusal = check_headers(request, method, path);
        if (refusal)
            return reply(request, refuse(request, refusal));
        request->body = request->is_delivery ? g_string_new(NULL) : NULL;
        return MHD_YES;
    }
    if (*size == 0)
        return reply(request, serve(request, path));

    bool goes_on = receive(request, bytes, *size);
    *size = 0;
    return goes_on ? MHD_YES : MHD_NO;
}

static void on_request_end(G_GNUC_UNUSED void *data, G_GNUC_UNUSED struct MHD_Connection *connection, void **state,
                           G_GNUC_UNUSED enum MHD_RequestTerminationCode code)
{
    g_autofree Request *request = g_steal_pointer(state);
    if (!request)
        return;
    drop_body(request);
    const Refusal *ending = mb_client_end_request(request->client) ? &truncated : &too_slow;
    if (!request->is_answered)
        report(request, request->refusal ? request->refusal : ending);
}

/* --- The listener --- */

static bool has_secrets(const char *const *secrets)
{
    return secrets && secrets[0] && !g_strv_contains(secrets, "");
}

MbListener *mb_listener_start(const MbListenerSettings *settings, GError **error)
{
    if (settings->on_event && !has_secrets(settings->secrets)) {
        mb_fail(error, MB_ERROR_CONFIG, "a webhook secret is missing or empty; set the one that the forge signs with");
        return NULL;
    }
    g_autofree char *address = NULL;
    int fd = mb_socket_listen(settings->address, &address, error);
    if (fd < 0)
        return NULL;

    MbListener *listener = g_new0(MbListener, 1);
    listener->settings = *settings;
    listener->address = g_steal_pointer(&address);
    listener->clients = mb_clients_new(settings->timeout ? settings->timeout : DEFAULT_TIMEOUT);
    /* The library's own limit of connections turns newcomers away, so it lies above ours, with room for clients that
     * were cut off and have yet to go. */
    /* clang-format off */
    listener->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, listener,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, 2U * MB_CLIENT_LIMIT,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_SIZE,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL,
        MHD_OPTION_END);
    /* clang-format on */
    if (!listener->daemon) {
        mb_fail(error, MB_ERROR_CONFIG, "cannot serve HTTP on %s; raise the limits on threads and open files",
                listener->address);
        mb_listener_stop(listener);
        return NULL;
    }
    return listener;
}

const char *mb_listener_get_address(const MbListener *listener)
{
    return listener->address;
}

void mb_listener_stop(MbListener *listener)
{
    if (!listener)
        return;
    mb_clients_drain(listener->clients);
    if (listener->daemon)
        MHD_stop_daemon(listener->daemon); /* closes the socket too */
    mb_clients_free(listener->clients);
    g_free(listener->address);
    g_free(listener);
}
