/* Keeps an App's tokens by repository. */
#include "bot/forge/grants.h"

enum {
    MOST_GRANTS = 1024,
    JOB_MINUTES = 20, /* a job keeps the token that it starts with */
};

struct MbGrants {
    GMutex lock;
    GHashTable *by_name; /* in lower case, to MbGrant */
};

static void free_grant(void *grant)
{
    mb_grant_clear(grant);
    g_free(grant);
}

static MbGrant copy_of(const MbGrant *grant)
{
    return (MbGrant){ grant->installation, g_strdup(grant->token), grant->expiry };
}

MbGrants *mb_grants_new(void)
{
    MbGrants *grants = g_new(MbGrants, 1);
    g_mutex_init(&grants->lock);
    grants->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_grant);
    return grants;
}

void mb_grants_free(MbGrants *grants)
{
    if (!grants)
        return;
    g_hash_table_unref(grants->by_name);
    g_mutex_clear(&grants->lock);
    g_free(grants);
}

bool mb_grants_find(MbGrants *grants, const char *name, MbGrant *grant)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    g_mutex_lock(&grants->lock);
    const MbGrant *kept = g_hash_table_lookup(grants->by_name, key);
    bool lasts = kept && kept->expiry - g_get_monotonic_time() >= JOB_MINUTES * G_TIME_SPAN_MINUTE;
    if (lasts)
        *grant = copy_of(kept);
    g_mutex_unlock(&grants->lock);
    return lasts;
}

static void drop_first_to_end(GHashTable *by_name)
{
    const void *first = NULL;
    int64_t earliest = INT64_MAX;
    GHashTableIter all;
    g_hash_table_iter_init(&all, by_name);
    for (void *name = NULL, *value = NULL; g_hash_table_iter_next(&all, &name, &value);) {
        const MbGrant *grant = value;
        if (grant->expiry <= earliest) {
            earliest = grant->expiry;
            first = name;
        }
    }
    g_hash_table_remove(by_name, first);
}

void mb_grants_keep(MbGrants *grants, const char *name, const MbGrant *grant)
{
    MbGrant *kept = g_new(MbGrant, 1);
    *kept = copy_of(grant);
    g_mutex_lock(&grants->lock);
    g_hash_table_insert(grants->by_name, g_ascii_strdown(name, -1), kept);
    if (g_hash_table_size(grants->by_name) > MOST_GRANTS)
        drop_first_to_end(grants->by_name);
    g_mutex_unlock(&grants->lock);
}

void mb_grants_drop(MbGrants *grants, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    g_mutex_lock(&grants->lock);
    g_hash_table_remove(grants->by_name, key);
    g_mutex_unlock(&grants->lock);
}
