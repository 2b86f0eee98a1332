/* Looks for the work of a newer branch in what is about to be merged into an older one. */
#include "bot/jobs/survey/swallow.h"

#include "bot/git/history.h"
#include "bot/jobs/survey.h"
#include "bot/jobs/survey/tree_version.h"
#include "rules/chain/names.h"
#include "rules/chain/swallowed.h"

/* How far back a branch with a suspect version is asked for its earlier ones. */
#define VERSION_HISTORY 1024

/* Samples the versions that a branch has declared, ever more thinly with age. */
static GPtrArray *read_earlier_versions(MbRepo *repo, MbOid tip, GError **error)
{
    const MbRange range = { .tip = tip, .first_parent = true, .limit = VERSION_HISTORY };
    g_autoptr(GPtrArray) history = mb_history_list(repo, range, error);
    if (!history)
        return NULL;
    g_autoptr(GPtrArray) versions = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 1; i < history->len; i += 1 + i / 8) {
        char *version = NULL;
        if (!mb_tree_version(repo, ((const MbCommit *)history->pdata[i])->tree, &version, error))
            return NULL;
        if (version)
            g_ptr_array_add(versions, version);
    }
    return g_steal_pointer(&versions);
}

static GArray *read_lines(const MbProject *project, GError **error)
{
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(project->repo, error);
    if (!branches)
        return NULL;
    GArray *lines = g_array_new(false, false, sizeof(MbNumber));
    for (unsigned i = 0; i < branches->len; i++) {
        MbNumber number = mb_survey_number(project->config, ((const MbRef *)branches->pdata[i])->name);
        if (mb_number_is_set(number))
            g_array_append_val(lines, number);
    }
    return lines;
}

static bool check_releases(MbRepo *repo, const MbSwallowFacts *facts, MbOid tip, char **finding, GError **error)
{
    g_autoptr(MbCommit) commit = mb_commit_read(repo, tip, error);
    g_autoptr(GPtrArray) releases = commit ? mb_survey_releases(repo, error) : NULL;
    if (!releases)
        return false;
    g_autoptr(GPtrArray) suspects = mb_swallowed_suspect_releases(facts, releases, commit->committer.time);
    for (unsigned i = 0; !*finding && i < suspects->len; i++) {
        const MbRelease *release = suspects->pdata[i];
        bool contained = false;
        if (!mb_history_contains(repo, tip, release->commit, &contained, error))
            return false;
        if (contained)
            *finding = mb_swallowed_by_release(facts, release);
    }
    return true;
}

static bool check_version_branch(const MbProject *project, MbTip source, MbNumber number, char **finding,
                                 GError **error)
{
    g_autofree char *version = NULL;
    g_autoptr(GArray) lines = read_lines(project, error);
    if (!lines || !mb_tree_version(project->repo, source.tip, &version, error))
        return false;

    const MbSwallowFacts facts = { { source.name, number, version }, lines };
    if (mb_swallowed_suspect_version(&facts)) {
        g_autoptr(GPtrArray) earlier = read_earlier_versions(project->repo, source.tip, error);
        if (!earlier)
            return false;
        *finding = mb_swallowed_by_version(&facts, earlier);
    }
    return *finding || check_releases(project->repo, &facts, source.tip, finding, error);
}

static bool is_newer(const MbProject *project, const char *branch, MbNumber than)
{
    MbNumber number = mb_survey_number(project->config, branch);
    if (mb_number_is_set(number))
        return mb_number_compare(than, number) < 0;
    return mb_name_is_trunk(branch) || g_strcmp0(branch, project->default_branch) == 0;
}

/* Stores the first branch newer than @target with which @range shares a commit. Ancestry is proof enough here, unlike
 * for a version branch, since no newer branch is cut from a topic branch. */
static bool find_shared(const MbProject *project, MbRange range, MbTip source, MbTip target, char **branch,
                        GError **error)
{
    MbNumber line = mb_survey_number(project->config, target.name);
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(project->repo, error);
    for (unsigned i = 0; branches && mb_number_is_set(line) && !*branch && i < branches->len; i++) {
        const MbRef *other = branches->pdata[i];
        if (g_str_equal(other->name, source.name) || !is_newer(project, other->name, line))
            continue;
        g_autoptr(GArray) bases = mb_history_merge_bases(project->repo, range.tip, other->commit, error);
        if (!bases)
            return false;
        for (unsigned j = 0; !*branch && j < bases->len; j++) {
            const MbRange shared = { g_array_index(bases, MbOid, j), { range.hidden[0], range.hidden[1] }, .limit = 1 };
            g_autoptr(GPtrArray) commits = mb_history_list(project->repo, shared, error);
            if (!commits)
                return false;
            if (commits->len > 0)
                *branch = g_strdup(other->name);
        }
    }
    return branches != NULL;
}

bool mb_swallow_check_source(const MbProject *project, MbTip source, MbTip target, char **finding, GError **error)
{
    MbNumber number = mb_survey_number(project->config, source.name);
    *finding = NULL;
    if (mb_number_is_set(number))
        return check_version_branch(project, source, number, finding, error);
    if (g_ptr_array_find_with_equal_func(project->config->branches.list, source.name, g_str_equal, NULL))
        return true;

    g_autofree char *newer = NULL;
    if (!find_shared(project, (MbRange){ .tip = source.tip, .hidden = { target.tip } }, source, target, &newer, error))
        return false;
    if (newer)
        *finding = g_strdup_printf("%s holds commits of %s, which is newer than %s.", source.name, newer, target.name);
    return true;
}

bool mb_swallow_check_head(const MbProject *project, MbOid head, MbTip source, MbTip target, char **finding,
                           GError **error)
{
    g_autofree char *newer = NULL;
    const MbRange added = { .tip = head, .hidden = { target.tip, source.tip } };
    if (!find_shared(project, added, source, target, &newer, error))
        return false;
    *finding = newer ? g_strdup_printf("people have added commits of the newer %s", newer) : NULL;
    return true;
}
