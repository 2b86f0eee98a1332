/* Finds the past forward merges on the links' trails. */
#include "rules/chain/forwards.h"

#include "rules/chain/messages.h"
#include "rules/chain/names.h"

MbParty mb_party_named(const MbChain *chain, const MbConfig *config, const char *name)
{
    int index = mb_chain_find(chain, name);
    if (index >= 0)
        return (MbParty){ name, index, ((const MbLink *)chain->links->pdata[index])->number };
    MbNumber number = { 0 };
    if (!name || !mb_name_match(config->branches.pattern, name, &number, NULL) || !mb_number_is_set(number))
        return (MbParty){ .index = -1 };

    g_autofree char *scheme = mb_name_scheme(name);
    for (unsigned i = chain->links->len; i-- > 0;) {
        const MbLink *link = chain->links->pdata[i];
        g_autofree char *own = mb_number_is_set(link->number) ? mb_name_scheme(link->name) : NULL;
        if (config->branches.pattern || g_strcmp0(own, scheme) == 0)
            return (MbParty){ name, -1, number };
        if (g_strcmp0(scheme, "#") == 0 && mb_number_compare(link->number, number) == 0)
            return (MbParty){ link->name, (int)i, number };
    }
    return (MbParty){ .index = -1 };
}

bool mb_party_precedes(MbParty source, MbParty target)
{
    if (!source.name || !target.name)
        return false;
    if (source.index >= 0 && target.index >= 0 && !mb_number_is_set(source.number))
        return source.index < target.index;
    return mb_number_is_set(source.number) &&
           (!mb_number_is_set(target.number) || mb_number_compare(source.number, target.number) < 0);
}

static void consider(MbChain *chain, const MbConfig *config, GHashTable *holders, const MbLink *link, unsigned depth)
{
    const MbCommit *commit = link->trail->pdata[depth];
    g_auto(MbMergeNames) names = mb_merge_names_read(commit->message);
    MbParty source = mb_party_named(chain, config, names.source);
    if (!source.name)
        source = mb_party_named(chain, config, g_hash_table_lookup(holders, commit->parents[1].hex));

    /* The message knows better than the trail, which a branch inherits from the one that it was cut from. */
    MbParty target = mb_party_named(chain, config, names.target);
    if (!target.name && !(names.target && mb_name_is_trunk(names.target)))
        target = mb_party_named(chain, config, link->name);
    if (!mb_party_precedes(source, target))
        return;

    MbPastForward *forward = g_new(MbPastForward, 1);
    *forward = (MbPastForward){ g_strdup(source.name), g_strdup(target.name),  source.number,
                                target.number,         commit->committer.time, depth };
    g_ptr_array_add(chain->forwards, forward);
}

static int newest_first(const void *a, const void *b)
{
    int64_t left = (*(MbPastForward *const *)a)->time;
    int64_t right = (*(MbPastForward *const *)b)->time;
    return (left < right) - (left > right);
}

/* Returns the time of the latest commit that copies one of another branch, or 0. */
static int64_t latest_cherry_pick(const MbChain *chain)
{
    /* A copy keeps its author's time and, mostly, its subject. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int64_t latest = 0;
    for (unsigned i = 0; i < chain->links->len; i++) {
        MbLink *link = chain->links->pdata[i];
        for (unsigned j = 0; j < link->trail->len; j++) {
            const MbCommit *commit = link->trail->pdata[j];
            char *key = g_strdup_printf("%" G_GINT64_FORMAT " %s", commit->author.time, commit->subject);
            const MbLink *holder = g_hash_table_lookup(seen, key);
            g_hash_table_insert(seen, key, link);
            if ((holder && holder != link) || strstr(commit->message, "(cherry picked from commit "))
                latest = MAX(latest, commit->committer.time);
        }
    }
    return latest;
}

void mb_chain_find_forwards(MbChain *chain, const MbConfig *config)
{
    g_autoptr(GHashTable) holders = g_hash_table_new(g_str_hash, g_str_equal); /* commit id to link name */
    for (unsigned i = 0; i < chain->links->len; i++) {
        MbLink *link = chain->links->pdata[i];
        for (unsigned j = 0; j < link->trail->len; j++)
            g_hash_table_insert(holders, ((MbCommit *)link->trail->pdata[j])->id.hex, link->name);
    }
    for (unsigned i = 0; i < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        for (unsigned j = 0; j < link->trail->len; j++)
            if (((const MbCommit *)link->trail->pdata[j])->parent_count > 1)
                consider(chain, config, holders, link, j);
    }
    g_ptr_array_sort(chain->forwards, newest_first);

    int64_t picked = latest_cherry_pick(chain);
    const MbPastForward *newest = chain->forwards->len > 0 ? chain->forwards->pdata[0] : NULL;
    chain->cherry_picks = picked > 0 && (!newest || newest->time < picked - MB_HABIT_SPAN);
    if (chain->cherry_picks)
        g_ptr_array_set_size(chain->forwards, 0);
}
