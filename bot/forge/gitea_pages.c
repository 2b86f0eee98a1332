/* Reads Gitea's lists. Some have no Link header, and an instance may cut pages shorter than asked, so a list ends only
 * at its stated total or at an empty page. */
#include <string.h>

#include "bot/forge/gitea.h"

enum {
    PAGE_SIZE = 50
};

static MbReply *get_page(MbRest *rest, const char *path, const char *key, int page, GError **error)
{
    g_autofree char *paged =
        g_strdup_printf("%s%climit=%d&page=%d", path, strchr(path, '?') ? '&' : '?', PAGE_SIZE, page);
    g_autoptr(MbReply) reply = mb_rest_get(rest, paged, error);
    if (!mb_reply_check(reply, error))
        return NULL;
    json_t *items = key ? json_object_get(reply->json, key) : reply->json;
    if (!json_is_array(items) && !json_is_null(items)) {
        mb_reply_fail_nonsense(reply, "a list", error);
        return NULL;
    }
    items = json_is_array(items) ? json_incref(items) : json_array();
    json_decref(reply->json);
    reply->json = items;
    return g_steal_pointer(&reply);
}

bool mb_gitea_walk(MbRest *rest, const char *path, const char *key, MbGiteaVisit *visit, void *context, GError **error)
{
    guint64 seen = 0;
    for (MbListTally tally = { .page_size = PAGE_SIZE };;) {
        g_autoptr(MbReply) reply = get_page(rest, path, key, tally.pages + 1, error);
        bool enough = false;
        if (!reply || !visit(reply, context, &enough, error))
            return false;
        seen += json_array_size(reply->json);
        const char *total = key ? NULL : mb_http_get_header(reply->http, "x-total-count");
        if (enough || json_array_size(reply->json) == 0 || (total && seen >= g_ascii_strtoull(total, NULL, 10)))
            return true;
        if (!mb_rest_tally_page(rest, reply, &tally, error))
            return false;
    }
}

static bool collect(const MbReply *page, void *items, bool *enough, GError **error)
{
    *enough = false;
    return json_array_extend(items, page->json) == 0 || mb_reply_fail_nonsense(page, "a list", error);
}

json_t *mb_gitea_list(MbRest *rest, const char *path, const char *key, GError **error)
{
    g_autoptr(json_t) items = json_array();
    return mb_gitea_walk(rest, path, key, collect, items, error) ? g_steal_pointer(&items) : NULL;
}
