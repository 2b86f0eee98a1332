/* Searches history for the commit that opened a line of versions. */
#include "bot/jobs/release/past_bumps.h"

#include "bot/git/history.h"
#include "bot/jobs/survey/tree_version.h"

enum {
    HISTORY_LIMIT = 20000,
    MERGE_LIMIT = 20,
};

static bool read_line(MbRepo *repo, MbOid commit, MbNumber *line, GError **error)
{
    g_autofree char *version = NULL;
    if (!mb_tree_version(repo, commit, &version, error))
        return false;
    *line = mb_number_minor_line(mb_number_parse(version, "."));
    return true;
}

static bool is_on_line(MbRepo *repo, MbOid commit, MbNumber line, bool *is_on, GError **error)
{
    MbNumber found = { 0 };
    if (!read_line(repo, commit, &found, error))
        return false;
    *is_on = mb_number_is_set(found) && mb_number_compare(found, line) == 0;
    return true;
}

/* Returns the oldest of the first parents of @tip that are on @line. Strides double, then halve: few trees are read. */
static MbCommit *find_oldest(MbRepo *repo, MbOid tip, MbNumber line, GError **error)
{
    g_autoptr(GPtrArray) commits =
        mb_history_list(repo, (MbRange){ .tip = tip, .first_parent = true, .limit = HISTORY_LIMIT }, error);
    if (!commits)
        return NULL;
    guint on = 0;
    guint off = commits->len;
    while (on + 1 < off) {
        guint probe = MIN(2 * on + 1, (on + off) / 2);
        bool is_on = false;
        if (!is_on_line(repo, ((const MbCommit *)commits->pdata[probe])->id, line, &is_on, error))
            return NULL;
        *(is_on ? &on : &off) = probe;
    }
    return g_ptr_array_steal_index(commits, on);
}

bool mb_past_bump_find(MbRepo *repo, MbOid commit, MbPastBump *bump, GError **error)
{
    MbPastBump found = { 0 };
    if (!read_line(repo, commit, &found.step.to, error))
        return false;
    for (unsigned depth = 0; mb_number_is_set(found.step.to) && depth < MERGE_LIMIT; depth++) {
        g_autoptr(MbCommit) oldest = find_oldest(repo, commit, found.step.to, error);
        bool was_merged = false; /* then the bump itself is on the other side, without all that came along */
        if (!oldest ||
            (oldest->parent_count > 1 && !is_on_line(repo, oldest->parents[1], found.step.to, &was_merged, error)))
            return false;
        if (was_merged) {
            commit = oldest->parents[1];
            continue;
        }
        if (oldest->parent_count > 0 && !read_line(repo, oldest->parents[0], &found.step.from, error))
            return false;
        if (mb_number_precedes(found.step.from, found.step.to)) {
            found.before = oldest->parents[0];
            found.after = oldest->id;
        }
        break;
    }
    *bump = found;
    return true;
}
