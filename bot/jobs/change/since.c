/* The commits that a change did not build on, read once for many tips. */
#include "bot/jobs/change/since.h"

#include "bot/git/history.h"

struct MbSince {
    GPtrArray *commits;
    GHashTable *places;   /* a commit's id to its place in @commits */
    GArray *parents;      /* the places of each commit's parents, one commit after another */
    guint *parents_start; /* for each place and one more, where in @parents that is */
};

static bool find_place(const MbSince *since, MbOid id, guint *place)
{
    void *found = NULL;
    bool is_found = g_hash_table_lookup_extended(since->places, id.hex, NULL, &found);
    *place = GPOINTER_TO_UINT(found);
    return is_found;
}

MbSince *mb_since_read(MbRepo *repo, const GArray *tips, MbOid before, GError **error)
{
    GPtrArray *commits =
        mb_history_list_many(repo, tips, (MbRange){ .hidden = { before }, .parents_first = true }, error);
    if (!commits)
        return NULL;
    MbSince *since = g_new(MbSince, 1);
    *since = (MbSince){ commits, g_hash_table_new(g_str_hash, g_str_equal), g_array_new(false, false, sizeof(guint)),
                        g_new0(guint, commits->len + 1) };
    for (guint i = 0; i < commits->len; i++) {
        MbCommit *commit = commits->pdata[i];
        guint parent = 0;
        for (size_t k = 0; k < commit->parent_count; k++)
            if (find_place(since, commit->parents[k], &parent))
                g_array_append_val(since->parents, parent);
        since->parents_start[i + 1] = since->parents->len;
        g_hash_table_insert(since->places, commit->id.hex, GUINT_TO_POINTER(i));
    }
    return since;
}

void mb_since_free(MbSince *since)
{
    if (!since)
        return;
    g_hash_table_unref(since->places);
    g_ptr_array_unref(since->commits);
    g_array_unref(since->parents);
    g_free(since->parents_start);
    g_free(since);
}

const GPtrArray *mb_since_get_commits(const MbSince *since)
{
    return since->commits;
}

/* Returns, for each place up to @top, whether that commit leads to it. */
static bool *mark_ancestors(const MbSince *since, guint top)
{
    bool *is_reached = g_new0(bool, top + 1);
    is_reached[top] = true;
    for (guint i = top; i > 0; i--)
        for (guint k = since->parents_start[i]; is_reached[i] && k < since->parents_start[i + 1]; k++)
            is_reached[g_array_index(since->parents, guint, k)] = true;
    return is_reached;
}

GArray *mb_since_list_places(const MbSince *since, MbOid tip)
{
    GArray *places = g_array_new(false, false, sizeof(guint));
    guint top = 0;
    if (!find_place(since, tip, &top))
        return places;
    g_autofree bool *is_reached = mark_ancestors(since, top);
    for (guint i = 0; i <= top; i++)
        if (is_reached[i])
            g_array_append_val(places, i);
    return places;
}

const MbCommit *mb_since_find_arrival(const MbSince *since, MbOid tip, MbOid commit)
{
    guint top = 0;
    guint place = 0;
    if (!find_place(since, tip, &top) || !find_place(since, commit, &place) || place > top)
        return NULL;
    g_autofree bool *has_it = g_new0(bool, top + 1);
    has_it[place] = true;
    for (guint i = place + 1; i <= top; i++)
        for (guint k = since->parents_start[i]; k < since->parents_start[i + 1]; k++)
            has_it[i] |= has_it[g_array_index(since->parents, guint, k)];
    const MbCommit *arrival = NULL;
    for (guint at = top; has_it[at];) {
        arrival = since->commits->pdata[at];
        if (at == place || !find_place(since, arrival->parents[0], &at))
            break;
    }
    return arrival;
}

bool mb_since_contains(const MbSince *since, MbOid tip, MbOid commit)
{
    guint top = 0;
    guint place = 0;
    if (!find_place(since, tip, &top) || !find_place(since, commit, &place) || place > top)
        return false;
    g_autofree bool *is_reached = mark_ancestors(since, top);
    return is_reached[place];
}
