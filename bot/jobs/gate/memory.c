/* What the gate remembers of one pull request. */
#include "bot/jobs/gate/memory.h"

#include "bot/forge/reply.h"
#include "rules/protection.h"

static int64_t number_at(const json_t *json, const char *key)
{
    return json_integer_value(json_object_get(json, key));
}

static MbWish read_wish(const json_t *json)
{
    MbWish wish = { .asker = g_strdup(mb_json_get_text(json, "asker")),
                    .comment = number_at(json, "comment"),
                    .order = number_at(json, "order"),
                    .head = mb_oid_parse(mb_json_get_text(json, "head")),
                    .base = g_strdup(mb_json_get_text(json, "base")) };
    for (MbMethod method = MB_METHOD_MERGE; method <= MB_METHOD_REBASE; method++)
        if (g_strcmp0(mb_json_get_text(json, "method"), mb_method_get_name(method)) == 0)
            wish.method = method;
    return wish;
}

MbGateMemory *mb_gate_memory_parse(const char *json)
{
    g_autoptr(json_t) root = json ? json_loads(json, 0, NULL) : NULL;
    MbGateMemory *memory = g_new(MbGateMemory, 1);
    *memory = (MbGateMemory){
        .heard = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .label_deed = number_at(root, "label_deed"),
        .refusals = number_at(root, "refusals"),
        .holders = g_ptr_array_new_with_free_func(g_free),
        .has_hold_label = json_is_true(json_object_get(root, "hold_label")),
        .wish = read_wish(json_object_get(root, "wish")),
        .queued = mb_oid_parse(mb_json_get_text(root, "queued")),
        .sighting = { mb_oid_parse(mb_json_get_text(root, "seen_head")), number_at(root, "seen_order") },
        .lags_since = number_at(root, "lags_since"),
        .ending = g_strdup(mb_json_get_text(root, "ending")),
        .has_comment = json_is_true(json_object_get(root, "has_comment")),
    };
    json_t *heard = json_object_get(root, "heard");
    for (void *at = json_object_iter(heard); at; at = json_object_iter_next(heard, at))
        g_hash_table_add(memory->heard, g_strdup(json_object_iter_key(at)));
    json_t *holders = json_object_get(root, "holders");
    for (void *at = json_object_iter(holders); at; at = json_object_iter_next(holders, at))
        g_ptr_array_add(memory->holders, g_strdup(json_object_iter_key(at)));
    return memory;
}

char *mb_gate_memory_format(const MbGateMemory *memory)
{
    json_t *heard = json_object();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, memory->heard);
    for (void *id; g_hash_table_iter_next(&iterator, &id, NULL);)
        json_object_set_new(heard, id, json_true());
    json_t *holders = json_object();
    for (guint i = 0; i < memory->holders->len; i++)
        json_object_set_new(holders, memory->holders->pdata[i], json_true());

    const MbWish *wish = &memory->wish;
    g_autoptr(json_t) root = json_pack("{s:o, s:o, s:b, s:b, s:s?, s:s}", "heard", heard, "holders", holders,
                                       "hold_label", memory->has_hold_label, "has_comment", memory->has_comment,
                                       "ending", memory->ending, "queued", memory->queued.hex);
    json_object_set_new(root, "label_deed", json_integer(memory->label_deed));
    json_object_set_new(root, "refusals", json_integer(memory->refusals));
    json_object_set_new(root, "lags_since", json_integer(memory->lags_since));
    json_object_set_new(root, "seen_head", json_string(memory->sighting.head.hex));
    json_object_set_new(root, "seen_order", json_integer(memory->sighting.order));
    json_object_set_new(root, "wish",
                        json_pack("{s:s?, s:I, s:I, s:s, s:s, s:s?}", "asker", wish->asker, "comment",
                                  (json_int_t)wish->comment, "order", (json_int_t)wish->order, "method",
                                  mb_method_get_name(wish->method), "head", wish->head.hex, "base", wish->base));
    return json_dumps(root, JSON_COMPACT | JSON_SORT_KEYS); /* g_free is free */
}

void mb_gate_memory_free(MbGateMemory *memory)
{
    if (!memory)
        return;
    g_hash_table_unref(memory->heard);
    g_ptr_array_unref(memory->holders);
    mb_wish_clear(&memory->wish);
    g_free(memory->ending);
    g_free(memory);
}
