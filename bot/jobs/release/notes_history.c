/* Reads the commits that a release's notes may tell of, and those that earlier releases hold. */
#include "bot/jobs/release/notes_history.h"

#include "bot/git/history.h"
#include "bot/jobs/survey.h"
#include "bot/jobs/survey/tree_version.h"

enum {
    COPY_SEARCH = 3000, /* commits of the last release, in which the originals of cherry-picks are sought */
};

/* Unlike a line, 1.2 as a version comes before 1.2.1. */
static int compare_versions(MbNumber a, MbNumber b)
{
    for (; a.count < MB_NUMBER_PARTS; a.count++)
        a.parts[a.count] = 0;
    for (; b.count < MB_NUMBER_PARTS; b.count++)
        b.parts[b.count] = 0;
    return mb_number_compare(a, b);
}

static int highest_first(const void *a, const void *b)
{
    const MbRelease *one = *(MbRelease *const *)a;
    const MbRelease *other = *(MbRelease *const *)b;
    int order = compare_versions(other->number, one->number);
    return order ? order : strcmp(one->tag, other->tag);
}

/* Stores the line by the branch's name, the version, or else the tree. It stays unknown if none of them tells, or if
 * the tree's version is one that nobody keeps up. */
static bool find_line(MbProject *project, MbNotesQuery query, const GPtrArray *releases, MbNumber *line, GError **error)
{
    MbNumber version = mb_number_parse(query.version, ".");
    *line = mb_survey_number(project->config, query.branch);
    if (mb_number_is_set(version) && !mb_number_covers(*line, version))
        *line = mb_number_minor_line(version);
    if (mb_number_is_set(*line))
        return true;
    g_autofree char *declared = NULL;
    if (!mb_tree_version(project->repo, query.commit, &declared, error))
        return false;
    MbNumber by_tree = mb_number_minor_line(mb_number_parse(declared, "."));
    bool is_stale = false;
    for (guint i = 0; i < releases->len && !is_stale; i++) {
        const MbRelease *release = releases->pdata[i];
        if (mb_number_precedes(by_tree, release->number) &&
            !mb_history_contains(project->repo, query.commit, release->commit, &is_stale, error))
            return false;
    }
    *line = is_stale ? (MbNumber){ 0 } : by_tree;
    return true;
}

/* Leaves in @releases those that come before the one in question. Once that has its tag, its notes stay as they are,
 * whatever older lines release later. */
static bool keep_earlier(MbRepo *repo, MbNotesQuery query, MbNumber line, GPtrArray *releases, GError **error)
{
    MbNumber version = mb_number_parse(query.version, ".");
    int64_t tagged = INT64_MAX;
    for (guint i = 0; i < releases->len;) {
        const MbRelease *release = releases->pdata[i];
        int order = mb_number_is_set(version)                   ? compare_versions(release->number, version)
                    : mb_number_precedes(line, release->number) ? 1
                                                                : -1;
        tagged = order == 0 ? release->time : tagged;
        bool is_earlier = order < 0;
        if (is_earlier && release->time > tagged && !mb_number_covers(line, release->number) &&
            !mb_history_contains(repo, query.commit, release->commit, &is_earlier, error))
            return false;
        if (is_earlier)
            i++;
        else
            g_ptr_array_remove_index(releases, i);
    }
    return true;
}

/* Lends the line's last release, or else the first of the line before it; NULL if there is none. */
static const MbRelease *find_start(const GPtrArray *releases, MbNumber line)
{
    const MbRelease *start = releases->len ? releases->pdata[0] : NULL;
    if (!start || !mb_number_is_set(line) || mb_number_covers(line, start->number))
        return start;
    MbNumber before = mb_number_minor_line(start->number);
    for (guint i = 1; i < releases->len && mb_number_covers(before, ((MbRelease *)releases->pdata[i])->number); i++)
        start = releases->pdata[i];
    return start;
}

/* A cherry-pick keeps its author's time, so no release before that time can hold a copy. */
static int64_t find_earliest_time(const GPtrArray *commits)
{
    int64_t time = INT64_MAX;
    for (guint i = 0; i < commits->len; i++) {
        const MbCommit *commit = commits->pdata[i];
        time = MIN(time, MIN(commit->author.time, commit->committer.time));
    }
    return time - MB_DAY;
}

static bool add_released(MbRepo *repo, MbRange range, GHashTable *seen, GPtrArray *released, GError **error)
{
    g_autoptr(GPtrArray) commits = mb_history_list(repo, range, error);
    for (guint i = 0; commits && i < commits->len; i++) {
        MbCommit *commit = commits->pdata[i];
        if (!g_hash_table_contains(seen, commit->id.hex)) {
            g_hash_table_add(seen, commit->id.hex);
            g_ptr_array_add(released, g_steal_pointer(&commits->pdata[i]));
        }
    }
    return commits != NULL;
}

bool mb_notes_history_read(MbProject *project, MbNotesQuery query, MbNotesHistory *history, GError **error)
{
    MbRepo *repo = project->repo;
    g_autoptr(GPtrArray) releases = mb_survey_releases(repo, error);
    MbNumber line;
    if (!releases)
        return false;
    g_ptr_array_sort(releases, highest_first);
    if (!find_line(project, query, releases, &line, error) || !keep_earlier(repo, query, line, releases, error))
        return false;
    const MbRelease *start = find_start(releases, line);
    const MbOid floor = start ? start->commit : MB_NO_OID;
    history->since = start ? g_strdup(start->tag) : NULL;
    history->released = g_ptr_array_new_with_free_func((GDestroyNotify)mb_commit_free);
    history->commits = mb_history_list(repo, (MbRange){ .tip = query.commit, .hidden = { floor } }, error);
    if (!history->commits || !start)
        return history->commits != NULL;

    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    if (!add_released(repo, (MbRange){ .tip = floor, .limit = COPY_SEARCH }, seen, history->released, error))
        return false;
    int64_t earliest = find_earliest_time(history->commits);
    for (guint i = 0; i < releases->len; i++) {
        const MbRelease *release = releases->pdata[i];
        if (release->time >= earliest && !g_hash_table_contains(seen, release->commit.hex) &&
            (!query.with_older || mb_number_covers(line, release->number)) &&
            !add_released(repo, (MbRange){ .tip = release->commit, .hidden = { floor } }, seen, history->released,
                          error))
            return false;
    }
    return true;
}

void mb_notes_history_clear(MbNotesHistory *history)
{
    g_clear_pointer(&history->since, g_free);
    g_clear_pointer(&history->commits, g_ptr_array_unref);
    g_clear_pointer(&history->released, g_ptr_array_unref);
}
