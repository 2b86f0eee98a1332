/* Keeps replies with their ETags. */
#include "bot/forge/recall.h"

#include <string.h>
#include <zstd.h>

enum {
    SIZE_LIMIT = 16 * 1024 * 1024, /* of all, compressed: the lists of 10,000 repositories are 60 MB of JSON */
    FULL_PAGE = 100,
};

typedef struct {
    GList turn; /* in `by_use` */
    char *key;
    char *etag;
    char *link; /* may be NULL */
    void *packed;
    size_t packed_size;
    size_t size;
} Kept;

static GMutex lock; /* of the next three */
static GHashTable *by_key;
static GQueue by_use; /* the latest last */
static size_t total_size;

static size_t size_of(const Kept *kept)
{
    return sizeof *kept + strlen(kept->key) + strlen(kept->etag) + (kept->link ? strlen(kept->link) : 0) +
           kept->packed_size;
}

static void drop(void *data)
{
    Kept *kept = data;
    total_size -= size_of(kept);
    g_queue_unlink(&by_use, &kept->turn);
    g_free(kept->key);
    g_free(kept->etag);
    g_free(kept->link);
    g_free(kept->packed);
    g_free(kept);
}

MbHttpReply *mb_recall_find(const char *key)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Kept *kept = by_key ? g_hash_table_lookup(by_key, key) : NULL;
    if (!kept)
        return NULL;
    g_queue_unlink(&by_use, &kept->turn);
    g_queue_push_tail_link(&by_use, &kept->turn);

    g_autoptr(MbHttpReply) reply = g_new(MbHttpReply, 1);
    *reply = (MbHttpReply){ MB_REPLY_OK, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            g_string_set_size(g_string_new(NULL), kept->size) };
    g_hash_table_insert(reply->headers, g_strdup("etag"), g_strdup(kept->etag));
    if (kept->link)
        g_hash_table_insert(reply->headers, g_strdup("link"), g_strdup(kept->link));
    size_t size = ZSTD_decompress(reply->body->str, kept->size, kept->packed, kept->packed_size);
    return size == kept->size ? g_steal_pointer(&reply) : NULL;
}

/* An ETag vouches for the body alone, so a list can grow past a full last page unseen. */
static bool may_hide_a_page(const MbReply *reply, const char *link)
{
    return json_array_size(reply->json) >= FULL_PAGE && !(link && strstr(link, "rel=\"next\""));
}

void mb_recall_keep(const char *key, const MbReply *reply)
{
    const char *etag = mb_http_get_header(reply->http, "etag");
    const char *link = mb_http_get_header(reply->http, "link");
    if (reply->status != MB_REPLY_OK || !etag || may_hide_a_page(reply, link))
        return;
    const GString *body = reply->http->body;
    size_t room = ZSTD_compressBound(body->len);
    g_autofree void *packed = g_malloc(room);
    size_t packed_size = ZSTD_compress(packed, room, body->str, body->len, 1);
    if (ZSTD_isError(packed_size))
        return;
    Kept *kept = g_new(Kept, 1);
    *kept = (Kept){ { .data = kept }, g_strdup(key), g_strdup(etag), g_strdup(link), g_memdup2(packed, packed_size),
                    packed_size,      body->len };

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!by_key)
        by_key = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, drop);
    g_hash_table_replace(by_key, kept->key, kept);
    g_queue_push_tail_link(&by_use, &kept->turn);
    total_size += size_of(kept);
    while (total_size > SIZE_LIMIT)
        g_hash_table_remove(by_key, ((const Kept *)by_use.head->data)->key);
}
