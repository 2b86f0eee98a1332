/* Works out what rules make of one branch's tree. Each step makes a tree from the one before, and the edits are told by
 * comparing the first with the last. */
#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/compat/private.h"
#include "bot/jobs/survey.h"
#include "rules/compat/impose.h"

static void note_free(void *data)
{
    MbPinNote *note = data;
    g_free(note->path);
    g_free(note->text);
    g_free(note);
}

GPtrArray *mb_pin_notes_new(void)
{
    return g_ptr_array_new_with_free_func(note_free);
}

void mb_pin_notes_add(GPtrArray *notes, const char *path, unsigned line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const MbPinNote note = { g_strdup(path), line, g_strdup_vprintf(format, arguments) };
    va_end(arguments);
    g_ptr_array_add(notes, g_memdup2(&note, sizeof note));
}

void mb_pins_free(MbPins *pins)
{
    if (!pins)
        return;
    g_ptr_array_unref(pins->edits);
    g_ptr_array_unref(pins->clashes);
    g_ptr_array_unref(pins->obstacles);
    g_ptr_array_unref(pins->locks);
    g_ptr_array_unref(pins->remarks);
    g_free(pins);
}

bool mb_pins_write_file(MbRepo *repo, GPtrArray *edits, const char *path, MbMode mode, const char *text, GError **error)
{
    MbEntry entry = { .mode = mode == MB_MODE_ABSENT ? MB_MODE_FILE : mode };
    if (!mb_text_file_write(repo, text, &entry.id, error))
        return false;
    mb_files_add(edits, path, entry);
    return true;
}

static bool is_in_force(const MbPinRule *rule, MbPinRequest request)
{
    return rule->ban && mb_pin_rule_covers_branch(rule, request.branch.name);
}

static bool shares_package(const MbPinRule *rule, const GPtrArray *bans, GHashTable *aliases)
{
    for (guint i = 0; i < bans->len; i++)
        if (mb_ban_is_of(bans->pdata[i], rule->ban->package, aliases))
            return true;
    return false;
}

static bool lift(MbManifests *manifests, MbPins *pins, MbPinRequest request, GError **error)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (guint i = 0; request.keep && i < request.keep->len; i++) {
        MbPinRule *rule = request.keep->pdata[i];
        if (is_in_force(rule, request) && shares_package(rule, request.lift, manifests->config->compat.aliases))
            g_ptr_array_add(kept, rule);
    }
    request.keep = kept;

    g_autoptr(GPtrArray) edits = mb_files_new();
    if (!mb_pins_lift(manifests, request, edits, pins->remarks, error) ||
        !mb_tree_edit(manifests->repo, pins->tree, edits, &pins->tree, error))
        return false;
    for (guint i = 0; edits->len > 0 && i < kept->len; i++)
        if (!mb_pins_impose(manifests, pins, kept->pdata[i], edits, error))
            return false;
    return true;
}

/* Most files are left alone, and are not parsed again to find that out. */
static bool wants_edit(const MbManifest *file, MbPinRequest request)
{
    for (guint i = 0; i < file->dependencies->len; i++) {
        g_autofree char *range = request.edit(file->dependencies->pdata[i], request.edit_data);
        if (range)
            return true;
    }
    return false;
}

static bool edit(MbManifests *manifests, MbPins *pins, MbPinRequest request, GError **error)
{
    g_autoptr(GPtrArray) files = mb_manifests_list(manifests, pins->tree, error);
    g_autoptr(GPtrArray) edits = mb_files_new();
    for (guint i = 0; files && i < files->len; i++) {
        const MbManifest *file = files->pdata[i];
        if (!wants_edit(file, request))
            continue;
        g_autoptr(GError) fault = NULL;
        g_autofree char *text = mb_manifest_edit(file->read_as, file->text, request.edit, request.edit_data, &fault);
        if (!text)
            mb_pin_notes_add(pins->obstacles, file->path, 0, "cannot be edited: %s", fault->message);
        else if (!mb_pins_write_file(manifests->repo, edits, file->path, file->entry.mode, text, error))
            return false;
    }
    return files && mb_tree_edit(manifests->repo, pins->tree, edits, &pins->tree, error);
}

static const MbDependency *dependency_at(const MbManifest *file, guint index)
{
    return file && index < file->dependencies->len ? file->dependencies->pdata[index] : NULL;
}

static bool names_from(const MbManifest *file, guint index, const char *name)
{
    for (const MbDependency *dependency; (dependency = dependency_at(file, index)); index++)
        if (g_str_equal(dependency->name, name))
            return true;
    return false;
}

static const char *shown(const char *range)
{
    return *range ? range : "any release";
}

/* Either may be NULL. Edits add and remove entries, but never reorder them. */
static void tell_edits(MbPins *pins, const char *path, const MbManifest *before, const MbManifest *after)
{
    for (guint i = 0, j = 0;;) {
        const MbDependency *was = dependency_at(before, i);
        const MbDependency *now = dependency_at(after, j);
        if (was && now && g_str_equal(was->name, now->name)) {
            if (!g_str_equal(was->range, now->range))
                mb_pin_notes_add(pins->edits, path, mb_dependency_line(now, after->text), "%s: %s becomes %s",
                                 now->name, shown(was->range), shown(now->range));
            i++;
            j++;
        } else if (was && (!now || before->dependencies->len - i > after->dependencies->len - j ||
                           !names_from(after, j, was->name))) {
            mb_pin_notes_add(pins->edits, path, mb_dependency_line(was, before->text), "%s: %s is removed", was->name,
                             was->range);
            i++;
        } else if (now) {
            mb_pin_notes_add(pins->edits, path, mb_dependency_line(now, after->text), "%s: %s is added", now->name,
                             now->range);
            j++;
        } else {
            return;
        }
    }
}

/* Returns a table from a folder, as "" or "a/b/", to an array that lends the lock files in it. */
static GHashTable *index_locks(const GPtrArray *files)
{
    GHashTable *locks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < files->len; i++) {
        MbManifest *file = files->pdata[i];
        if (!file->refresh)
            continue;
        g_autofree char *folder = g_strndup(file->path, (size_t)(mb_format_file_name(file->path) - file->path));
        if (!g_hash_table_contains(locks, folder))
            g_hash_table_insert(locks, g_strdup(folder), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(locks, folder), file);
    }
    return locks;
}

/* A lock file stands beside the manifest at @path, or above it. @noted has the paths of those with a note. */
static void tell_stale_locks(MbPins *pins, GHashTable *locks, const char *path, GHashTable *noted)
{
    for (const char *rest = path; rest; rest = strchr(rest, '/'), rest = rest ? rest + 1 : NULL) {
        g_autofree char *folder = g_strndup(path, (size_t)(rest - path));
        const GPtrArray *here = g_hash_table_lookup(locks, folder);
        for (guint i = 0; here && i < here->len; i++) {
            const MbManifest *lock = here->pdata[i];
            if (mb_lock_follows(lock->path, path) && g_hash_table_add(noted, lock->path))
                mb_pin_notes_add(pins->locks, lock->path, 0, "goes stale; refresh it with: %s", lock->refresh);
        }
    }
}

static bool report(MbManifests *manifests, MbPins *pins, MbOid original, GError **error)
{
    g_autoptr(GPtrArray) changed = mb_tree_diff(manifests->repo, original, pins->tree, error);
    g_autoptr(GPtrArray) files = changed ? mb_manifests_list(manifests, original, error) : NULL;
    if (!files)
        return false;
    g_autoptr(GHashTable) locks = index_locks(files);
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) noted = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files->len; i++)
        g_hash_table_insert(by_path, ((MbManifest *)files->pdata[i])->path, files->pdata[i]);
    for (guint i = 0; i < pins->locks->len; i++)
        g_hash_table_add(noted, ((MbPinNote *)pins->locks->pdata[i])->path);

    for (guint i = 0; i < changed->len; i++) {
        const MbFile *file = changed->pdata[i];
        const MbManifest *after = NULL;
        if (file->entry.mode != MB_MODE_ABSENT &&
            !(after = mb_manifests_get(manifests, file->path, file->entry, error)))
            return false;
        tell_edits(pins, file->path, g_hash_table_lookup(by_path, file->path), after);
        tell_stale_locks(pins, locks, file->path, noted);
    }
    return true;
}

MbPins *mb_pins_work_out(MbManifests *manifests, MbPinRequest request, GError **error)
{
    g_autoptr(MbCommit) tip = mb_commit_read(manifests->repo, request.branch.tip, error);
    if (!tip)
        return NULL;
    g_autoptr(MbPins) pins = g_new(MbPins, 1);
    *pins = (MbPins){ .tip = tip->id,
                      .tree = tip->tree,
                      .edits = mb_pin_notes_new(),
                      .clashes = mb_pin_notes_new(),
                      .obstacles = mb_pin_notes_new(),
                      .locks = mb_pin_notes_new(),
                      .remarks = mb_pin_notes_new() };
    if ((request.lift && request.lift->len > 0 && !lift(manifests, pins, request, error)) ||
        (request.edit && !edit(manifests, pins, request, error)))
        return NULL;
    for (guint i = 0; request.impose && i < request.impose->len; i++) {
        const MbPinRule *rule = request.impose->pdata[i];
        if (is_in_force(rule, request) && !mb_pins_impose(manifests, pins, rule, NULL, error))
            return NULL;
    }
    pins->has_changed = !mb_oid_equal(pins->tree, tip->tree);
    return !pins->has_changed || report(manifests, pins, tip->tree, error) ? g_steal_pointer(&pins) : NULL;
}

static bool add_branch(MbProject *project, GPtrArray *branches, const char *name, GError **error)
{
    MbOid tip = MB_NO_OID;
    if (mb_branch_name_is_valid(name) && !mb_repo_branch_tip(project->repo, name, &tip, error))
        return false;
    if (!mb_oid_is_set(tip))
        return mb_fail(error, MB_ERROR_CONFIG, "branch '%s' does not exist; check its name, or push it first", name);
    mb_refs_add(branches, name, tip);
    return true;
}

GPtrArray *mb_pins_list_branches(MbProject *project, const char *only, GHashTable *frozen, GError **error)
{
    g_autoptr(GPtrArray) branches = mb_refs_new();
    if (only) {
        void *state = g_hash_table_lookup(project->config->branches.states, only);
        if (frozen && GPOINTER_TO_INT(state) == MB_STATE_FROZEN)
            g_hash_table_add(frozen, g_strdup(only));
        return add_branch(project, branches, only, error) ? g_steal_pointer(&branches) : NULL;
    }
    if (!project->default_branch) {
        mb_fail(error, MB_ERROR_CONFIG, "the repository has no default branch; name a branch with --branch");
        return NULL;
    }
    g_autoptr(MbChain) chain = mb_survey_chain(project->repo, project->config, project->default_branch, error);
    if (!chain)
        return NULL;
    for (guint i = 0; i < chain->links->len; i++) {
        const MbLink *link = chain->links->pdata[i];
        if (link->state != MB_STATE_CLOSED || g_str_equal(link->name, project->default_branch))
            mb_refs_add(branches, link->name, link->tip);
        if (frozen && link->state != MB_STATE_OPEN)
            g_hash_table_add(frozen, g_strdup(link->name));
    }
    if (mb_chain_find(chain, project->default_branch) < 0 &&
        !add_branch(project, branches, project->default_branch, error))
        return NULL;
    return g_steal_pointer(&branches);
}
