/* Decides whether a request to merge covers a pull request's present head. */
#include "rules/gate/consent.h"

#include "rules/text.h"

void mb_wish_clear(MbWish *wish)
{
    g_free(wish->asker);
    g_free(wish->base);
    *wish = (MbWish){ 0 };
}

static char *judge_push(const MbWish *wish, const MbConsentFacts *facts, const MbDeed *push)
{
    if (mb_names_find(facts->updates, push->commit.hex))
        return NULL;
    g_autofree char *pusher = mb_text_code(push->actor);
    if (!mb_oid_is_set(wish->head))
        return g_strdup_printf("%s pushed %s", pusher, push->order == wish->order ? "in the same second" : "after it");
    if (!mb_names_find(facts->writers, push->actor))
        return g_strdup_printf("%s pushed after it, and only a push by a person with write access keeps it", pusher);
    return NULL;
}

char *mb_consent_find_flaw(const MbWish *wish, const MbConsentFacts *facts)
{
    const MbDeed *retarget = mb_deeds_find_last(facts->deeds, MB_DEED_RETARGET, NULL);
    if ((retarget && retarget->order >= wish->order) || (wish->base && !g_str_equal(wish->base, facts->base)))
        return g_strdup("the base branch was changed after it");
    for (guint i = 0; i < facts->deeds->len; i++) {
        const MbDeed *deed = facts->deeds->pdata[i];
        char *flaw = deed->kind == MB_DEED_PUSH && deed->order >= wish->order ? judge_push(wish, facts, deed) : NULL;
        if (flaw)
            return flaw;
    }
    if (mb_deeds_explain(facts->deeds, facts->head) || mb_oid_equal(wish->head, facts->head))
        return NULL;
    if (mb_oid_is_set(wish->head))
        return g_strdup("the head has moved, and the forge does not say who moved it");
    if (mb_oid_equal(facts->sighting.head, facts->head) && facts->sighting.order < wish->order)
        return NULL;
    return g_strdup("the forge does not say when the head arrived, and mergebot has only now seen it");
}
