/* Finds every forward merge in a whole history, with the two commits that it joined. */
#include "rules/chain/past.h"

#include "rules/chain/forwards.h"
#include "rules/chain/messages.h"
#include "rules/chain/names.h"

typedef struct {
    MbOid id;
    MbOid parents[2];
    int64_t time;
    MbMergeNames names;
    MbParty source; /* as its message names them */
    MbParty target;
    MbParty owner;
} Node;

struct MbPast {
    GHashTable *nodes; /* commit id to Node */
    GPtrArray *merges; /* the Nodes with exactly two parents */
};

static void node_free(void *data)
{
    Node *node = data;
    mb_merge_names_clear(&node->names);
    g_free(node);
}

void mb_past_merge_free(MbPastMerge *merge)
{
    if (!merge)
        return;
    g_free(merge->source);
    g_free(merge->target);
    g_free(merge);
}

MbPast *mb_past_new(void)
{
    MbPast *past = g_new(MbPast, 1);
    *past = (MbPast){ g_hash_table_new_full(g_str_hash, g_str_equal, NULL, node_free), g_ptr_array_new() };
    return past;
}

void mb_past_free(MbPast *past)
{
    if (!past)
        return;
    g_ptr_array_unref(past->merges);
    g_hash_table_unref(past->nodes);
    g_free(past);
}

static Node *find(const MbPast *past, MbOid id)
{
    return g_hash_table_lookup(past->nodes, id.hex);
}

bool mb_past_has(const MbPast *past, MbOid commit)
{
    return find(past, commit) != NULL;
}

void mb_past_add(MbPast *past, const MbCommit *commit)
{
    g_assert(!mb_past_has(past, commit->id));
    Node *node = g_new(Node, 1);
    *node = (Node){ .id = commit->id, .time = commit->committer.time };
    for (size_t i = 0; i < MIN(commit->parent_count, G_N_ELEMENTS(node->parents)); i++)
        node->parents[i] = commit->parents[i];
    g_hash_table_insert(past->nodes, node->id.hex, node);
    if (commit->parent_count == 2) {
        node->names = mb_merge_names_read(commit->message);
        g_ptr_array_add(past->merges, node);
    }
}

/* Over the years a project may have named its branches in a scheme of which no link is left. */
static MbParty party_named(const MbChain *chain, const MbConfig *config, const char *name)
{
    MbParty party = mb_party_named(chain, config, name);
    if (!party.name && name && !config->branches.pattern && config->branches.list->len == 0 &&
        mb_number_is_set(mb_name_number(name)))
        return (MbParty){ name, -1, mb_name_number(name) };
    return party;
}

static void read_names(Node *merge, const MbChain *chain, const MbConfig *config)
{
    /* A helper branch is often named after its target: main-merge-release/1.2. */
    char *suffix = merge->names.target ? strstr(merge->names.target, "-merge-") : NULL;
    if (suffix)
        *suffix = '\0';
    merge->source = party_named(chain, config, merge->names.source);
    merge->target = party_named(chain, config, merge->names.target);
}

static bool is_same(MbParty a, MbParty b)
{
    return a.name && b.name && g_str_equal(a.name, b.name);
}

/* Whether @node cannot be a commit of @branch, as it merges that branch, or a newer one, into something else. */
static bool lies_off(const Node *node, MbParty branch)
{
    return (is_same(node->source, branch) || mb_party_precedes(branch, node->source)) && !is_same(node->target, branch);
}

/* Gives @tip and its first parents to @branch, unless they turn out to be a helper branch's. A deleted branch takes
 * back what newer ones have inherited from it. */
static void claim_on_a_message(const MbPast *past, MbParty branch, MbOid tip)
{
    Node *end = find(past, tip);
    for (; end; end = find(past, end->parents[0])) {
        bool is_newer = mb_party_precedes(branch, end->owner);
        if (end->owner.name && !is_newer)
            break;
        if (lies_off(end, branch) || (is_newer && branch.index >= 0))
            return;
    }
    for (Node *node = find(past, tip); node != end; node = find(past, node->parents[0]))
        node->owner = branch;
}

static void assign_owners(const MbPast *past, const MbChain *chain)
{
    for (unsigned i = 0; i < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        for (Node *node = find(past, link->tip); node && !node->owner.name; node = find(past, node->parents[0]))
            node->owner = (MbParty){ link->name, (int)i, link->number };
    }
    for (unsigned i = past->merges->len; i-- > 0;) {
        const Node *merge = past->merges->pdata[i];
        if (merge->source.name)
            claim_on_a_message(past, merge->source, merge->parents[1]);
        if (merge->target.name && merge->target.index < 0 && mb_party_precedes(merge->source, merge->target))
            claim_on_a_message(past, merge->target, merge->parents[0]);
    }
}

static MbPastMerge *recognise(const MbPast *past, const MbConfig *config, const Node *merge)
{
    const Node *first = find(past, merge->parents[0]);
    const Node *second = find(past, merge->parents[1]);
    if (!first || !second || !first->owner.name || !second->owner.name)
        return NULL;
    /* A branch that was just cut has no commit of its own yet: then only the merge itself shows the target. */
    bool is_swapped = mb_party_precedes(first->owner, second->owner);
    const Node *from = is_swapped ? first : second;
    const Node *into = is_swapped ? second : first;
    MbParty source = from->owner;
    MbParty target = merge->owner.name ? merge->owner : into->owner;
    if (!mb_party_precedes(source, target) || (!mb_number_is_set(source.number) && config->branches.list->len == 0))
        return NULL;

    /* The message knows the names better: a branch inherits the commits of the one that it was cut from. */
    MbParty named_source = is_swapped ? merge->target : merge->source;
    MbParty named_target = is_swapped ? merge->source : merge->target;
    if (mb_party_precedes(source, named_target))
        target = named_target;
    if (named_source.name && !mb_party_precedes(named_source, target))
        return NULL;
    if (named_source.name)
        source = named_source;

    MbPastMerge *found = g_new(MbPastMerge, 1);
    *found = (MbPastMerge){ .merge = merge->id,
                            .time = merge->time,
                            .source = g_strdup(source.name),
                            .target = g_strdup(target.name),
                            .source_tip = from->id,
                            .target_tip = into->id,
                            .into_trunk = !mb_number_is_set(target.number) };
    return found;
}

static int newest_first(const void *a, const void *b)
{
    const Node *left = *(Node *const *)a;
    const Node *right = *(Node *const *)b;
    return left->time != right->time ? (left->time < right->time) - (left->time > right->time)
                                     : strcmp(left->id.hex, right->id.hex);
}

GPtrArray *mb_past_find_forwards(MbPast *past, const MbChain *chain, const MbConfig *config)
{
    g_ptr_array_sort(past->merges, newest_first);
    for (unsigned i = 0; i < past->merges->len; i++)
        read_names(past->merges->pdata[i], chain, config);
    assign_owners(past, chain);

    GPtrArray *forwards = g_ptr_array_new_with_free_func((GDestroyNotify)mb_past_merge_free);
    for (unsigned i = 0; i < past->merges->len; i++) {
        MbPastMerge *found = recognise(past, config, past->merges->pdata[i]);
        if (found)
            g_ptr_array_add(forwards, found);
    }
    return forwards;
}
