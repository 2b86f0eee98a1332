/* Keeps an App's tokens. */
#include "bot/forge/grants.h"

#include "bot/sys/pause.h"

enum {
    JOB_MINUTES = 20, /* a job keeps the token that it starts with */
    /* Tokens for work that can wait. GitHub takes 180 writes a minute at one endpoint, and the rest is for deliveries.
     */
    PACED_A_MINUTE = 120,
    PACED_BURST = 20,
};

struct MbGrants {
    GMutex lock;
    GHashTable *by_name; /* in lower case, to MbGrant */
    int64_t cleared_at;  /* monotonic, as is the next */
    int64_t last_turn;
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

static gboolean is_spent(G_GNUC_UNUSED void *name, void *grant, G_GNUC_UNUSED void *unused)
{
    return ((const MbGrant *)grant)->expiry - g_get_monotonic_time() < JOB_MINUTES * G_TIME_SPAN_MINUTE;
}

MbGrants *mb_grants_new(void)
{
    MbGrants *grants = g_new0(MbGrants, 1);
    grants->last_turn = INT64_MIN;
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
    MbGrant *kept = g_hash_table_lookup(grants->by_name, key);
    bool lasts = kept && !is_spent(key, kept, NULL);
    if (lasts)
        *grant = copy_of(kept);
    g_mutex_unlock(&grants->lock);
    return lasts;
}

void mb_grants_keep(MbGrants *grants, const char *name, const MbGrant *grant)
{
    MbGrant *kept = g_new(MbGrant, 1);
    *kept = copy_of(grant);
    g_mutex_lock(&grants->lock);
    g_hash_table_insert(grants->by_name, g_ascii_strdown(name, -1), kept);
    if (g_get_monotonic_time() - grants->cleared_at >= G_TIME_SPAN_MINUTE) {
        g_hash_table_foreach_remove(grants->by_name, is_spent, NULL);
        grants->cleared_at = g_get_monotonic_time();
    }
    g_mutex_unlock(&grants->lock);
}

void mb_grants_drop(MbGrants *grants, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    g_mutex_lock(&grants->lock);
    g_hash_table_remove(grants->by_name, key);
    g_mutex_unlock(&grants->lock);
}

void mb_grants_await_turn(MbGrants *grants)
{
    int64_t step = mb_pause_microseconds(60.0 / PACED_A_MINUTE);
    int64_t now = g_get_monotonic_time();
    g_mutex_lock(&grants->lock);
    int64_t turn = grants->last_turn = MAX(grants->last_turn, now - PACED_BURST * step) + step;
    g_mutex_unlock(&grants->lock);
    if (turn > now)
        g_usleep((gulong)(turn - now));
}
