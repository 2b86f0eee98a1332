/* Finds and labels pull requests on Gitea. */
#include "bot/forge/gitea.h"

#define LABEL_COLOUR "#ededed"

typedef struct {
    const char *head;
    const char *base;
    GPtrArray *found;
} Search;

static bool pick_pulls(const MbReply *page, void *context, bool *enough, GError **error)
{
    const Search *search = context;
    if (!mb_common_pick_pulls(page, search->head, search->base, search->found, error))
        return false;
    *enough = search->found->len > 0;
    return true;
}

/* Gitea cannot filter by head. It lists the newest first. */
static bool search_pulls(MbForge *forge, const char *state, Search *search, GError **error)
{
    g_autofree char *base = mb_rest_escape(search->base);
    g_autofree char *path = g_strdup_printf("/pulls?state=%s&base_branch=%s", state, base);
    return mb_gitea_walk(forge->rest, path, NULL, pick_pulls, search, error);
}

/* This call names any one pull request of the two branches, so it only tells whether a search will end early. */
static bool ever_had_pull(MbForge *forge, const Search *search, bool *had, GError **error)
{
    g_autofree char *base = mb_rest_escape(search->base);
    g_autofree char *head = mb_rest_escape(search->head);
    g_autofree char *path = g_strdup_printf("/pulls/%s/%s", base, head);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    *had = reply && reply->status != MB_REPLY_NOT_FOUND;
    return *had ? mb_reply_check(reply, error) : reply != NULL;
}

GPtrArray *mb_gitea_find_pulls(MbForge *forge, const char *head, const char *base, GError **error)
{
    g_autoptr(GPtrArray) found = mb_pulls_new();
    Search search = { head, base, found };
    bool had = false;
    if (!search_pulls(forge, "open", &search, error) ||
        (found->len == 0 && !ever_had_pull(forge, &search, &had, error)) ||
        (had && !search_pulls(forge, "closed", &search, error)))
        return NULL;
    return g_steal_pointer(&found);
}

/* Listed as issues, pull requests come much faster, and can be limited by time. The label filter is of no use: it
 * minds the case. */
GPtrArray *mb_gitea_find_labelled(MbForge *forge, const char *base, const char *label, int64_t since, GError **error)
{
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(CLAMP(since, 1, g_get_real_time() / G_USEC_PER_SEC));
    g_autofree char *path = g_date_time_format(start, "/issues?type=pulls&state=closed&since=%Y-%m-%dT%H:%M:%SZ");
    g_autoptr(json_t) issues = mb_gitea_list(forge->rest, path, NULL, error);
    if (!issues)
        return NULL;
    g_autoptr(GPtrArray) pulls = mb_pulls_new();
    for (size_t i = 0; i < json_array_size(issues); i++) {
        const json_t *issue = json_array_get(issues, i);
        if (!mb_common_has_label(json_object_get(issue, "labels"), label))
            continue;
        g_autoptr(MbPull) pull =
            mb_forge_get_pull(forge, json_integer_value(json_object_get(issue, "number")), false, error);
        if (!pull)
            return NULL;
        if (pull->state == MB_PULL_MERGED && g_str_equal(pull->base, base))
            g_ptr_array_add(pulls, g_steal_pointer(&pull));
    }
    return g_steal_pointer(&pulls);
}

/* Gitea lists the newest first. */
static bool prepend_messages(const MbReply *page, void *all, bool *enough, GError **error)
{
    g_autoptr(GPtrArray) messages = mb_common_parse_messages(page, error);
    for (guint i = 0; messages && i < messages->len; i++)
        g_ptr_array_insert(all, 0, g_strdup(messages->pdata[i]));
    *enough = false;
    return messages != NULL;
}

GPtrArray *mb_gitea_list_pull_messages(MbForge *forge, const MbPull *pull, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64 "/commits?verification=false&files=false", pull->number);
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);
    if (!mb_gitea_walk(forge->rest, path, NULL, prepend_messages, messages, error))
        return NULL;
    return g_steal_pointer(&messages);
}

typedef struct {
    MbForge *forge;
    const char *name;
    json_int_t id; /* once it is found */
} Label;

static bool look_for_label(void *context, bool *done, GError **error)
{
    Label *label = context;
    g_autoptr(json_t) all = mb_gitea_list(label->forge->rest, "/labels", NULL, error);
    for (size_t i = 0; i < json_array_size(all) && !label->id; i++) {
        const char *name = mb_json_get_text(json_array_get(all, i), "name");
        if (name && g_ascii_strcasecmp(name, label->name) == 0)
            label->id = json_integer_value(json_object_get(json_array_get(all, i), "id"));
    }
    *done = label->id != 0;
    return all != NULL;
}

/* Gitea would take a second label of the same name. */
static bool provide_label(Label *label, GError **error)
{
    bool exists = false;
    if (!look_for_label(label, &exists, error) || exists)
        return exists;
    g_autoptr(json_t) body = json_pack("{s:o, s:s}", "name", mb_rest_text(label->name), "color", LABEL_COLOUR);
    MbRestCall call = { .method = "POST", .path = "/labels", .body = body, .look = look_for_label, .context = label };
    g_autoptr(MbReply) reply = mb_rest_send(label->forge->rest, &call, error);
    if (!mb_reply_check(reply, error))
        return false;
    if (!label->id)
        label->id = json_integer_value(json_object_get(reply->json, "id"));
    return label->id || mb_reply_fail_nonsense(reply, "a label", error);
}

/* Gitea drops a name that it does not know, without a word. */
bool mb_gitea_add_labels(MbForge *forge, const MbPull *pull, const GPtrArray *labels, GError **error)
{
    g_autoptr(MbReply) present = mb_common_post_labels(forge, pull, labels, error);
    if (!present)
        return false;
    g_autoptr(json_t) ids = json_array();
    for (guint i = 0; i < labels->len; i++) {
        Label label = { forge, labels->pdata[i], 0 };
        if (mb_common_has_label(present->json, label.name))
            continue;
        if (!provide_label(&label, error))
            return false;
        json_array_append_new(ids, json_integer(label.id));
    }
    if (json_array_size(ids) == 0)
        return true;
    g_autofree char *path = g_strdup_printf("/issues/%" PRId64 "/labels", pull->number);
    g_autoptr(json_t) body = json_pack("{s:O}", "labels", ids);
    g_autoptr(MbReply) reply =
        mb_rest_send(forge->rest, &(MbRestCall){ .method = "POST", .path = path, .body = body }, error);
    return mb_reply_check(reply, error);
}
