/* One HTTP request, and its reply in memory. */
#include "bot/sys/http.h"

#include <string.h>

#include "bot/sys/curl.h"

enum {
    HEADERS_LIMIT = 256 * 1024,
    LARGE_TIMEOUTS = 20,
    STATUS_OK = 200,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

struct MbHttp {
    CURL *curl;
    char fault[CURL_ERROR_SIZE];
};

typedef struct {
    MbHttpReply *reply;
    size_t body_limit;
    FILE *file;
    MbHttpSink *sink;
    CURL *curl;
    size_t body_size;
    size_t headers_size;
} Transfer;

MbHttp *mb_http_new(void)
{
    MbHttp *http = g_new0(MbHttp, 1);
    http->curl = mb_curl_new();
    curl_easy_setopt(http->curl, CURLOPT_ERRORBUFFER, http->fault);
    return http;
}

void mb_http_free(MbHttp *http)
{
    if (!http)
        return;
    curl_easy_cleanup(http->curl);
    g_free(http);
}

void mb_http_reply_free(MbHttpReply *reply)
{
    if (!reply)
        return;
    g_hash_table_unref(reply->headers);
    g_string_free(reply->body, true);
    g_free(reply);
}

static size_t pour(MbHttpSink *sink, const char *data, size_t start, size_t size)
{
    size_t end = MIN(start + size, sink->limit);
    if (end > sink->taken) {
        sink->take(sink->context, data + (sink->taken - start), end - sink->taken);
        sink->taken = end;
    }
    sink->is_cut = start + size > sink->limit;
    return sink->is_cut ? 0 : size;
}

static int status_of(CURL *curl)
{
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static size_t take_body(char *data, G_GNUC_UNUSED size_t one, size_t size, void *context)
{
    Transfer *transfer = context;
    transfer->body_size += size;
    if (transfer->sink && status_of(transfer->curl) == STATUS_OK)
        return pour(transfer->sink, data, transfer->body_size - size, size);
    if (transfer->body_size > transfer->body_limit)
        return 0;
    if (transfer->file)
        return fwrite(data, 1, size, transfer->file);
    g_string_append_len(transfer->reply->body, data, (gssize)size);
    return size;
}

static size_t take_header(char *data, G_GNUC_UNUSED size_t one, size_t size, void *context)
{
    Transfer *transfer = context;
    transfer->headers_size += size;
    if (transfer->headers_size > HEADERS_LIMIT)
        return 0;
    g_autofree char *line = g_strndup(data, size);
    char *colon = strchr(line, ':');
    if (!colon)
        return size;
    char *name = g_ascii_strdown(line, colon - line);
    const char *value = g_strstrip(colon + 1);
    const char *earlier = mb_http_get_header(transfer->reply, name);
    g_hash_table_insert(transfer->reply->headers, name,
                        earlier ? g_strjoin(", ", earlier, value, NULL) : g_strdup(value));
    return size;
}

static void fail_transfer(const MbHttp *http, CURLcode code, const Transfer *transfer, GError **error)
{
    const char *fault = *http->fault ? http->fault : curl_easy_strerror(code);
    if (transfer->headers_size > HEADERS_LIMIT)
        mb_fail(error, MB_ERROR_FORGE, "the reply's headers are larger than the limit of %d KiB", HEADERS_LIMIT / 1024);
    else if (code == CURLE_WRITE_ERROR)
        mb_fail(error, MB_ERROR_FORGE, "the reply is larger than the limit of %zu KiB", transfer->body_limit / 1024);
    else if (code == CURLE_PEER_FAILED_VERIFICATION)
        mb_fail(error, MB_ERROR_NETWORK, "%s; if a private authority signed it, set SSL_CERT_FILE", fault);
    else
        mb_fail(error, MB_ERROR_NETWORK, "%s", fault);
}

MbHttpReply *mb_http_download(MbHttp *http, const MbHttpRequest *request, FILE *file, GError **error)
{
    g_autoptr(curl_slist) headers = curl_slist_append(NULL, "Expect:");
    for (const char *const *header = request->headers; *header; header++)
        headers = curl_slist_append(headers, *header);
    g_autoptr(MbHttpReply) reply = g_new0(MbHttpReply, 1);
    reply->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    reply->body = g_string_new(NULL);
    CURL *curl = http->curl;
    MbHttpSink *sink = request->sink;
    GBytes *upload = request->upload;
    Transfer transfer = { .reply = reply, .body_limit = request->size_limit, .file = file, .sink = sink, .curl = curl };

    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, mb_network_timeout() * (file || sink || upload ? LARGE_TIMEOUTS : 1));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, upload ? (curl_off_t)g_bytes_get_size(upload) : (curl_off_t)-1);
    if (upload || request->body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, upload ? g_bytes_get_data(upload, NULL) : request->body);
    else
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    /* When a reused connection closes without an answer, libcurl silently sends the request again, even a POST. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)request->unrepeatable);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);

    CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    if (file && (fflush(file) != 0 || ferror(file))) {
        mb_fail(error, MB_ERROR_SYSTEM, "cannot write the reply to a file; is the disk full?");
        return NULL;
    }
    if (code != CURLE_OK && !(sink && sink->is_cut)) {
        fail_transfer(http, code, &transfer, error);
        return NULL;
    }
    reply->status = status_of(curl);
    return g_steal_pointer(&reply);
}

MbHttpReply *mb_http_send(MbHttp *http, const MbHttpRequest *request, GError **error)
{
    return mb_http_download(http, request, NULL, error);
}

const char *mb_http_get_header(const MbHttpReply *reply, const char *name)
{
    return g_hash_table_lookup(reply->headers, name);
}

gint64 mb_http_header_time(const MbHttpReply *reply, const char *name)
{
    const char *value = mb_http_get_header(reply, name);
    return value ? curl_getdate(value, NULL) : -1;
}

static char *url_part(CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    curl_url_get(url, part, &text, flags);
    char *copy = g_strdup(text ? text : "");
    curl_free(text);
    return copy;
}

/* libcurl's own parser judges, so the URL cannot mean one host here and another when it is fetched. */
char *mb_http_resolve_on_origin(const char *base, const char *reference)
{
    g_autoptr(CURLU) origin = curl_url();
    if (curl_url_set(origin, CURLUPART_URL, base, 0) != CURLUE_OK)
        return NULL;
    g_autoptr(CURLU) url = curl_url_dup(origin);
    if (curl_url_set(url, CURLUPART_URL, reference, 0) != CURLUE_OK)
        return NULL;
    const CURLUPart parts[] = { CURLUPART_SCHEME, CURLUPART_USER, CURLUPART_HOST, CURLUPART_PORT };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *ours = url_part(origin, parts[i], CURLU_DEFAULT_PORT);
        g_autofree char *theirs = url_part(url, parts[i], CURLU_DEFAULT_PORT);
        if (g_ascii_strcasecmp(ours, theirs) != 0)
            return NULL;
    }
    return url_part(url, CURLUPART_URL, 0);
}
