/* The whole chain of a repository, as data. */
#include "rules/chain/chain.h"

static void release_free(MbRelease *release)
{
    g_free(release->tag);
    g_free(release);
}

GPtrArray *mb_releases_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)release_free);
}

void mb_releases_add(GPtrArray *releases, MbRelease release)
{
    g_ptr_array_add(releases, g_memdup2(&release, sizeof release));
}

static void link_free(MbLink *link)
{
    g_free(link->name);
    g_free(link->state_reason);
    g_ptr_array_unref(link->trail);
    g_free(link);
}

static void forward_free(MbPastForward *forward)
{
    g_free(forward->source);
    g_free(forward->target);
    g_free(forward);
}

MbChain *mb_chain_new(void)
{
    MbChain *chain = g_new(MbChain, 1);
    *chain = (MbChain){
        .links = g_ptr_array_new_with_free_func((GDestroyNotify)link_free),
        .aside = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .forwards = g_ptr_array_new_with_free_func((GDestroyNotify)forward_free),
        .reasons = g_ptr_array_new_with_free_func(g_free),
    };
    return chain;
}

void mb_chain_free(MbChain *chain)
{
    if (!chain)
        return;
    g_ptr_array_unref(chain->links);
    g_hash_table_unref(chain->aside);
    g_ptr_array_unref(chain->forwards);
    g_free(chain->flow_reason);
    g_ptr_array_unref(chain->reasons);
    g_free(chain);
}

void mb_chain_append(MbChain *chain, const char *name, MbOid tip, MbNumber number)
{
    MbLink *link = g_new(MbLink, 1);
    *link = (MbLink){ .name = g_strdup(name), .tip = tip, .number = number };
    link->trail = g_ptr_array_new_with_free_func((GDestroyNotify)mb_commit_free);
    g_ptr_array_add(chain->links, link);
}

int mb_chain_find(const MbChain *chain, const char *name)
{
    for (unsigned i = 0; name && i < chain->links->len; i++)
        if (g_str_equal(((const MbLink *)chain->links->pdata[i])->name, name))
            return (int)i;
    return -1;
}

MbLink *mb_chain_get_last(const MbChain *chain)
{
    return chain->links->len ? chain->links->pdata[chain->links->len - 1] : NULL;
}

void mb_chain_set_aside(MbChain *chain, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_hash_table_insert(chain->aside, g_strdup(name), reason);
    int index = mb_chain_find(chain, name);
    if (index >= 0)
        g_ptr_array_remove_index(chain->links, (unsigned)index);
}

void mb_reasons_add(GPtrArray *reasons, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(reasons, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool mb_chain_invites(const MbChain *chain, const MbConfig *config)
{
    return config->file || chain->forwards->len > 0;
}
