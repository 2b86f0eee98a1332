/* The way that one branch takes: through the chain, or in one hop to a named target. */
#include "rules/chain/route.h"

#include "rules/chain/links.h"
#include "rules/chain/names.h"

/* More closed branches than this in a row are told in one sentence. */
#define TOLD_SINGLY 3

static void hop_free(MbHop *hop)
{
    g_free(hop->source);
    g_free(hop->target);
    g_free(hop);
}

static MbRoute *route_new(void)
{
    MbRoute *route = g_new(MbRoute, 1);
    *route = (MbRoute){
        .hops = g_ptr_array_new_with_free_func((GDestroyNotify)hop_free),
        .chain = g_ptr_array_new_with_free_func(g_free),
        .reasons = g_ptr_array_new_with_free_func(g_free),
    };
    return route;
}

void mb_route_free(MbRoute *route)
{
    if (!route)
        return;
    g_ptr_array_unref(route->hops);
    g_ptr_array_unref(route->chain);
    g_ptr_array_unref(route->reasons);
    g_free(route);
}

static void add_hop(MbRoute *route, const char *source, const char *target, MbBranchState state)
{
    MbHop *hop = g_new(MbHop, 1);
    *hop = (MbHop){ g_strdup(source), g_strdup(target), state };
    g_ptr_array_add(route->hops, hop);
    if (state == MB_STATE_FROZEN)
        mb_reasons_add(route->reasons, "%s is frozen by branches.states, so it gets a proposal only.", target);
}

static void describe_chain(MbRoute *route, const MbChain *chain)
{
    for (unsigned i = 0; i < chain->links->len; i++)
        g_ptr_array_add(route->chain, g_strdup(((const MbLink *)chain->links->pdata[i])->name));
    for (unsigned i = 0; i < chain->reasons->len; i++)
        g_ptr_array_add(route->reasons, g_strdup(chain->reasons->pdata[i]));
    g_autoptr(GList) aside = g_list_sort(g_hash_table_get_values(chain->aside), (GCompareFunc)strcmp);
    for (const GList *reason = aside; reason; reason = reason->next)
        g_ptr_array_add(route->reasons, g_strdup(reason->data));
}

static void tell_passed_over(MbRoute *route, MbLink *const *closed, unsigned count)
{
    if (count > TOLD_SINGLY) {
        mb_reasons_add(route->reasons,
                       "The %u branches from %s to %s are closed and passed over; branches.states can open one.", count,
                       closed[0]->name, closed[count - 1]->name);
        return;
    }
    for (unsigned i = 0; i < count; i++)
        mb_reasons_add(route->reasons, "%s is closed and passed over: %s; --to or branches.states can reach it.",
                       closed[i]->name, closed[i]->state_reason);
}

static bool check_no_twin(const MbChain *chain, const MbLink *link, GError **error)
{
    for (unsigned i = 0; link->twin && i < chain->links->len; i++) {
        const MbLink *other = chain->links->pdata[i];
        if (other != link && mb_number_compare(other->number, link->number) == 0)
            return mb_fail(error, MB_ERROR_CONFIG,
                           "%s and %s are twins, and history does not tell which of them is in use; put the other in "
                           "branches.skip, or name a target with --to",
                           link->name, other->name);
    }
    return true;
}

static bool add_hops(MbRoute *route, const MbChain *chain, unsigned start, GError **error)
{
    MbLink *const *links = (MbLink *const *)chain->links->pdata;
    unsigned last = chain->links->len - 1;
    if (!check_no_twin(chain, links[start], error))
        return false;
    if (start == last) {
        mb_reasons_add(route->reasons, "%s is the last link, so it flows nowhere.", links[start]->name);
        return true;
    }

    bool has_choice = false;
    for (unsigned i = start + 1; i < last; i++)
        has_choice |= links[i]->state != MB_STATE_CLOSED;
    if (chain->flow == MB_FLOW_DETECT && has_choice)
        return mb_fail(error, MB_ERROR_CONFIG, "cannot tell where %s flows: %s", links[start]->name,
                       chain->flow_reason);
    route->flow = chain->flow;
    if (chain->flow != MB_FLOW_DETECT)
        g_ptr_array_add(route->reasons, g_strdup(chain->flow_reason));

    const MbLink *source = links[start];
    unsigned untold = chain->flow == MB_FLOW_TO_LAST ? last : start + 1;
    for (unsigned i = untold; i <= last; i++) {
        if (links[i]->state == MB_STATE_CLOSED)
            continue;
        if (!check_no_twin(chain, links[i], error))
            return false;
        tell_passed_over(route, links + untold, i - untold);
        untold = i + 1;
        if (links[i]->state == MB_STATE_OPEN && links[i]->state_reason)
            mb_reasons_add(route->reasons, "%s is open: %s.", links[i]->name, links[i]->state_reason);
        add_hop(route, source->name, links[i]->name, links[i]->state);
        source = links[i];
    }
    tell_passed_over(route, links + untold, last + 1 - untold);
    return true;
}

MbRoute *mb_route_through(const MbChain *chain, const char *source, GError **error)
{
    int start = mb_chain_find(chain, source);
    if (start < 0) {
        const char *why = g_hash_table_lookup(chain->aside, source);
        if (why)
            mb_fail(error, MB_ERROR_CONFIG, "%s To forward it all the same, name a target with --to", why);
        else
            mb_fail(error, MB_ERROR_CONFIG,
                    "%s is not a version branch, so it is no link of the chain; name a target "
                    "with --to, or take it in with branches.pattern or branches.list",
                    source);
        return NULL;
    }
    g_autoptr(MbRoute) route = route_new();
    describe_chain(route, chain);
    return add_hops(route, chain, (unsigned)start, error) ? g_steal_pointer(&route) : NULL;
}

/* What is known of the order of a hop's two ends. */
typedef struct {
    bool backward;
    char *because;
} Order;

static G_GNUC_PRINTF(2, 3) Order order_new(bool backward, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Order order = { backward, g_strdup_vprintf(format, arguments) };
    va_end(arguments);
    return order;
}

/* The version that a branch stands for: its name's if it has one, since a tree may lag behind or run ahead. */
static MbNumber standing(MbEnd end)
{
    return mb_number_is_set(end.number) ? end.number : mb_number_parse(end.version, ".");
}

/* Whether @a is at an older version than @b. Where both trees declare one, that is comparing like with like. */
static bool is_behind(MbEnd a, MbEnd b)
{
    if (a.version && b.version)
        return mb_number_precedes(mb_number_minor_line(mb_number_parse(a.version, ".")),
                                  mb_number_minor_line(mb_number_parse(b.version, ".")));
    return mb_number_precedes(standing(a), standing(b));
}

static Order order_of_numbered(MbEnd source, MbEnd target)
{
    int order = mb_number_compare(source.number, target.number);
    if (order == 0)
        return order_new(is_behind(target, source),
                         "their names have the same number, which leaves it to their trees' versions");
    MbNumber line = order < 0 ? target.number : source.number;
    MbNumber part = order < 0 ? source.number : target.number;
    MbNumber from = mb_number_parse(source.version, ".");
    MbNumber into = mb_number_parse(target.version, ".");
    if (line.parts[line.count - 1] < MB_PART_ANY && mb_number_covers(line, part) && source.version && target.version)
        return order_new(mb_number_precedes(into, from), "their trees declare %s and %s", source.version,
                         target.version);
    return order_new(order > 0, "the numbers in their names give the order");
}

static bool is_trunk(const char *default_branch, MbEnd end)
{
    return !mb_number_is_set(end.number) && (g_strcmp0(end.name, default_branch) == 0 || mb_name_is_trunk(end.name));
}

static Order order_of(const MbConfig *config, const char *default_branch, MbEnd source, MbEnd target)
{
    GPtrArray *list = config->branches.list;
    unsigned from = 0;
    unsigned into = 0;
    bool source_listed = g_ptr_array_find_with_equal_func(list, source.name, g_str_equal, &from);
    bool target_listed = g_ptr_array_find_with_equal_func(list, target.name, g_str_equal, &into);
    if (source_listed && target_listed)
        return order_new(into < from, "branches.list gives the order");
    if (mb_number_is_set(source.number) && mb_number_is_set(target.number))
        return order_of_numbered(source, target);

    const char *last = config->branches.last;
    bool target_is_link = target_listed || mb_number_is_set(target.number);
    if (g_strcmp0(last, target.name) == 0)
        return order_new(false, "%s is branches.last", last);
    if (g_strcmp0(last, source.name) == 0 && (target_is_link || g_strcmp0(target.name, default_branch) == 0))
        return order_new(true, "%s is branches.last", last);

    /* A lower version in its tree is no excuse: some projects raise theirs on the release branches alone. */
    if (target_is_link && is_trunk(default_branch, source))
        return order_new(true, "%s counts as newer than every version branch, unless branches.list gives another order",
                         source.name);
    if (!is_behind(target, source))
        return order_new(false, "nothing shows it to be older than %s", source.name);
    if (mb_number_is_set(source.number) && is_trunk(default_branch, target))
        return order_new(false, "it is behind, at version %s, as a branch is that only receives releases",
                         target.version);
    return order_new(true, "it is at version %s, and %s at %s", target.version ? target.version : target.name,
                     source.name, source.version ? source.version : "a later one by its name");
}

MbRoute *mb_route_direct(const MbConfig *config, const char *default_branch, MbEnd source, MbEnd target, GError **error)
{
    if (g_str_equal(source.name, target.name)) {
        mb_fail(error, MB_ERROR_CONFIG, "%s cannot be forwarded into itself; name a newer branch with --to",
                source.name);
        return NULL;
    }
    Order order = order_of(config, default_branch, source, target);
    g_autofree char *because = order.because;
    if (order.backward) {
        mb_fail(error, MB_ERROR_CONFIG,
                "%s is older than %s: %s. A newer branch is never merged into an older one; "
                "cherry-pick the change instead",
                target.name, source.name, because);
        return NULL;
    }
    MbRoute *route = route_new();
    g_ptr_array_add(route->chain, g_strdup(source.name));
    g_ptr_array_add(route->chain, g_strdup(target.name));
    mb_reasons_add(route->reasons, "--to names %s, and %s.", target.name, because);
    MbBranchState state = GPOINTER_TO_INT(g_hash_table_lookup(config->branches.states, target.name));
    if (state == MB_STATE_CLOSED || mb_config_skips(config, target.name))
        mb_reasons_add(route->reasons,
                       "The configuration passes over %s, but a command that names a branch acts on it.", target.name);
    add_hop(route, source.name, target.name, state == MB_STATE_FROZEN ? MB_STATE_FROZEN : MB_STATE_OPEN);
    return route;
}
