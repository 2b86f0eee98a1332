/* What the forge has recorded of a pull request. */
#include "rules/gate/record.h"

static void free_review(void *data)
{
    MbReview *review = data;
    g_free(review->author);
    g_free(review);
}

GPtrArray *mb_reviews_new(void)
{
    return g_ptr_array_new_with_free_func(free_review);
}

static void free_deed(void *data)
{
    MbDeed *deed = data;
    g_free(deed->actor);
    g_free(deed->label);
    g_free(deed);
}

GPtrArray *mb_deeds_new(void)
{
    return g_ptr_array_new_with_free_func(free_deed);
}

const MbDeed *mb_deeds_find_last(const GPtrArray *deeds, MbDeedKind kind, const char *label)
{
    for (guint i = deeds->len; i > 0; i--) {
        const MbDeed *deed = deeds->pdata[i - 1];
        if (deed->kind == kind && (!label || (deed->label && g_ascii_strcasecmp(deed->label, label) == 0)))
            return deed;
    }
    return NULL;
}

bool mb_deeds_explain(const GPtrArray *deeds, MbOid head)
{
    const MbDeed *push = mb_deeds_find_last(deeds, MB_DEED_PUSH, NULL);
    return push && mb_oid_equal(push->commit, head);
}

bool mb_deeds_lag(const GPtrArray *deeds, MbOid head)
{
    const MbDeed *push = mb_deeds_find_last(deeds, MB_DEED_PUSH, NULL);
    return push && mb_oid_is_set(push->commit) && !mb_oid_equal(push->commit, head);
}

const char *mb_names_find(const GPtrArray *names, const char *name)
{
    for (guint i = 0; i < names->len; i++)
        if (g_ascii_strcasecmp(names->pdata[i], name) == 0)
            return names->pdata[i];
    return NULL;
}
