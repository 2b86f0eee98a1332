/* How a repository stood when the server last looked. */
#include "bot/server/standing.h"

#include "bot/forge/rest.h"

static void link_free(void *data)
{
    MbStandingLink *link = data;
    g_free(link->name);
    g_free(link->state);
    g_free(link);
}

static void hop_free(void *data)
{
    MbStandingHop *hop = data;
    g_free(hop->source);
    g_free(hop->target);
    g_free(hop->status);
    g_free(hop->reason);
    g_free(hop->url);
    g_free(hop);
}

void mb_standing_free(MbStanding *standing)
{
    if (!standing)
        return;
    g_free(standing->paused);
    g_free(standing->rests_at);
    g_ptr_array_unref(standing->links);
    g_ptr_array_unref(standing->hops);
    g_clear_pointer(&standing->backlog, g_hash_table_unref);
    g_free(standing);
}

char *mb_standing_describe_rest(const char *digest)
{
    return g_strconcat(MB_VERSION " ", digest, NULL);
}

void mb_standing_add_link(MbStanding *standing, const char *name, const char *state)
{
    const MbStandingLink link = { g_strdup(name), g_strdup(state) };
    g_ptr_array_add(standing->links, g_memdup2(&link, sizeof link));
}

MbStandingHop *mb_standing_add_hop(MbStanding *standing, const MbStandingHop *hop)
{
    MbStandingHop *copy = g_memdup2(hop, sizeof *hop);
    copy->source = g_strdup(hop->source);
    copy->target = g_strdup(hop->target);
    copy->status = g_strdup(hop->status);
    copy->reason = g_strdup(hop->reason);
    copy->url = g_strdup(hop->url);
    g_ptr_array_add(standing->hops, copy);
    return copy;
}

MbStandingHop *mb_standing_find_hop(const MbStanding *standing, const char *source, const char *target)
{
    for (guint i = 0; i < standing->hops->len; i++) {
        MbStandingHop *hop = standing->hops->pdata[i];
        if (g_str_equal(hop->source, source) && g_str_equal(hop->target, target))
            return hop;
    }
    return NULL;
}

static void read_hop(MbStanding *standing, json_t *json)
{
    MbStandingHop hop = { .source_tip = mb_oid_parse(mb_json_get_text(json, "source_tip")),
                          .since = json_integer_value(json_object_get(json, "since")),
                          .pull = json_integer_value(json_object_get(json, "pull")),
                          .url = (char *)mb_json_get_text(json, "url"),
                          .was_reminded = json_is_true(json_object_get(json, "reminded")) };
    if (json_unpack(json, "{s:s, s:s, s:s, s:s}", "source", &hop.source, "target", &hop.target, "status", &hop.status,
                    "reason", &hop.reason) == 0)
        mb_standing_add_hop(standing, &hop);
}

MbStanding *mb_standing_parse(const char *json)
{
    g_autoptr(json_t) root = json ? json_loads(json, 0, NULL) : NULL;
    MbStanding *standing = g_new(MbStanding, 1);
    *standing = (MbStanding){ .time = json_integer_value(json_object_get(root, "time")),
                              .paused = g_strdup(mb_json_get_text(root, "paused")),
                              .is_broken = json_is_true(json_object_get(root, "broken")),
                              .has_rules = json_is_true(json_object_get(root, "has_rules")),
                              .awaits_ci = json_is_true(json_object_get(root, "awaits_ci")),
                              .rests_at = g_strdup(mb_json_get_text(root, "rests_at")),
                              .links = g_ptr_array_new_with_free_func(link_free),
                              .hops = g_ptr_array_new_with_free_func(hop_free) };
    json_t *links = json_object_get(root, "links");
    for (size_t i = 0; i < json_array_size(links); i++) {
        const char *name = NULL;
        const char *state = NULL;
        if (json_unpack(json_array_get(links, i), "{s:s, s:s}", "name", &name, "state", &state) == 0)
            mb_standing_add_link(standing, name, state);
    }
    json_t *hops = json_object_get(root, "hops");
    for (size_t i = 0; i < json_array_size(hops); i++)
        read_hop(standing, json_array_get(hops, i));

    json_t *backlog = json_object_get(root, "backlog");
    if (json_is_object(backlog))
        standing->backlog = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (void *at = json_object_iter(backlog); at; at = json_object_iter_next(backlog, at))
        g_hash_table_insert(standing->backlog, g_uri_unescape_string(json_object_iter_key(at), NULL),
                            g_strdup(json_string_value(json_object_iter_value(at))));
    return standing;
}

static json_t *text_or_null(const char *text)
{
    return text ? mb_rest_text(text) : json_null();
}

static json_t *format_backlog(GHashTable *backlog)
{
    if (!backlog)
        return json_null();
    json_t *object = json_object();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, backlog);
    for (void *branch, *tip; g_hash_table_iter_next(&iterator, &branch, &tip);) {
        g_autofree char *key = g_uri_escape_string(branch, "/", true); /* a branch's name need not be UTF-8 */
        json_object_set_new(object, key, json_string(tip));
    }
    return object;
}

char *mb_standing_format(const MbStanding *standing)
{
    json_t *links = json_array();
    for (guint i = 0; i < standing->links->len; i++) {
        const MbStandingLink *link = standing->links->pdata[i];
        json_array_append_new(links, json_pack("{s:o, s:s}", "name", mb_rest_text(link->name), "state", link->state));
    }
    json_t *hops = json_array();
    for (guint i = 0; i < standing->hops->len; i++) {
        const MbStandingHop *hop = standing->hops->pdata[i];
        json_array_append_new(hops, json_pack("{s:o, s:o, s:s, s:o, s:s, s:I, s:I, s:o, s:b}", "source",
                                              mb_rest_text(hop->source), "target", mb_rest_text(hop->target), "status",
                                              hop->status, "reason", mb_rest_text(hop->reason), "source_tip",
                                              hop->source_tip.hex, "since", (json_int_t)hop->since, "pull",
                                              (json_int_t)hop->pull, "url", text_or_null(hop->url), "reminded",
                                              hop->was_reminded));
    }
    g_autoptr(json_t) root = json_pack("{s:I, s:o, s:b, s:o, s:o, s:o}", "time", (json_int_t)standing->time, "paused",
                                       text_or_null(standing->paused), "broken", standing->is_broken, "links", links,
                                       "hops", hops, "backlog", format_backlog(standing->backlog));
    json_object_set_new(root, "has_rules", json_boolean(standing->has_rules));
    json_object_set_new(root, "awaits_ci", json_boolean(standing->awaits_ci));
    json_object_set_new(root, "rests_at", text_or_null(standing->rests_at));
    return json_dumps(root, JSON_COMPACT); /* g_free is free */
}
