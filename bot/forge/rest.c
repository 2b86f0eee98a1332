/* Calls to a forge's REST API. */
#include "bot/forge/rest.h"

#include <stdlib.h>
#include <string.h>

#include "bot/forge/rate_limit.h"
#include "bot/forge/recall.h"
#include "bot/sys/log.h"
#include "bot/sys/pause.h"
#include "rules/json.h"
#include "rules/pattern.h"

enum {
    MOST_ATTEMPTS = 5,
    MOST_REDIRECTS = 5,
    STATUS_FOUND = 302,
    PAGE_SIZE = 100,
    LIST_ITEMS = 10000,
    LONG_LIST_ITEMS = 200000,

    /* Of a reply, and of all pages of a list together. */
    MIB = 1024 * 1024,
    REPLY_LIMIT = 32 * MIB, /* a page of 100 comments of the greatest length fits */
    PARSED_LIMIT = 256 * MIB,
};

struct MbRest {
    MbHttp *http;
    char *api;
    char *name;
    char *token;
    char *identity;
    GStrv headers;
    gint64 last_write; /* monotonic; 0 before the first */
    bool recalls;
    bool takes_long_lists;
    bool asking_name;
    bool keeps_name;
    char *new_name; /* with keeps_name: what it turned out to be called */
};

MbRest *mb_rest_new(const char *api, const char *name, const char *token, const char *const *headers)
{
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", token, NULL);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)headers);
    g_strv_builder_add(all, authorization);

    MbRest *rest = g_new(MbRest, 1);
    *rest = (MbRest){
        .http = mb_http_new(),
        .api = g_strdup(api),
        .name = g_strdup(name),
        .token = g_strdup(token),
        .headers = g_strv_builder_end(all),
    };
    mb_rest_set_holder(rest, token);
    return rest;
}

MbRest *mb_rest_new_beside(const MbRest *rest, const char *name)
{
    MbRest *other = mb_rest_new(rest->api, name, rest->token, (const char *const[]){ NULL });
    g_strfreev(other->headers);
    other->headers = g_strdupv(rest->headers);
    return other;
}

void mb_rest_free(MbRest *rest)
{
    if (!rest)
        return;
    mb_http_free(rest->http);
    g_free(rest->api);
    g_free(rest->name);
    g_free(rest->new_name);
    g_free(rest->token);
    g_free(rest->identity);
    g_strfreev(rest->headers);
    g_free(rest);
}

const char *mb_rest_get_api(const MbRest *rest)
{
    return rest->api;
}

const char *mb_rest_get_name(const MbRest *rest)
{
    return rest->name;
}

void mb_rest_keep_name(MbRest *rest)
{
    rest->keeps_name = true;
}

const char *mb_rest_get_new_name(const MbRest *rest)
{
    return rest->new_name;
}

void mb_rest_recall_replies(MbRest *rest)
{
    rest->recalls = true;
}

void mb_rest_take_long_lists(MbRest *rest)
{
    rest->takes_long_lists = true;
}

const char *mb_rest_get_identity(const MbRest *rest)
{
    return rest->identity;
}

void mb_rest_set_holder(MbRest *rest, const char *holder)
{
    g_autofree char *identity = g_strjoin("\n", rest->api, rest->name ? rest->name : "", holder, NULL);
    g_free(rest->identity);
    rest->identity = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
}

json_t *mb_rest_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

char *mb_rest_escape(const char *text)
{
    return g_uri_escape_string(text, NULL, false);
}

static char *url_of(const MbRest *rest, const char *path)
{
    if (!rest->name)
        return g_strconcat(rest->api, path, NULL);
    g_autofree char *name = g_uri_escape_string(rest->name, "/", false);
    return g_strconcat(rest->api, "/repos/", name, path, NULL);
}

static char *describe(const MbRest *rest, const char *method, const char *url)
{
    g_autofree char *call = g_strjoin(" ", method, url, NULL);
    return mb_reply_sanitize(call, rest->token);
}

static size_t weigh(const MbHttpReply *http)
{
    return mb_json_weigh(http->body->str, http->body->len).cost;
}

/* @recalled may be NULL. */
static GStrv list_headers(const MbRest *rest, const MbRestCall *call, const MbHttpReply *recalled)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_addv(all, (const char **)rest->headers);
    g_strv_builder_add(all, call->file ? "Content-Type: application/octet-stream" : "Content-Type: application/json");
    if (recalled) {
        g_autofree char *condition = g_strconcat("If-None-Match: ", mb_http_get_header(recalled, "etag"), NULL);
        g_strv_builder_add(all, condition);
    }
    return g_strv_builder_end(all);
}

static MbReply *exchange(MbRest *rest, const MbRestCall *call, const char *url, GError **error)
{
    bool writes = !g_str_equal(call->method, "GET");
    if (writes && rest->last_write)
        mb_pause_since(rest->last_write, 1);

    g_autofree char *key = rest->recalls && !writes && !call->sink ? g_strconcat(rest->identity, url, NULL) : NULL;
    g_autoptr(MbHttpReply) recalled = key ? mb_recall_find(key) : NULL;
    g_auto(GStrv) headers = list_headers(rest, call, recalled);
    char *body = call->body ? json_dumps(call->body, JSON_COMPACT) : NULL;
    MbHttpRequest request = { call->method, url,       (const char *const *)headers, body, REPLY_LIMIT, call->look,
                              call->sink,   call->file };
    gint64 start = g_get_monotonic_time();
    MbHttpReply *http = mb_http_send(rest->http, &request, error);
    gint64 end = g_get_monotonic_time();
    free(body);
    if (writes)
        rest->last_write = end;

    g_autofree char *description = describe(rest, call->method, url);
    if (!http) {
        mb_log(MB_LOG_DEBUG, "%s: no answer after %d ms", description, (int)((end - start) / 1000));
        g_prefix_error(error, "%s failed: ", description);
        return NULL;
    }
    mb_log(MB_LOG_DEBUG, "%s: %d in %d ms", description, http->status, (int)((end - start) / 1000));
    if (recalled && http->status == MB_REPLY_NOT_MODIFIED) {
        mb_http_reply_free(http);
        return mb_reply_new(description, g_steal_pointer(&recalled), rest->token);
    }
    if (weigh(http) > PARSED_LIMIT) {
        mb_http_reply_free(http);
        mb_fail(error, MB_ERROR_FORGE, "the reply to %s holds too many values (the limit is %d MiB once parsed)",
                description, PARSED_LIMIT / MIB);
        return NULL;
    }
    MbReply *reply = mb_reply_new(description, http, rest->token);
    if (key)
        mb_recall_keep(key, reply);
    return reply;
}

static char *resolve(const MbReply *reply, const char *base, const char *reference, GError **error)
{
    char *url = mb_http_resolve_on_origin(base, reference);
    if (!url)
        mb_fail(error, MB_ERROR_FORGE,
                "the reply to %s points to another site, where the token must not go; if the forge has moved, "
                "correct the repository's address",
                reply->call);
    return url;
}

/* A redirect gives only the repository's number, but some queries need its present owner. */
static bool learn_name(MbRest *rest, GError **error)
{
    static MbPattern *full_name;
    mb_pattern_builtin(&full_name, "[\\w.-]++/[\\w.-]++", MB_PATTERN_WHOLE);
    if (!rest->name || rest->asking_name)
        return true;
    rest->asking_name = true;
    g_autoptr(MbReply) reply = mb_rest_get(rest, "", error);
    rest->asking_name = false;
    if (!mb_reply_check(reply, error))
        return false;
    const char *name = mb_json_get_text(reply->json, "full_name");
    if (!name || !mb_pattern_test(full_name, name))
        return mb_reply_fail_nonsense(reply, "a repository", error);
    if (g_ascii_strcasecmp(name, rest->name) != 0 && rest->keeps_name) {
        g_free(rest->new_name);
        rest->new_name = g_strdup(name);
        return mb_fail(error, MB_ERROR_FORGE, "%s is now called %s", rest->name, name);
    }
    if (g_ascii_strcasecmp(name, rest->name) != 0) {
        mb_log(MB_LOG_WARNING, "%s is now called %s; update the remote or --repo", rest->name, name);
        g_free(rest->name);
        rest->name = g_strdup(name);
    }
    return true;
}

/* The address is signed, and so a secret: no message holds it. */
static MbReply *fetch_file(MbRest *rest, const MbReply *redirect, const char *url, MbHttpSink *sink, GError **error)
{
    if (!g_str_has_prefix(url, "https://") && !g_str_has_prefix(rest->api, "http://")) {
        mb_fail(error, MB_ERROR_FORGE, "the reply to %s points to an address without https", redirect->call);
        return NULL;
    }
    const char *const no_headers[] = { NULL };
    const MbHttpRequest request = { "GET", url, no_headers, .size_limit = REPLY_LIMIT, .sink = sink };
    MbHttpReply *http = mb_http_send(rest->http, &request, error);
    if (!http)
        g_prefix_error(error, "%s failed after its redirect: ", redirect->call);
    return http ? mb_reply_new(redirect->call, http, rest->token) : NULL;
}

/* Sends the call until the reply is neither a redirect nor a rate limit: with those, nothing took effect. */
static MbReply *attempt(MbRest *rest, const MbRestCall *call, GError **error)
{
    g_autofree char *url = call->url ? g_strdup(call->url) : url_of(rest, call->path);
    MbRateLimitWaits waits = { 0 };
    for (int redirects = 0;;) {
        g_autoptr(MbReply) reply = exchange(rest, call, url, error);
        if (!reply)
            return NULL;
        if (mb_rate_limit_is_hit(reply)) {
            if (!mb_rate_limit_wait(reply, &waits, error))
                return NULL;
            continue;
        }
        const char *location = mb_http_get_header(reply->http, "location");
        if (reply->status / 100 != 3 || !location)
            return g_steal_pointer(&reply);
        if (call->sink && reply->status == STATUS_FOUND)
            return fetch_file(rest, reply, location, call->sink, error);
        if (++redirects > MOST_REDIRECTS) {
            mb_fail(error, MB_ERROR_FORGE, "%s is redirected without end; check the forge's address", reply->call);
            return NULL;
        }
        g_autofree char *from = g_steal_pointer(&url);
        url = resolve(reply, from, location, error);
        if (!url || (redirects == 1 && !learn_name(rest, error)))
            return NULL;
    }
}

/* The token is pasted into a header, where a line break would start another. */
static bool check_token(const MbRest *rest, GError **error)
{
    for (const char *p = rest->token; *p; p++) {
        if (!g_ascii_isgraph(*p))
            return mb_fail(error, MB_ERROR_FORGE,
                           "the token holds a space, a line break or another stray character; copy it again");
    }
    return true;
}

MbReply *mb_rest_send(MbRest *rest, const MbRestCall *call, GError **error)
{
    if (!check_token(rest, error))
        return NULL;
    for (int failures = 0;; failures++) {
        g_autoptr(GError) fault = NULL;
        g_autoptr(MbReply) reply = attempt(rest, call, &fault);
        if (reply && reply->status < MB_REPLY_SERVER_ERROR)
            return g_steal_pointer(&reply);
        if (reply)
            mb_fail(&fault, MB_ERROR_NETWORK, "%s failed with status %d", reply->call, reply->status);
        if (fault->code != MB_ERROR_NETWORK) {
            g_propagate_error(error, g_steal_pointer(&fault));
            return NULL;
        }

        bool is_last = failures + 1 == MOST_ATTEMPTS;
        if (!is_last) {
            mb_log(MB_LOG_INFO, "%s; %s", fault->message, call->look ? "checking what became of it" : "trying again");
            mb_pause_before_retry(failures); /* before the look too: the forge may still be at work on the write */
        }
        bool done = false;
        if (call->look && !call->look(call->context, &done, error))
            return NULL;
        if (done)
            return mb_reply_new(call->method, NULL, rest->token);
        if (is_last) {
            mb_fail(error, MB_ERROR_NETWORK, "%s; gave up after %d tries, run again when the forge can be reached",
                    fault->message, MOST_ATTEMPTS);
            return NULL;
        }
    }
}

MbReply *mb_rest_get(MbRest *rest, const char *path, GError **error)
{
    return mb_rest_send(rest, &(MbRestCall){ .method = "GET", .path = path }, error);
}

static char *next_link(const MbReply *reply)
{
    static MbPattern *next;
    mb_pattern_builtin(&next, "(?i)<(?<url>[^<>]*+)>[^<]*?\\brel\\s*=\\s*\"?next\\b", MB_PATTERN_SEARCH);
    const char *links = mb_http_get_header(reply->http, "link");
    g_autoptr(MbMatch) match = links ? mb_pattern_match(next, links, NULL) : NULL;
    return match ? mb_match_group(match, "url") : NULL;
}

bool mb_rest_tally_page(const MbRest *rest, const MbReply *page, MbListTally *tally, GError **error)
{
    int most_pages = (rest->takes_long_lists ? LONG_LIST_ITEMS : LIST_ITEMS) / tally->page_size;
    if (++tally->pages >= most_pages)
        return mb_fail(error, MB_ERROR_FORGE, "the list at %s is longer than the limit of %d pages", page->call,
                       most_pages);
    if (rest->takes_long_lists)
        return true;
    tally->bytes += page->http->body->len;
    tally->parsed_bytes += weigh(page->http);
    return (tally->bytes <= REPLY_LIMIT && tally->parsed_bytes <= PARSED_LIMIT) ||
           mb_fail(error, MB_ERROR_FORGE, "the list at %s is longer than the limit of %d MiB, or %d MiB once parsed",
                   page->call, REPLY_LIMIT / MIB, PARSED_LIMIT / MIB);
}

MbReply *mb_rest_read_pages(MbRest *rest, const char *path, MbRestPageReader *reader, void *context, GError **error)
{
    g_autofree char *url = url_of(rest, path);
    for (MbListTally tally = { .page_size = PAGE_SIZE };;) {
        g_autoptr(MbReply) reply = mb_rest_send(rest, &(MbRestCall){ .method = "GET", .url = url }, error);
        if (!reply || (tally.pages == 0 && !mb_reply_is_success(reply)))
            return g_steal_pointer(&reply);
        if (!mb_reply_check(reply, error)) /* a list that breaks off is not one that may not be read */
            return NULL;
        if (!reader(context, reply, error))
            return NULL;
        g_autofree char *link = next_link(reply);
        if (!link)
            return g_steal_pointer(&reply);
        if (!mb_rest_tally_page(rest, reply, &tally, error))
            return NULL;
        g_autofree char *from = g_steal_pointer(&url);
        url = resolve(reply, from, link, error);
        if (!url)
            return NULL;
    }
}

static bool gather_items(void *items, const MbReply *page, GError **error)
{
    return json_array_extend(items, page->json) == 0 || mb_reply_fail_nonsense(page, "a list", error);
}

MbReply *mb_rest_get_all(MbRest *rest, const char *path, GError **error)
{
    g_autoptr(json_t) items = json_array();
    MbReply *reply = mb_rest_read_pages(rest, path, gather_items, items, error);
    if (reply && mb_reply_is_success(reply)) {
        json_decref(reply->json);
        reply->json = g_steal_pointer(&items);
    }
    return reply;
}
