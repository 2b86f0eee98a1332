/* Observes what the two sides of a merge call their own version. */
#include "bot/jobs/plan/learn.h"

#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/survey.h"
#include "bot/jobs/survey/tree_version.h"

enum {
    FILE_SIZE_LIMIT = 512 * 1024,
    FILE_LIMIT = 20000,
    OWN_HISTORY_LIMIT = 10000,
    BUMP_SEARCH_LIMIT = 200, /* a branch gets its version among its first commits */
};

MbVersions *mb_learn_ends(MbRepo *repo, const MbConfig *config, MbTip target, MbTip source, GError **error)
{
    g_autofree char *source_version = NULL;
    g_autofree char *target_version = NULL;
    if (!mb_tree_version(repo, source.tip, &source_version, error) ||
        !mb_tree_version(repo, target.tip, &target_version, error))
        return NULL;
    return mb_versions_new((MbVersionEnd){ source.name, mb_survey_number(config, source.name), source_version },
                           (MbVersionEnd){ target.name, mb_survey_number(config, target.name), target_version });
}

/* Evidence that cannot be read is only evidence less, so a file that is large, binary or missing is passed over. */
static bool learn_from(MbRepo *repo, MbOid before, MbOid after, bool in_bump, MbVersions *versions, GError **error)
{
    g_autoptr(GPtrArray) files = mb_tree_diff(repo, before, after, error);
    for (guint i = 0; files && i < MIN(files->len, FILE_LIMIT); i++) {
        const MbFile *file = files->pdata[i];
        g_autofree char *was = mb_text_file_find(repo, before, file->path, FILE_SIZE_LIMIT);
        bool tells = was && (in_bump || mb_versions_mentions_source(versions, was));
        g_autofree char *now = tells ? mb_text_file_read(repo, file->entry, FILE_SIZE_LIMIT, NULL) : NULL;
        if (now)
            mb_versions_learn(versions, file->path, was, now, in_bump);
    }
    return files != NULL;
}

static bool is_bump(MbRepo *repo, const MbCommit *commit, const MbVersions *versions, bool *bumps, GError **error)
{
    g_autoptr(GPtrArray) files = mb_tree_diff(repo, commit->parents[0], commit->tree, error);
    for (guint i = 0; files && i < files->len && !*bumps; i++) {
        const MbFile *file = files->pdata[i];
        if (!mb_versions_may_declare(versions, file->path))
            continue;
        g_autofree char *was = mb_text_file_find(repo, commit->parents[0], file->path, FILE_SIZE_LIMIT);
        g_autofree char *now = mb_text_file_read(repo, file->entry, FILE_SIZE_LIMIT, NULL);
        *bumps = was && now && mb_versions_is_bump(versions, file->path, was, now);
    }
    return files != NULL;
}

static bool learn_from_bump(MbRepo *repo, MbTip target, MbTip source, MbVersions *versions, GError **error)
{
    const MbRange own = {
        .tip = target.tip, .hidden = { source.tip }, .first_parent = true, .limit = OWN_HISTORY_LIMIT
    };
    g_autoptr(GPtrArray) commits = mb_history_list(repo, own, error);
    for (guint age = 0; commits && age < MIN(commits->len, BUMP_SEARCH_LIMIT); age++) {
        const MbCommit *commit = commits->pdata[commits->len - 1 - age];
        bool bumps = false;
        if (commit->parent_count > 0 && !is_bump(repo, commit, versions, &bumps, error))
            return false;
        if (bumps)
            return learn_from(repo, commit->parents[0], commit->tree, true, versions, error);
    }
    return commits != NULL;
}

bool mb_learn_steps(MbRepo *repo, MbTip target, MbTip source, MbVersions *versions, GError **error)
{
    g_autoptr(GArray) bases = mb_history_merge_bases(repo, target.tip, source.tip, error);
    if (!bases || !learn_from_bump(repo, target, source, versions, error) ||
        (bases->len > 0 && !learn_from(repo, g_array_index(bases, MbOid, 0), target.tip, false, versions, error)))
        return false;
    mb_versions_conclude(versions);
    return true;
}
