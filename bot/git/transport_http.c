/* Git's smart HTTP on libcurl. An answer is handed on as it arrives. A request's body waits in a file, so that it has
 * a length, which every proxy accepts, and can be sent again when a kept connection turns out to be dead. */
#include "bot/git/transport.h"

#include <errno.h>

#include "bot/sys/curl.h"
#include "bot/sys/files.h"
#include "rules/text.h"

enum {
    REDIRECT_LIMIT = 5,
    ERROR_BODY_READ = 16 * 1024,
    ERROR_BODY_SHOWN = 400,
    POLL_MS = 200,
    LINGER_US = G_USEC_PER_SEC / 2,
};

typedef struct {
    MbTransport base;
    const char *directory;
    char *user; /* NULL without credentials */
    char *password;
    CURLM *multi; /* keeps the connections between requests */
    char *url;    /* the repository's, after this conversation's redirects */

    /* The exchange under way. */
    const char *service;
    FILE *body; /* NULL for a GET */
    CURL *curl; /* NULL until the request is sent */
    curl_slist *headers;
    GByteArray *received; /* and not read yet, from `offset` on */
    size_t offset;
    gint64 last_activity;
    bool finished;
    CURLcode result;
    char detail[CURL_ERROR_SIZE];
} Http;

static bool same_origin(const char *a, const char *b)
{
    /* Normalising drops a port that is the scheme's default. */
    GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE;
    g_autoptr(GUri) first = g_uri_parse(a, flags, NULL);
    g_autoptr(GUri) second = g_uri_parse(b, flags, NULL);
    return first && second && g_str_equal(g_uri_get_scheme(first), g_uri_get_scheme(second)) &&
           g_ascii_strcasecmp(g_uri_get_host(first), g_uri_get_host(second)) == 0 &&
           g_uri_get_port(first) == g_uri_get_port(second);
}

static bool sends_credentials(const Http *http)
{
    return http->user && same_origin(http->url, http->base.address->shown);
}

static size_t on_received(char *data, size_t size, size_t count, void *payload)
{
    Http *http = payload;
    g_byte_array_append(http->received, (const guint8 *)data, (guint)(size * count));
    return size * count;
}

static size_t on_send(char *data, size_t size, size_t count, void *payload)
{
    Http *http = payload;
    http->last_activity = g_get_monotonic_time();
    size_t length = fread(data, 1, size * count, http->body);
    return ferror(http->body) ? CURL_READFUNC_ABORT : length;
}

static int on_rewind(void *body, curl_off_t offset, int origin)
{
    return fseeko(body, offset, origin) == 0 ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static void attach_body(Http *http)
{
    g_autofree char *type = g_strdup_printf("Content-Type: application/x-%s-request", http->service);
    g_autofree char *accept = g_strdup_printf("Accept: application/x-%s-result", http->service);
    http->headers = curl_slist_append(http->headers, type);
    http->headers = curl_slist_append(http->headers, accept);
    http->headers = curl_slist_append(http->headers, "Expect:");
    curl_easy_setopt(http->curl, CURLOPT_POST, 1L);
    curl_easy_setopt(http->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)ftello(http->body));
    curl_easy_setopt(http->curl, CURLOPT_READFUNCTION, on_send);
    curl_easy_setopt(http->curl, CURLOPT_READDATA, http);
    curl_easy_setopt(http->curl, CURLOPT_SEEKFUNCTION, on_rewind);
    curl_easy_setopt(http->curl, CURLOPT_SEEKDATA, http->body);
    rewind(http->body);
}

static void send_request(Http *http)
{
    g_autofree char *url = g_strconcat(http->url, http->body ? "/" : "/info/refs?service=", http->service, NULL);
    http->curl = mb_curl_new();
    http->headers = curl_slist_append(NULL, "Pragma: no-cache");
    if (http->body)
        attach_body(http);
    if (sends_credentials(http)) {
        curl_easy_setopt(http->curl, CURLOPT_USERNAME, http->user);
        curl_easy_setopt(http->curl, CURLOPT_PASSWORD, http->password);
    } else {
        curl_easy_setopt(http->curl, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    }
    curl_easy_setopt(http->curl, CURLOPT_URL, url);
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, http->headers);
    curl_easy_setopt(http->curl, CURLOPT_WRITEFUNCTION, on_received);
    curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, http);
    curl_easy_setopt(http->curl, CURLOPT_ERRORBUFFER, http->detail);
    /* A busy git server's keep-alives are too sparse for libcurl's test of speed, so receive() times the silence. */
    curl_easy_setopt(http->curl, CURLOPT_LOW_SPEED_LIMIT, 0L);
    if (!http->multi)
        http->multi = curl_multi_init();
    curl_multi_add_handle(http->multi, http->curl);
}

/* Runs the transfer until more has arrived or it has finished. Returns false after a silence of @patience_us. */
static bool receive(Http *http, gint64 patience_us)
{
    guint before = http->received->len;
    http->last_activity = g_get_monotonic_time();
    while (!http->finished) {
        int count = 0;
        curl_multi_perform(http->multi, &count);
        const CURLMsg *message = curl_multi_info_read(http->multi, &count);
        if (message) {
            http->finished = true;
            http->result = message->data.result;
        }
        if (http->finished || http->received->len > before)
            break;
        if (g_get_monotonic_time() - http->last_activity > patience_us)
            return false;
        curl_multi_poll(http->multi, NULL, 0, POLL_MS, NULL);
    }
    return true;
}

static void drop_request(Http *http)
{
    if (!http->curl)
        return;
    /* The connection can serve again only once the answer's last framing has been read. */
    if (!http->base.fault)
        receive(http, LINGER_US);
    curl_multi_remove_handle(http->multi, http->curl);
    g_clear_pointer(&http->curl, curl_easy_cleanup);
    g_clear_pointer(&http->headers, curl_slist_free_all);
    g_byte_array_set_size(http->received, 0);
    http->offset = 0;
    http->finished = false;
    http->result = CURLE_OK;
}

static bool fail_transfer(const Http *http, GError **error)
{
    const char *detail = *http->detail ? http->detail : curl_easy_strerror(http->result);
    if (http->result == CURLE_PEER_FAILED_VERIFICATION || http->result == CURLE_SSL_CACERT_BADFILE)
        return mb_fail(error, MB_ERROR_SYSTEM,
                       "the server's certificate is not trusted (%s); point SSL_CERT_FILE at its authority's", detail);
    /* libcurl's words for a malformed proxy URL repeat it, password and all. */
    if (http->result == CURLE_COULDNT_RESOLVE_PROXY || strchr(detail, '@'))
        detail = curl_easy_strerror(http->result);
    return mb_fail(error, MB_ERROR_NETWORK, "%s; check the URL, the network and any proxy, then run again",
                   http->result == CURLE_OK ? "the server's answer ended early" : detail);
}

static bool await(Http *http, GError **error)
{
    if (!receive(http, mb_network_timeout() * G_USEC_PER_SEC))
        return mb_fail(error, MB_ERROR_NETWORK,
                       "timed out after %ld s of silence from the server; run again, or raise MERGEBOT_TIMEOUT",
                       mb_network_timeout());
    return http->received->len > 0 || http->result == CURLE_OK || fail_transfer(http, error);
}

static bool has_type(const Http *http, const char *wanted)
{
    const char *type = NULL;
    curl_easy_getinfo(http->curl, CURLINFO_CONTENT_TYPE, &type);
    return type && g_ascii_strncasecmp(type, wanted, strlen(wanted)) == 0;
}

static void hide(GString *text, const char *secret)
{
    if (*secret)
        g_string_replace(text, secret, "***", 0);
}

/* Returns "HTTP 403", with the server's own words unless they are a web page. */
static char *describe_status(Http *http, long status)
{
    while (!http->finished && http->received->len < ERROR_BODY_READ && receive(http, LINGER_US))
        continue;
    if (http->received->len == 0 || !(has_type(http, "text/plain") || has_type(http, "application/json")))
        return g_strdup_printf("HTTP %ld", status);

    g_autoptr(GString) body = g_string_new_len((const char *)http->received->data, http->received->len);
    if (http->user) {
        g_autofree char *pair = g_strconcat(http->user, ":", http->password, NULL);
        g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
        hide(body, encoded);
        hide(body, http->password);
        hide(body, http->user);
    }
    g_autofree char *line = mb_text_line(g_strstrip(g_strdelimit(body->str, "\r\n", ' ')));
    g_autofree char *words = mb_text_shorten(line, ERROR_BODY_SHOWN);
    return g_strdup_printf("HTTP %ld (%s)", status, words);
}

static bool fail_access(const Http *http, const char *answer, GError **error)
{
    if (sends_credentials(http))
        return mb_fail(error, MB_ERROR_FORGE,
                       "%s; check the URL, and that the token or password is current and may %s this repository",
                       answer, g_str_equal(http->service, "git-upload-pack") ? "read" : "write to");
    if (http->user)
        return mb_fail(error, MB_ERROR_FORGE,
                       "%s after a redirect to %s, where the token does not follow; if you trust that URL, use it",
                       answer, http->url);
    return mb_fail(error, MB_ERROR_FORGE,
                   "%s; check the URL, and give a token: in GH_TOKEN for the forge, in ~/.netrc for another server",
                   answer);
}

static bool fail_status(Http *http, long status, GError **error)
{
    g_autofree char *answer = describe_status(http, status);
    curl_off_t pause = 0;
    curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &pause);
    http->base.wanted_pause = (long)MAX(pause, 0);

    if ((status == 429 || status == 403) && pause > 0)
        return mb_fail_rate_limit(error, g_get_real_time() / G_USEC_PER_SEC + pause,
                                  "%s: a rate limit; run again in %ld s", answer, (long)pause);
    if (status == 429)
        return mb_fail(error, MB_ERROR_RATE_LIMIT, "%s: a rate limit; run again later", answer);
    if (status >= 500 || status == 408)
        return mb_fail(error, MB_ERROR_NETWORK, "%s; run again when the server has recovered", answer);
    if (status == 401 || status == 403 || status == 404)
        return fail_access(http, answer, error);
    if (status == 407)
        return mb_fail(error, MB_ERROR_FORGE, "%s; put the proxy's user and password in its URL", answer);
    return mb_fail(error, MB_ERROR_FORGE, "%s; check that git itself can use this remote", answer);
}

/* As in git, only the request for the list of refs may be redirected, and it moves the whole conversation. */
static bool follow_redirect(Http *http, const char *location, GError **error)
{
    g_autofree char *url = g_strndup(location, strcspn(location, "?"));
    char *tail = g_str_has_suffix(url, "/info/refs") ? url + strlen(url) - strlen("/info/refs") : NULL;
    if (tail)
        *tail = '\0';
    g_autoptr(MbAddress) moved = tail ? mb_address_parse(url, NULL) : NULL;
    if (!moved || moved->kind != MB_ADDRESS_HTTP)
        return mb_fail(error, MB_ERROR_FORGE,
                       "the server redirects to something that is no git repository, such as a sign-in page; "
                       "check the URL and the token");
    if (g_str_has_prefix(http->url, "https:") && !g_str_has_prefix(moved->shown, "https:"))
        return mb_fail(error, MB_ERROR_FORGE, "the server redirects from HTTPS to %s; if you trust that URL, use it",
                       moved->shown);
    drop_request(http);
    g_free(http->url);
    http->url = g_steal_pointer(&moved->shown);
    return true;
}

/* Sends the request, and checks the head of the answer. */
static bool open_answer(Http *http, GError **error)
{
    for (int redirects = 0; redirects <= REDIRECT_LIMIT; redirects++) {
        send_request(http);
        if (!await(http, error))
            return false;
        long status = 0;
        curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &status);
        if (status == 200)
            return has_type(http, "application/x-git-") ||
                   mb_fail(error, MB_ERROR_FORGE, "the server does not answer in git's smart protocol; check the URL");

        /* libcurl tells the location only once the answer is complete. */
        while (status / 100 == 3 && !http->finished && http->received->len < ERROR_BODY_READ)
            if (!await(http, error))
                return false;
        const char *location = NULL;
        curl_easy_getinfo(http->curl, CURLINFO_REDIRECT_URL, &location);
        if (!location || http->body)
            return fail_status(http, status, error);
        if (!follow_redirect(http, location, error))
            return false;
    }
    return mb_fail(error, MB_ERROR_FORGE, "the server redirects more than %d times; check the URL", REDIRECT_LIMIT);
}

static bool begin(MbTransport *transport, const char *service, bool lists_refs, GError **error)
{
    Http *http = (Http *)transport;
    http->service = service;
    if (lists_refs) {
        g_free(http->url);
        http->url = g_strdup(transport->address->shown);
        return true;
    }
    http->body = mb_files_open_nameless(http->directory, error);
    return http->body != NULL;
}

static bool write_body(MbTransport *transport, const char *data, size_t size, GError **error)
{
    Http *http = (Http *)transport;
    return (fwrite(data, 1, size, http->body) == size && fflush(http->body) == 0) ||
           mb_fail(error, MB_ERROR_SYSTEM, "cannot write in '%s': %s", http->directory, g_strerror(errno));
}

static bool read_answer(MbTransport *transport, char *data, size_t size, size_t *count, GError **error)
{
    Http *http = (Http *)transport;
    if (!http->curl && !open_answer(http, error))
        return false;
    if (http->offset == http->received->len) {
        g_byte_array_set_size(http->received, 0);
        http->offset = 0;
        if (!await(http, error))
            return false;
        if (http->received->len == 0)
            return fail_transfer(http, error);
    }
    *count = MIN(size, http->received->len - http->offset);
    memcpy(data, http->received->data + http->offset, *count);
    http->offset += *count;
    return true;
}

static void end(MbTransport *transport)
{
    Http *http = (Http *)transport;
    drop_request(http);
    g_clear_pointer(&http->body, fclose);
}

static void clear(MbTransport *transport)
{
    Http *http = (Http *)transport;
    g_clear_pointer(&http->multi, curl_multi_cleanup);
    g_byte_array_unref(http->received);
    g_free(http->user);
    g_free(http->password);
    g_free(http->url);
}

MbTransport *mb_transport_new_http(const MbAddress *address, const char *token, const char *directory)
{
    static const MbChannel channel = {
        .stateless = true, .begin = begin, .write = write_body, .read = read_answer, .end = end, .clear = clear
    };
    Http *http = g_new0(Http, 1);
    http->base = (MbTransport){ .channel = &channel, .address = address };
    http->directory = directory;
    http->received = g_byte_array_new();
    if (token && *token && !address->password) {
        http->user = g_strdup("x-access-token");
        http->password = g_strdup(token);
    } else if (address->user) {
        http->user = g_strdup(address->user);
        http->password = g_strdup(address->password ? address->password : "");
    }
    return &http->base;
}
