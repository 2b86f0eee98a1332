/* Observes a repository for rules/chain: which branches form the chain, and where one of them flows. */
#include "bot/jobs/survey.h"

#include "rules/chain/names.h"

static void hop_free(MbHop *hop)
{
    g_free(hop->source);
    g_free(hop->target);
    g_free(hop->swallowed);
    g_free(hop);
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

static int compare_names(const void *a, const void *b)
{
    return mb_number_compare(mb_name_number(*(char *const *)a), mb_name_number(*(char *const *)b));
}

static void add_hop(MbRoute *route, const MbConfig *config, const char *source, const char *target)
{
    MbHop *hop = g_new(MbHop, 1);
    *hop = (MbHop){ g_strdup(source), g_strdup(target),
                    GPOINTER_TO_INT(g_hash_table_lookup(config->branches.states, target)), NULL };
    g_ptr_array_add(route->hops, hop);
}

MbRoute *mb_survey_route(MbRepo *repo, const MbConfig *config, const char *default_branch, const char *source,
                         const char *to, GError **error)
{
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(repo, error);
    if (!branches)
        return NULL;
    g_autoptr(MbRoute) route = g_new(MbRoute, 1);
    *route = (MbRoute){ g_ptr_array_new_with_free_func((GDestroyNotify)hop_free),
                        g_ptr_array_new_with_free_func(g_free), MB_FLOW_CHAIN, g_ptr_array_new_with_free_func(g_free) };
    bool has_source = false, has_target = !to, has_default = false;
    for (unsigned i = 0; i < branches->len; i++) {
        const MbRef *branch = branches->pdata[i];
        has_source |= g_str_equal(branch->name, source);
        has_target |= g_strcmp0(branch->name, to) == 0;
        if (mb_number_is_set(mb_name_number(branch->name)))
            g_ptr_array_add(route->chain, g_strdup(branch->name));
        else
            has_default |= g_strcmp0(branch->name, default_branch) == 0;
    }
    if (!has_source || !has_target) {
        mb_fail(error, MB_ERROR_CONFIG, "branch '%s' does not exist", has_source ? to : source);
        return NULL;
    }
    g_ptr_array_sort(route->chain, compare_names);
    if (has_default)
        g_ptr_array_add(route->chain, g_strdup(default_branch));
    g_ptr_array_add(route->reasons, g_strdup("The version branches are ordered by the numbers in their names."));

    unsigned from = 0, until = 0;
    bool linked = g_ptr_array_find_with_equal_func(route->chain, source, g_str_equal, &from);
    if (to && linked && g_ptr_array_find_with_equal_func(route->chain, to, g_str_equal, &until) && until <= from) {
        mb_fail(error, MB_ERROR_CONFIG, "%s is older than %s", to, source);
        return NULL;
    }
    if (!to && !linked) {
        mb_fail(error, MB_ERROR_CONFIG, "%s is not a version branch; name a target with --to", source);
        return NULL;
    }
    if (to)
        add_hop(route, config, source, to);
    for (unsigned i = from; !to && i + 1 < route->chain->len; i++)
        add_hop(route, config, route->chain->pdata[i], route->chain->pdata[i + 1]);
    return g_steal_pointer(&route);
}
