/* A pull request's reviews, and the record of what was done to it. */
#include "bot/forge/common.h"
#include "bot/sys/pause.h"

enum {
    RECORD_RETRIES = 4
};

/* In GitHub's words and in Gitea's. Comments and drafts take no stance. */
static const struct {
    const char *state;
    MbStance stance;
} stances[] = {
    { "APPROVED", MB_REVIEW_APPROVES },
    { "CHANGES_REQUESTED", MB_REVIEW_OBJECTS },
    { "REQUEST_CHANGES", MB_REVIEW_OBJECTS },
    { "DISMISSED", MB_REVIEW_DISMISSED },
};

static void add_review(GPtrArray *reviews, const json_t *item, MbStance stance)
{
    const MbReview review = {
        .author = mb_common_author(item),
        .stance = json_is_true(json_object_get(item, "dismissed")) ? MB_REVIEW_DISMISSED : stance,
        .commit = mb_oid_parse(mb_json_get_text(item, "commit_id")),
        .time = mb_common_time(item, "submitted_at"),
    };
    g_ptr_array_add(reviews, g_memdup2(&review, sizeof review));
}

GPtrArray *mb_forge_list_reviews(MbForge *forge, const MbPull *pull, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64 "/reviews", pull->number);
    g_autoptr(json_t) items = forge->operations->list(forge, path, error);
    if (!items)
        return NULL;
    GPtrArray *reviews = mb_reviews_new();
    for (size_t i = 0; i < json_array_size(items); i++)
        for (size_t k = 0; k < G_N_ELEMENTS(stances); k++)
            if (g_strcmp0(mb_json_get_text(json_array_get(items, i), "state"), stances[k].state) == 0)
                add_review(reviews, json_array_get(items, i), stances[k].stance);
    return reviews;
}

/* Both forges write a push down a moment after the head has moved. */
GPtrArray *mb_forge_list_deeds(MbForge *forge, const MbPull *pull, GError **error)
{
    for (int attempt = 0;; attempt++) {
        g_autoptr(GPtrArray) deeds = mb_deeds_new();
        if (!forge->operations->list_deeds(forge, pull, deeds, error))
            return NULL;
        if (!mb_deeds_lag(deeds, pull->head_commit) || attempt == RECORD_RETRIES)
            return g_steal_pointer(&deeds);
        mb_pause_before_retry(attempt);
    }
}
