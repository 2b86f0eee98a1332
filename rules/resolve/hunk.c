/* One place at which a merge conflicted, and what became of it. */
#include "rules/resolve/hunk.h"

static void hunk_free(void *data)
{
    MbHunk *hunk = data;
    g_free(hunk->path);
    g_free(hunk->rule);
    g_free(hunk->base);
    g_free(hunk->target);
    g_free(hunk->source);
    g_free(hunk->result);
    g_free(hunk);
}

GPtrArray *mb_hunks_new(void)
{
    return g_ptr_array_new_with_free_func(hunk_free);
}

MbHunk *mb_hunks_add(GPtrArray *hunks, const char *path, unsigned line, MbCertainty certainty, const char *rule)
{
    MbHunk *hunk = g_new(MbHunk, 1);
    *hunk = (MbHunk){ .path = g_strdup(path), .line = line, .certainty = certainty, .rule = g_strdup(rule) };
    g_ptr_array_add(hunks, hunk);
    return hunk;
}

MbCertainty mb_hunks_certainty(const GPtrArray *hunks)
{
    MbCertainty certainty = MB_CERTAIN;
    for (guint i = 0; i < hunks->len; i++)
        certainty = MAX(certainty, ((const MbHunk *)hunks->pdata[i])->certainty);
    return certainty;
}
