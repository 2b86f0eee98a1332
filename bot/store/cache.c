/* A cache in a directory: a file a key, named by the key's hash, holding "EXPIRY\nVALUE". */
#include "bot/store/cache.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "bot/sys/environment.h"

#define TIDY_KEY "tidied"

enum {
    TIDY_SECONDS = 24 * 60 * 60,
    NAME_LENGTH = 64,
};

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

static void write_entry(MbCache *cache, const char *key, const char *value, int lifetime_seconds)
{
    g_autofree char *path = path_of(cache, key);
    g_autofree char *contents = g_strdup_printf("%" G_GINT64_FORMAT "\n%s", now() + lifetime_seconds, value);
    if (g_mkdir_with_parents(cache->directory, 0700) == 0)
        g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

/* Other files may lie here too, such as another writer's temporary one. */
static bool is_expired_entry(const char *name, const char *path)
{
    FILE *file = strlen(name) == NAME_LENGTH ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char line[32] = "";
    char *end = line;
    gint64 expiry = fgets(line, sizeof line, file) ? g_ascii_strtoll(line, &end, 10) : 0;
    fclose(file);
    return *end == '\n' && expiry <= now();
}

/* A key such as a pull request's number is never written again, so once a day a writer drops what has expired. */
static void tidy(MbCache *cache)
{
    g_autofree char *is_tidy = mb_cache_read(cache, TIDY_KEY);
    if (is_tidy)
        return;
    write_entry(cache, TIDY_KEY, "", TIDY_SECONDS);
    g_autoptr(GDir) directory = g_dir_open(cache->directory, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(cache->directory, name, NULL);
        if (is_expired_entry(name, path))
            remove(path);
    }
}

void mb_cache_write(MbCache *cache, const char *key, const char *value, int lifetime_seconds)
{
    write_entry(cache, key, value, lifetime_seconds);
    tidy(cache);
}
