/* Gathers the evidence for a bump from a repository, and writes the new tree. */
#include "bot/jobs/release/bump.h"

#include "bot/git/tree.h"
#include "bot/jobs/release/past_bumps.h"
#include "bot/jobs/survey.h"
#include "rules/chain/declared.h"
#include "rules/release/own.h"
#include "rules/release/rewrite.h"

enum {
    FILE_SIZE_LIMIT = 4 * 1024 * 1024,
    LESSON_SIZE_LIMIT = 512 * 1024,
    LESSON_FILE_LIMIT = 5000,
};

typedef struct {
    MbRepo *repo;
    const MbConfig *config;
    MbBumpPlan plan;
    MbLessons *lessons;
    MbPastBump last;
    const MbRef *sibling; /* the newest version branch, if refs to the trunk are to move; else NULL */
} Job;

void mb_bump_free(MbBump *bump)
{
    if (!bump)
        return;
    g_ptr_array_unref(bump->paths);
    g_ptr_array_unref(bump->left);
    g_free(bump);
}

static bool check_version(const char *version, GError **error)
{
    static MbPattern *whole;
    return mb_pattern_search(&whole, "^\\d{1,9}\\.(?:\\d{1,9}(?!\\d)|x)[\\w.+-]*\\z", version) ||
           mb_fail(error, MB_ERROR_CONFIG, "'%.60s' is not a version; give one such as 1.5.0 or 26.02.00", version);
}

/* Evidence that cannot be read is only evidence less. */
static void learn_file(const Job *job, const MbPastBump *bump, const char *path)
{
    if (!mb_oid_is_set(bump->after) || mb_own_is_lock(path) || mb_own_classify(path) == MB_PLACE_RECORD)
        return;
    g_autofree char *was = mb_text_file_find(job->repo, bump->before, path, LESSON_SIZE_LIMIT);
    g_autofree char *now = was ? mb_text_file_find(job->repo, bump->after, path, LESSON_SIZE_LIMIT) : NULL;
    if (now)
        mb_lessons_learn(job->lessons, bump->step, path, was, now);
}

static bool learn_changes(const Job *job, const MbPastBump *bump, GError **error)
{
    if (!mb_oid_is_set(bump->after))
        return true;
    g_autoptr(GPtrArray) files = mb_tree_diff(job->repo, bump->before, bump->after, error);
    for (guint i = 0; files && i < MIN(files->len, LESSON_FILE_LIMIT); i++)
        learn_file(job, bump, ((const MbFile *)files->pdata[i])->path);
    return files != NULL;
}

static bool learn_bumps(Job *job, MbOid commit, GError **error)
{
    MbPastBump earlier = { 0 };
    if (!mb_past_bump_find(job->repo, commit, &job->last, error) ||
        (mb_oid_is_set(job->last.before) && !mb_past_bump_find(job->repo, job->last.before, &earlier, error)))
        return false;
    job->last.step.is_last = true;
    return learn_changes(job, &job->last, error) && learn_changes(job, &earlier, error);
}

/* Lends the version branch that was cut last before this one. */
static const MbRef *find_sibling(const Job *job, const GPtrArray *branches)
{
    const MbRef *sibling = NULL;
    if (!job->plan.old_branch || mb_number_is_set(mb_survey_number(job->config, job->plan.old_branch)))
        return NULL;
    for (guint i = 0; i < branches->len; i++) {
        const MbRef *branch = branches->pdata[i];
        const MbNumber number = mb_survey_number(job->config, branch->name);
        if (mb_number_precedes(number, mb_number_parse(job->plan.to, ".")) &&
            (!sibling || mb_number_compare(mb_survey_number(job->config, sibling->name), number) < 0))
            sibling = branch;
    }
    return sibling;
}

/* A package with another version, now or after the last bump, is released on its own. */
static bool steps_along(const Job *job, const char *path, const char *text)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *version = mb_declared_version(name, text);
    if (version && !mb_number_covers(mb_number_parse(version, "."), mb_number_parse(job->plan.from, ".")))
        return false;
    if (!version || mb_token_has_qualifier(version))
        return true;
    g_autofree char *then =
        mb_oid_is_set(job->last.after) ? mb_text_file_find(job->repo, job->last.after, path, LESSON_SIZE_LIMIT) : NULL;
    g_autofree char *old = then ? mb_declared_version(name, then) : NULL;
    return old ? mb_number_covers(job->last.step.to, mb_number_parse(old, ".")) : !mb_own_may_be_copy(path);
}

static void find_names(const Job *job, const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        const MbFile *file = files->pdata[i];
        if (!mb_own_is_manifest(file->path) || mb_own_classify(file->path) == MB_PLACE_FOREIGN)
            continue;
        g_autofree char *text = mb_text_file_read(job->repo, file->entry, LESSON_SIZE_LIMIT, NULL);
        bool is_module = mb_own_classify(file->path) == MB_PLACE_OWN || g_str_has_suffix(file->path, "pom.xml");
        if (text && is_module && steps_along(job, file->path, text))
            mb_own_add_names(job->plan.names, file->path, text);
    }
}

/* Returns the files that may change, and learns what was done to each of them before. */
static GPtrArray *study(const Job *job, const GPtrArray *files, GError **error)
{
    g_auto(GStrv) needles = mb_bump_list_needles(&job->plan);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++) {
        MbFile *file = files->pdata[i];
        g_autoptr(GError) failure = NULL;
        g_autofree char *text = mb_text_file_read(job->repo, file->entry, FILE_SIZE_LIMIT, &failure);
        if (!text && failure->code != MB_ERROR_CONFIG) { /* links, binary and huge files are passed over */
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        bool matches = text && mb_mentions_may_hold(text, (const char *const *)needles);
        if (matches || (text && mb_rewrites_cover(job->config->release.rewrite, file->path)))
            g_ptr_array_add(candidates, file);
        if (matches && !g_str_equal(job->plan.from, job->plan.to))
            learn_file(job, &job->last, file->path);
        g_autofree char *cut = matches && job->sibling
                                   ? mb_text_file_find(job->repo, job->sibling->commit, file->path, LESSON_SIZE_LIMIT)
                                   : NULL;
        if (cut)
            mb_lessons_learn_refs(job->lessons, file->path, cut, job->sibling->name, job->plan.old_branch);
    }
    return g_steal_pointer(&candidates);
}

/* The project's rules go first, so that what they rewrite is not listed as left. */
static char *rewrite(const Job *job, const char *path, const char *text, GPtrArray *left, GError **error)
{
    if (mb_patterns_test(job->config->release.ignore, path))
        return mb_bump_text(&job->plan, path, text, "release.ignore names the file", left);
    g_autofree char *ruled =
        mb_rewrites_apply(job->config->release.rewrite, path, text, job->plan.to, job->plan.new_branch, error);
    const char *hold = job->config->release.detect == MB_SWITCH_OFF ? "no rule of release.rewrite changes it" : NULL;
    return ruled ? mb_bump_text(&job->plan, path, ruled, hold, left) : NULL;
}

static MbBump *write_tree(const Job *job, MbOid commit, const GPtrArray *candidates, GError **error)
{
    g_autoptr(MbBump) bump = g_new(MbBump, 1);
    *bump = (MbBump){ MB_NO_OID, g_ptr_array_new_with_free_func(g_free), mb_left_new() };
    g_autoptr(GPtrArray) edits = mb_files_new();
    for (guint i = 0; i < candidates->len; i++) {
        const MbFile *file = candidates->pdata[i];
        g_autofree char *text = mb_text_file_read(job->repo, file->entry, FILE_SIZE_LIMIT, error);
        g_autofree char *result = text ? rewrite(job, file->path, text, bump->left, error) : NULL;
        MbEntry entry = file->entry;
        if (result && g_str_equal(result, text))
            continue;
        if (!result || !mb_text_file_write(job->repo, result, &entry.id, error))
            return NULL;
        mb_files_add(edits, file->path, entry);
        g_ptr_array_add(bump->paths, g_strdup(file->path));
    }
    return mb_tree_edit(job->repo, commit, edits, &bump->tree, error) ? g_steal_pointer(&bump) : NULL;
}

MbBump *mb_bump(MbRepo *repo, const MbConfig *config, MbBumpQuery query, GError **error)
{
    if (!check_version(query.from, error) || !check_version(query.to, error))
        return NULL;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(MbLessons) lessons = mb_lessons_new();
    Job job = {
        repo, config, { query.from, query.to, query.old_branch, query.new_branch, names, lessons }, .lessons = lessons
    };
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(repo, error);
    g_autoptr(GPtrArray) files = branches ? mb_tree_diff(repo, MB_NO_OID, query.commit, error) : NULL;
    if (!files || !learn_bumps(&job, query.commit, error))
        return NULL;
    job.sibling = find_sibling(&job, branches);
    find_names(&job, files);
    g_autoptr(GPtrArray) candidates = study(&job, files, error);
    return candidates ? write_tree(&job, query.commit, candidates, error) : NULL;
}
