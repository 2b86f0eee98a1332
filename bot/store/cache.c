/* A cache in a directory: a file a key, named by the key's hash, holding "EXPIRY\nVALUE". */
#include "bot/store/cache.h"

#include "bot/sys/environment.h"

struct MbCache {
    char *directory;
};

char *mb_cache_root(void)
{
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "mergebot", NULL);
    return g_strdup(mb_environment_get("MERGEBOT_CACHE_DIR", usual));
}

MbCache *mb_cache_new(const char *directory)
{
    MbCache *cache = g_new(MbCache, 1);
    cache->directory = g_strdup(directory);
    return cache;
}

void mb_cache_free(MbCache *cache)
{
    if (!cache)
        return;
    g_free(cache->directory);
    g_free(cache);
}

static char *path_of(const MbCache *cache, const char *key)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_build_filename(cache->directory, name, NULL);
}

static gint64 now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

char *mb_cache_read(MbCache *cache, const char *key)
{
    g_autofree char *path = path_of(cache, key);
    g_autofree char *contents = NULL;
    if (!g_file_get_contents(path, &contents, NULL, NULL))
        return NULL;
    char *end = NULL;
    gint64 expiry = g_ascii_strtoll(contents, &end, 10);
    return *end == '\n' && now() < expiry ? g_strdup(end + 1) : NULL;
}

void mb_cache_write(MbCache *cache, const char *key, const char *value, int lifetime_seconds)
{
    g_autofree char *path = path_of(cache, key);
    g_autofree char *contents = g_strdup_printf("%" G_GINT64_FORMAT "\n%s", now() + lifetime_seconds, value);
    if (g_mkdir_with_parents(cache->directory, 0700) == 0)
        g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}
