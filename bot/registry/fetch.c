/* Conditional requests and redirects. A cache entry is {checked, etag, modified, value}. */
#include "bot/registry/fetch.h"

#include <string.h>
#include <unistd.h>

#include "bot/store/cache.h"
#include "bot/sys/environment.h"
#include "bot/sys/files.h"
#include "rules/json.h"

enum {
    DEFAULT_FRESH_S = 300,
    KEEP_S = 30 * 24 * 60 * 60,
    LEAVE_ALONE_S = 60,
    REDIRECT_LIMIT = 5,
    JSON_COST_LIMIT = 512 * 1024 * 1024,
};

struct MbFetcher {
    MbHttp *http;
    char *directory;
    MbCache *cache;
    gint64 fresh_seconds;
    json_t *silent; /* when each origin last gave no answer: one time-out is enough for all its packages */
};

static gint64 now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static bool is_within(const json_t *time, gint64 seconds)
{
    gint64 age = now() - json_integer_value(time);
    return age >= 0 && age < seconds;
}

MbFetcher *mb_fetcher_new(void)
{
    g_autofree char *root = mb_cache_root();
    MbFetcher *fetcher = g_new0(MbFetcher, 1);
    fetcher->http = mb_http_new();
    fetcher->directory = g_build_filename(root, "registries", NULL);
    fetcher->cache = mb_cache_new(fetcher->directory);
    fetcher->silent = json_object();
    fetcher->fresh_seconds = DEFAULT_FRESH_S;
    g_ascii_string_to_signed(mb_environment_get("MERGEBOT_REGISTRY_FRESH", ""), 10, 0, KEEP_S, &fetcher->fresh_seconds,
                             NULL);
    return fetcher;
}

void mb_fetcher_free(MbFetcher *fetcher)
{
    if (!fetcher)
        return;
    mb_http_free(fetcher->http);
    mb_cache_free(fetcher->cache);
    json_decref(fetcher->silent);
    g_free(fetcher->directory);
    g_free(fetcher);
}

const char *mb_fetcher_get_directory(const MbFetcher *fetcher)
{
    return fetcher->directory;
}

json_t *mb_fetch_fail_nonsense(GError **error, const char *expected)
{
    mb_fail(error, MB_ERROR_NETWORK, "the reply is not %s; check the registry's URL, and any proxy or login before it",
            expected);
    return NULL;
}

const char *mb_document_get_text(const MbDocument *document)
{
    const char *text = document->reply->body->str;
    return text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0);
}

static bool check_weight(const MbDocument *document, GError **error)
{
    const GString *body = document->reply->body;
    return mb_json_weigh(body->str, body->len).cost <= JSON_COST_LIMIT ||
           mb_fail(error, MB_ERROR_NETWORK,
                   "the reply holds too many values (the limit is %d MiB once parsed); check the registry's URL",
                   JSON_COST_LIMIT >> 20);
}

json_t *mb_document_parse_json(const MbDocument *document)
{
    return json_loads(mb_document_get_text(document), JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
}

static void add_header(GPtrArray *headers, const char *name, const char *value)
{
    if (value && !strpbrk(value, "\r\n"))
        g_ptr_array_add(headers, g_strconcat(name, ": ", value, NULL));
}

static MbHttpReply *ask(MbFetcher *fetcher, const MbSource *source, const MbFetch *fetch, const json_t *entry,
                        const MbDocument *document, GError **error)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    add_header(headers, "Accept", fetch->accept);
    add_header(headers, "If-None-Match", json_string_value(json_object_get(entry, "etag")));
    /* A date cannot tell two changes within a second apart. */
    if (!json_object_get(entry, "etag"))
        add_header(headers, "If-Modified-Since", json_string_value(json_object_get(entry, "modified")));
    g_autofree char *on_origin = mb_http_resolve_on_origin(source->url, document->url);
    if (on_origin && source->authorization && !fetch->is_anonymous)
        g_ptr_array_add(headers, g_strdup(source->authorization));
    g_ptr_array_add(headers, NULL);

    const MbHttpRequest request = { .method = "GET",
                                    .url = document->url,
                                    .headers = (const char *const *)headers->pdata,
                                    .size_limit = fetch->size_limit };
    gint64 start = now();
    MbHttpReply *reply = mb_http_download(fetcher->http, &request, document->file, error);
    if (!reply && on_origin && now() - start > 1)
        json_object_set_new(fetcher->silent, source->origin, json_integer(now()));
    return reply;
}

static json_t *new_entry(const MbHttpReply *reply, json_t *value)
{
    json_t *entry = json_pack("{so}", "value", value);
    json_object_set_new(entry, "etag", json_string(mb_http_get_header(reply, "etag")));
    if (mb_http_header_time(reply, "last-modified") < mb_http_header_time(reply, "date"))
        json_object_set_new(entry, "modified", json_string(mb_http_get_header(reply, "last-modified")));
    return entry;
}

static json_t *read_reply(const MbFetch *fetch, json_t *entry, const MbDocument *document, GError **error)
{
    int status = document->reply->status;
    bool is_refusal = status == 401 || status == 403;
    if (status == 304 && (json_object_get(entry, "etag") || json_object_get(entry, "modified")))
        return json_incref(entry);
    if (status == 404 || status == 410 || (is_refusal && fetch->is_optional))
        return json_pack("{sn}", "value");
    if (status != 200) {
        mb_fail(error, MB_ERROR_NETWORK, "it answered with status %d; %s", status,
                is_refusal ? "check its credentials" : "try again later");
        return NULL;
    }
    json_t *value = !check_weight(document, error) ? NULL : fetch->reduce(document, fetch->subject, error);
    return value ? new_entry(document->reply, value) : NULL;
}

/* Returns the entry that replaces @entry, which may be NULL. */
static json_t *refresh(MbFetcher *fetcher, const MbSource *source, const MbFetch *fetch, json_t *entry, FILE *file,
                       GError **error)
{
    g_autofree char *url = g_strdup(fetch->url);
    for (int redirects = 0; redirects <= REDIRECT_LIMIT; redirects++) {
        MbDocument document = { .url = url, .file = file };
        g_autoptr(MbHttpReply) reply = ask(fetcher, source, fetch, entry, &document, error);
        if (!reply)
            return NULL;
        document.reply = reply;
        if (file)
            rewind(file);
        const char *location = mb_http_get_header(reply, "location");
        if (reply->status / 100 != 3 || reply->status == 304 || !location)
            return read_reply(fetch, entry, &document, error);

        g_autofree char *previous = g_steal_pointer(&url);
        url = mb_source_resolve(previous, location);
        if (!url || (g_str_has_prefix(previous, "https:") && !g_str_has_prefix(url, "https:"))) {
            mb_fail(error, MB_ERROR_NETWORK, "it redirects away from %s; check its URL", url ? "https" : "http(s)");
            return NULL;
        }
        if (file && ftruncate(fileno(file), 0) != 0) {
            mb_fail(error, MB_ERROR_SYSTEM, "cannot write in '%s'", fetcher->directory);
            return NULL;
        }
    }
    mb_fail(error, MB_ERROR_NETWORK, "it redirects more than %d times; check its URL", REDIRECT_LIMIT);
    return NULL;
}

json_t *mb_fetch(MbFetcher *fetcher, const MbSource *source, const MbFetch *fetch, GError **error)
{
    g_autofree char *key = g_strconcat(MB_VERSION " ", fetch->url, " ", fetch->subject, NULL);
    g_autofree char *cached = fetch->ignores_cache ? NULL : mb_cache_read(fetcher->cache, key);
    g_autoptr(json_t) old = cached ? json_loads(cached, JSON_ALLOW_NUL, NULL) : NULL;
    if (!json_object_get(old, "value"))
        g_clear_pointer(&old, json_decref);
    if (old && is_within(json_object_get(old, "checked"), fetcher->fresh_seconds))
        return json_incref(json_object_get(old, "value"));
    if (is_within(json_object_get(fetcher->silent, source->origin), MIN(fetcher->fresh_seconds, LEAVE_ALONE_S))) {
        mb_fail(error, MB_ERROR_NETWORK, "it gave no answer a moment ago; try again later");
        return NULL;
    }

    FILE *file = NULL;
    if (fetch->is_large && !(file = mb_files_open_nameless(fetcher->directory, error)))
        return NULL;
    g_autoptr(json_t) entry = refresh(fetcher, source, fetch, old, file, error);
    if (file)
        fclose(file);
    if (!entry)
        return NULL;
    json_object_set_new(entry, "checked", json_integer(now()));
    g_autofree char *text = json_dumps(entry, JSON_COMPACT);
    if (text)
        mb_cache_write(fetcher->cache, key, text, KEEP_S);
    return json_incref(json_object_get(entry, "value"));
}
