/* Which branches are the version branches, and in what order. */
#include "rules/chain/links.h"

#include "rules/chain/names.h"

/* How far a minor number may jump and still be "the next one": calendar versions step by up to half a year. */
#define MINOR_STEP_LIMIT 6

const MbRef *mb_refs_find(const GPtrArray *refs, const char *name)
{
    for (unsigned i = 0; name && i < refs->len; i++)
        if (g_str_equal(((const MbRef *)refs->pdata[i])->name, name))
            return refs->pdata[i];
    return NULL;
}

bool mb_config_skips(const MbConfig *config, const char *branch)
{
    return g_ptr_array_find_with_equal_func(config->branches.skip, branch, g_str_equal, NULL);
}

static bool append_configured(MbChain *chain, const MbRefFacts *facts, const char *key, const char *name,
                              GError **error)
{
    const MbRef *branch = mb_refs_find(facts->branches, name);
    if (!branch)
        return mb_fail(error, MB_ERROR_CONFIG, "%s names '%s', which does not exist; push it, or correct %s", key, name,
                       key);
    mb_chain_append(chain, name, branch->commit, mb_name_number(name));
    return true;
}

static bool append_listed(MbChain *chain, const MbConfig *config, const MbRefFacts *facts, GError **error)
{
    for (unsigned i = 0; i < config->branches.list->len; i++)
        if (!append_configured(chain, facts, "branches.list", config->branches.list->pdata[i], error))
            return false;
    mb_reasons_add(chain->reasons, "branches.list gives the branches and their order.");
    return true;
}

static int compare_links(const void *a, const void *b)
{
    const MbLink *left = *(MbLink *const *)a;
    const MbLink *right = *(MbLink *const *)b;
    int order = mb_number_compare(left->number, right->number);
    return order ? order : strcmp(left->name, right->name);
}

/* The branches whose names are built alike. */
typedef struct {
    char *name;
    unsigned count;
    bool dotted;      /* has more than lone numbers */
    bool has_default; /* the default branch is one of them */
    bool released;    /* one of its lines has a release tag */
    bool admitted;
} Scheme;

static void scheme_free(Scheme *scheme)
{
    g_free(scheme->name);
    g_free(scheme);
}

static bool has_word(const Scheme *scheme)
{
    return strlen(scheme->name) > strlen("v#");
}

static bool is_released(const MbLink *link, const GPtrArray *releases)
{
    for (unsigned i = 0; i < releases->len; i++)
        if (mb_number_covers(link->number, ((const MbRelease *)releases->pdata[i])->number))
            return true;
    return false;
}

/* Returns each link's Scheme, by index. @schemes owns them. */
static GPtrArray *group_by_scheme(const MbChain *chain, const MbRefFacts *facts, GHashTable *schemes)
{
    GPtrArray *by_link = g_ptr_array_new();
    for (unsigned i = 0; i < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        g_autofree char *name = mb_name_scheme(link->name);
        g_autofree char *key = g_strconcat(name, link->number.count > 1 ? ".#" : "", NULL);
        Scheme *scheme = g_hash_table_lookup(schemes, key);
        if (!scheme) {
            scheme = g_new(Scheme, 1);
            *scheme = (Scheme){ .name = g_steal_pointer(&name), .dotted = link->number.count > 1 };
            g_hash_table_insert(schemes, g_steal_pointer(&key), scheme);
        }
        scheme->count++;
        scheme->has_default |= g_strcmp0(link->name, facts->default_branch) == 0;
        scheme->released = scheme->released || is_released(link, facts->releases);
        g_ptr_array_add(by_link, scheme);
    }
    return by_link;
}

static bool outranks(const Scheme *a, const Scheme *b)
{
    if (a->has_default != b->has_default)
        return a->has_default;
    if (a->dotted != b->dotted)
        return a->dotted;
    if (a->count != b->count)
        return a->count > b->count;
    if (a->released != b->released)
        return a->released;
    return has_word(a) && !has_word(b);
}

/* Whether a project could go from the line @older straight to @newer. */
static bool is_next_step(MbNumber older, MbNumber newer)
{
    uint32_t minor = newer.count > 1 && newer.parts[1] < MB_PART_ANY ? newer.parts[1] : 0;
    if (newer.parts[0] == older.parts[0])
        return older.count > 1 && minor <= (uint64_t)older.parts[1] + MINOR_STEP_LIMIT;
    return newer.parts[0] == older.parts[0] + 1 && minor <= MINOR_STEP_LIMIT;
}

/* Goes outwards from the link at @edge, admitting the schemes that the project had before or took up after. */
static void admit_beyond(const MbChain *chain, const GPtrArray *by_link, int edge, int step, bool *kept)
{
    const MbLink *neighbour = chain->links->pdata[edge];
    for (int i = edge + step; i >= 0 && i < (int)chain->links->len; i += step) {
        const MbLink *link = chain->links->pdata[i];
        Scheme *scheme = by_link->pdata[i];
        bool follows =
            step > 0 ? is_next_step(neighbour->number, link->number) : is_next_step(link->number, neighbour->number);
        bool several = scheme->count > 1;
        if (scheme->dotted && (follows ? several || scheme->released || has_word(scheme) : several && scheme->released))
            scheme->admitted = true;
        kept[i] = kept[i] || scheme->admitted;
        if (kept[i])
            neighbour = link;
    }
}

/* A project may change its scheme, at either end of its main one; any other name in a foreign scheme is a stray. */
static void drop_strays(MbChain *chain, const MbRefFacts *facts)
{
    g_autoptr(GHashTable) schemes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)scheme_free);
    g_autoptr(GPtrArray) by_link = group_by_scheme(chain, facts, schemes);
    int count = (int)by_link->len;
    int first = 0;
    for (int i = 1; i < count; i++)
        if (outranks(by_link->pdata[i], by_link->pdata[first]))
            first = i;
    const Scheme *own = by_link->pdata[first];
    g_autofree char *example = g_strdup(((const MbLink *)chain->links->pdata[first])->name);

    g_autofree bool *kept = g_new0(bool, count);
    int last = first;
    /* A lone v2 is as likely a rewrite in the making as a line that is maintained. */
    bool is_habit = own->dotted || own->count > 1 || own->has_default || own->released;
    for (int i = first; is_habit && i < count; i++) {
        if (by_link->pdata[i] != own)
            continue;
        last = i;
        const MbLink *link = chain->links->pdata[i];
        for (int j = 0; j < count; j++) /* itself, and its twins */
            kept[j] |= mb_number_compare(link->number, ((const MbLink *)chain->links->pdata[j])->number) == 0;
    }
    if (is_habit) {
        admit_beyond(chain, by_link, last, 1, kept);
        admit_beyond(chain, by_link, first, -1, kept);
    }

    for (int i = count - 1; i >= 0; i--) {
        const char *name = ((const MbLink *)chain->links->pdata[i])->name;
        if (!is_habit)
            mb_chain_set_aside(chain, name,
                               "%s is no link: a lone number is no sign of a version branch; "
                               "branches.pattern or branches.list can make it one.",
                               name);
        else if (!kept[i])
            mb_chain_set_aside(chain, name,
                               "%s is no link: the project names its version branches like %s; "
                               "branches.pattern or branches.list can make it one.",
                               name, example);
    }
}

/* release/1.2.3 may lie before release/1.2 (cut from it) or after it (which was 1.2.0). Only an x says which. */
static void drop_unordered(MbChain *chain)
{
    for (int i = (int)chain->links->len - 1; i > 0; i--) {
        const MbLink *line = chain->links->pdata[i];
        const MbLink *link = chain->links->pdata[i - 1];
        if (mb_number_covers(line->number, link->number) && line->number.parts[line->number.count - 1] < MB_PART_ANY &&
            mb_number_compare(line->number, link->number) != 0)
            mb_chain_set_aside(chain, link->name,
                               "%s is no link: its name does not tell whether it comes before or "
                               "after %s; branches.list can.",
                               link->name, line->name);
    }
}

static bool append_matching(MbChain *chain, const MbConfig *config, const MbRefFacts *facts, GError **error)
{
    const MbPattern *pattern = config->branches.pattern;
    for (unsigned i = 0; i < facts->branches->len; i++) {
        const MbRef *branch = facts->branches->pdata[i];
        MbNumber number = { 0 };
        if (!mb_name_match(pattern, branch->name, &number, error))
            return false;
        if (mb_number_is_set(number))
            mb_chain_append(chain, branch->name, branch->commit, number);
    }
    g_ptr_array_sort(chain->links, compare_links);
    if (!pattern && chain->links->len > 0)
        drop_strays(chain, facts);
    if (chain->links->len == 0)
        mb_reasons_add(chain->reasons, "No branch's name fits %s.",
                       pattern ? "branches.pattern"
                               : "a usual scheme; branches.pattern or branches.list can name others");
    else
        mb_reasons_add(chain->reasons,
                       "The version branches are those whose names fit %s, in the order of their numbers.",
                       pattern ? "branches.pattern" : "a usual scheme");
    return true;
}

static bool end_at_configured(MbChain *chain, const char *last, const MbRefFacts *facts, GError **error)
{
    if (last[0] == '\0') {
        mb_reasons_add(chain->reasons, "branches.last is empty, so the newest version branch flows nowhere.");
        return true;
    }
    if (mb_chain_find(chain, last) < 0 && !append_configured(chain, facts, "branches.last", last, error))
        return false;
    while (!g_str_equal(mb_chain_get_last(chain)->name, last)) {
        const char *name = mb_chain_get_last(chain)->name;
        mb_chain_set_aside(chain, name, "%s is no link: it comes after %s, which is branches.last.", name, last);
    }
    mb_reasons_add(chain->reasons, "branches.last makes %s the last link.", last);
    return true;
}

MbChain *mb_chain_from_names(const MbConfig *config, const MbRefFacts *facts, GError **error)
{
    g_autoptr(MbChain) chain = mb_chain_new();
    bool listed = config->branches.list->len > 0;
    if (!(listed ? append_listed : append_matching)(chain, config, facts, error))
        return NULL;
    if (config->branches.last && !end_at_configured(chain, config->branches.last, facts, error))
        return NULL;
    for (unsigned i = 0; i < config->branches.skip->len; i++) {
        const char *name = config->branches.skip->pdata[i];
        if (g_strcmp0(name, facts->named) != 0 && mb_refs_find(facts->branches, name))
            mb_chain_set_aside(chain, name, "%s is left out by branches.skip.", name);
    }
    if (listed)
        return g_steal_pointer(&chain);

    drop_unordered(chain);
    for (unsigned i = 1; i < chain->links->len; i++) {
        MbLink *older = chain->links->pdata[i - 1];
        MbLink *newer = chain->links->pdata[i];
        if (mb_number_compare(older->number, newer->number) == 0)
            older->twin = newer->twin = true;
    }
    return g_steal_pointer(&chain);
}
