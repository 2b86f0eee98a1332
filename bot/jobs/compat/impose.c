/* Imposes one rule on a tree: on every manifest that names its package, or else through a new entry. */
#include "rules/compat/impose.h"
#include "bot/git/tree.h"
#include "bot/jobs/compat/private.h"
#include "rules/versions/pep508.h"

#define NPM_MANIFEST "package.json"

typedef struct {
    MbManifests *manifests;
    MbPins *pins;
    const MbPinRule *rule;
    const GPtrArray *only;
    const GPtrArray *files;
    GPtrArray *edits;
    bool is_named;
    bool is_kept_out; /* by some line already */
} Job;

/* The wheels of two CUDA majors are one package to any other rule. */
static bool speaks_of(const Job *job, const MbDependency *dependency)
{
    const MbBan *ban = job->rule->ban;
    if (job->rule->kind != MB_PIN_CUDA_DRIVER)
        return mb_ban_names(ban, dependency, job->manifests->config->compat.aliases);
    g_autofree char *name = mb_python_name_normalize(dependency->name);
    return g_str_equal(name, ban->package) && mb_ban_applies(ban, dependency->dialect);
}

static bool may_touch(const Job *job, const char *path)
{
    for (guint i = 0; job->only && i < job->only->len; i++)
        if (g_str_equal(((const MbFile *)job->only->pdata[i])->path, path))
            return true;
    return !job->only;
}

/* A package that no manifest names has no range, so any release of it may come. */
static bool condition_holds(const Job *job)
{
    const MbBan *when = job->rule->when;
    bool is_named = false;
    for (guint i = 0; when && i < job->files->len; i++) {
        const MbManifest *file = job->files->pdata[i];
        for (guint j = 0; j < file->dependencies->len; j++) {
            const MbDependency *dependency = file->dependencies->pdata[j];
            if (!mb_ban_names(when, dependency, job->manifests->config->compat.aliases))
                continue;
            if (mb_ban_overlaps(when, dependency->dialect, dependency->range))
                return true;
            is_named = true;
        }
    }
    return !is_named;
}

static bool mentions(const char *text, const char *package)
{
    const char *artifact = strrchr(package, ':');
    g_autofree char *plain = mb_python_name_normalize(text);
    g_autofree char *name = mb_python_name_normalize(artifact ? artifact + 1 : package);
    return strstr(plain, name) != NULL;
}

/* Reports what stands in the way in @file, and returns whether it has a range to edit. */
static bool examine(Job *job, const MbManifest *file)
{
    const MbBan *ban = job->rule->ban;
    if (file->fault && !file->refresh && (!file->text || mentions(file->text, ban->package)))
        mb_pin_notes_add(file->text ? job->pins->obstacles : job->pins->remarks, file->path, 0, "cannot be read: %s",
                         file->fault);
    bool needs_edit = false;
    for (guint i = 0; i < file->dependencies->len; i++) {
        const MbDependency *dependency = file->dependencies->pdata[i];
        if (!speaks_of(job, dependency))
            continue;
        job->is_named = true;
        g_autoptr(GError) fault = NULL;
        g_autofree char *range = mb_manifests_exclude(job->manifests, ban, dependency, &fault);
        bool is_kept_out = g_strcmp0(range, dependency->range) == 0;
        job->is_kept_out |= is_kept_out;
        if (is_kept_out || !may_touch(job, file->path))
            continue;
        unsigned line = mb_dependency_line(dependency, file->text);
        if (dependency->obstacle)
            mb_pin_notes_add(job->pins->obstacles, file->path, line, "%s cannot be edited: %s", dependency->name,
                             dependency->obstacle);
        else if (!range)
            mb_pin_notes_add(job->pins->clashes, file->path, line, "%s %.100s cannot keep out %s: %s", dependency->name,
                             dependency->range, ban->text, fault->message);
        else
            needs_edit = true;
    }
    return needs_edit;
}

static char *exclude(const MbDependency *dependency, void *data)
{
    const Job *job = data;
    if (dependency->obstacle || !speaks_of(job, dependency))
        return NULL;
    return mb_manifests_exclude(job->manifests, job->rule->ban, dependency, NULL);
}

/* Takes the outcome of an edit: a @text, or a @fault. */
static bool keep_edit(Job *job, const char *path, MbMode mode, const char *text, const GError *fault, GError **error)
{
    if (text)
        return mb_pins_write_file(job->manifests->repo, job->edits, path, mode, text, error);
    mb_pin_notes_add(job->pins->obstacles, path, 0, "cannot be edited: %s", fault->message);
    return true;
}

static const MbManifest *find_file(const Job *job, const char *path)
{
    for (guint i = 0; i < job->files->len; i++) {
        const MbManifest *file = job->files->pdata[i];
        if (g_str_equal(file->path, path))
            return file;
    }
    return NULL;
}

/* The configured one, else the one at the root, else the only one. */
static const char *find_constraints(const Job *job)
{
    static MbPattern *usual;
    mb_pattern_builtin(&usual, "(?i)(?:^|/)[\\w.-]*constraints?[\\w.-]*\\.(?:txt|in)$", MB_PATTERN_SEARCH);
    if (job->manifests->config->compat.constraints)
        return job->manifests->config->compat.constraints;
    const char *path = NULL;
    unsigned count = 0;
    for (guint i = 0; i < job->files->len; i++) {
        const MbManifest *file = job->files->pdata[i];
        if (file->refresh || !mb_pattern_test(usual, file->path))
            continue;
        if (g_str_equal(file->path, MB_CONSTRAINTS_FILE))
            return file->path;
        path = file->path;
        count++;
    }
    return count == 1 ? path : job->rule->kind == MB_PIN_CUDA_DRIVER ? MB_CONSTRAINTS_FILE : NULL;
}

/* A plain name is npm's if its lock file holds it, or if the tree has nothing else. */
static bool belongs_to_npm(const Job *job)
{
    const MbBan *ban = job->rule->ban;
    if (ban->family != MB_FAMILY_ANY || job->rule->kind == MB_PIN_CUDA_DRIVER)
        return ban->family == MB_FAMILY_NPM;
    bool has_others = job->manifests->config->compat.constraints != NULL;
    for (guint i = 0; i < job->files->len; i++) {
        const MbManifest *file = job->files->pdata[i];
        if (file->refresh && file->text && mb_lock_follows(file->path, NPM_MANIFEST)) {
            g_autoptr(GPtrArray) versions = mb_lock_find_versions(file->path, file->text, ban->package, NULL);
            if (versions->len > 0)
                return true;
        }
        has_others |= g_str_has_suffix(file->path, MB_CONSTRAINTS_FILE);
        for (guint j = 0; j < file->dependencies->len; j++)
            has_others |= ((const MbDependency *)file->dependencies->pdata[j])->dialect != MB_DIALECT_NPM;
    }
    return !has_others && find_file(job, NPM_MANIFEST);
}

static bool add_entry(Job *job, GError **error)
{
    const MbBan *ban = job->rule->ban;
    bool is_npm = belongs_to_npm(job);
    const char *path = is_npm ? NPM_MANIFEST : ban->family == MB_FAMILY_MAVEN ? NULL : find_constraints(job);
    const MbManifest *file = path ? find_file(job, path) : NULL;
    if (!path || (is_npm && !file)) {
        if (!job->only)
            mb_pin_notes_add(job->pins->remarks, "", 0, "no manifest names %s, and %s", ban->package,
                             is_npm ? "there is no package.json at the root for an override"
                             : ban->family == MB_FAMILY_MAVEN
                                 ? "it would have to be added to dependencyManagement"
                                 : "there is no constraints file to put it in; name one in compat.constraints");
        return true;
    }
    if (!may_touch(job, path))
        return true;
    MbEntry entry;
    if (!mb_tree_find(job->manifests->repo, job->pins->tree, path, &entry, error))
        return false;
    if (file ? file->refresh || file->fault : entry.mode != MB_MODE_ABSENT) {
        mb_pin_notes_add(job->pins->obstacles, path, 0,
                         "cannot take an entry for %s: it is generated, ignored, unreadable or no plain file",
                         ban->package);
        return true;
    }

    g_autoptr(GError) fault = NULL;
    g_autofree char *range = mb_ban_exclude(ban, is_npm ? MB_DIALECT_NPM : MB_DIALECT_PEP440, "", &fault);
    g_autofree char *text = !range   ? NULL
                            : is_npm ? mb_overrides_set(file->text, ban->package, range, &fault)
                                     : mb_constraints_set(file ? file->text : "", ban->package, range);
    if (!file)
        mb_pin_notes_add(job->pins->remarks, path, 0, "is new, and holds only where it is given to pip or uv with -c");
    return keep_edit(job, path, entry.mode, text, fault, error);
}

static void examine_lock(Job *job, const MbManifest *file)
{
    const MbBan *ban = job->rule->ban;
    g_autofree char *directory = g_path_get_dirname(file->path);
    g_autofree char *neighbour = g_strconcat(directory, "/" NPM_MANIFEST, NULL);
    bool is_npm = mb_lock_follows(file->path, g_str_equal(directory, ".") ? NPM_MANIFEST : neighbour);
    if (!mb_ban_applies(ban, is_npm ? MB_DIALECT_NPM : MB_DIALECT_PEP440))
        return;
    g_autoptr(GPtrArray) versions =
        mb_lock_find_versions(file->path, file->text, ban->package, job->manifests->config->compat.aliases);
    for (guint i = 0; i < versions->len; i++)
        if (mb_ban_covers(ban, is_npm ? MB_SCHEME_SEMVER : MB_SCHEME_PEP440, versions->pdata[i]))
            mb_pin_notes_add(job->pins->locks, file->path, 0, "holds %s %s; refresh it with: %s", ban->package,
                             (const char *)versions->pdata[i], file->refresh);
}

bool mb_pins_impose(MbManifests *manifests, MbPins *pins, const MbPinRule *rule, const GPtrArray *only, GError **error)
{
    g_autoptr(GPtrArray) files = mb_manifests_list(manifests, pins->tree, error);
    g_autoptr(GPtrArray) edits = mb_files_new();
    Job job = { manifests, pins, rule, only, files, edits, false, false };
    if (!files)
        return false;
    if (!condition_holds(&job)) {
        mb_pin_notes_add(pins->remarks, "", 0, "%s needs no pin here, where no range admits %s", rule->ban->text,
                         rule->when->text);
        return true;
    }

    guint clashes = pins->clashes->len;
    guint obstacles = pins->obstacles->len;
    for (guint i = 0; i < files->len; i++) {
        const MbManifest *file = files->pdata[i];
        if (file->refresh && file->text && !only)
            examine_lock(&job, file);
        if (!examine(&job, file))
            continue;
        g_autoptr(GError) fault = NULL;
        g_autofree char *text = mb_manifest_edit(file->read_as, file->text, exclude, &job, &fault);
        if (!keep_edit(&job, file->path, file->entry.mode, text, fault, error))
            return false;
    }
    if (!job.is_named && !add_entry(&job, error))
        return false;
    pins->is_obstructed |= pins->obstacles->len > obstacles && edits->len == 0 && !job.is_kept_out;
    return pins->clashes->len > clashes || mb_tree_edit(manifests->repo, pins->tree, edits, &pins->tree, error);
}
