/* Small texts that save a forge call, kept for one repository. Losing any of them costs time and nothing else, so
 * faults are not reported. Processes may share a cache. */
#pragma once

#include <glib.h>

typedef struct MbCache MbCache;

/* Returns the directory that holds all caches and mirrors. */
char *mb_cache_root(void);

MbCache *mb_cache_new(const char *directory);
void mb_cache_free(MbCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCache, mb_cache_free)

/* Returns a copy of the value, or NULL if there is none or it has expired. */
char *mb_cache_read(MbCache *cache, const char *key);
void mb_cache_write(MbCache *cache, const char *key, const char *value, int lifetime_seconds);
