/* Takes out of manifests what mergebot put in for some bans. Each dependency that keeps a ban out is followed back to
 * the commit in which it began to:
 *
 * 1. If that commit is not mergebot's, people set the bound, and it stays.
 * 2. If pinning the range from before that commit gives today's, the bytes from before come back.
 * 3. Otherwise the range has changed since, and only the ban's own clauses go. */
#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/compat/private.h"
#include "rules/compat/impose.h"

enum {
    BAN_LIMIT = 64, /* for one package: the bits of a BanSet */
    STEP_LIMIT = 2000,
};

typedef uint64_t BanSet;

/* One dependency in one commit. */
typedef struct {
    MbOid commit;
    const MbManifest *file;         /* NULL if there is none */
    const MbDependency *dependency; /* NULL if the file lacks it */
} Sighting;

typedef struct {
    MbManifests *manifests;
    const GPtrArray *keep;
    GHashTable *changes; /* a commit and a path to the MbCommit that last changed it, or to NULL */
    GPtrArray *bans;     /* those that name the dependency at hand */
    BanSet owned;        /* of them, those whose bounds are mergebot's */
    GArray *formers;     /* Sightings from before such a bound, newest first */
    bool was_added;      /* the entry itself is mergebot's */
} Trace;

static BanSet bans_kept_out(const Trace *trace, const MbDependency *dependency)
{
    BanSet set = 0;
    for (guint i = 0; dependency && i < trace->bans->len; i++)
        set |= (BanSet)mb_ban_is_kept_out(trace->bans->pdata[i], dependency) << i;
    return set;
}

static char *line_of(const MbManifest *file, const MbDependency *dependency)
{
    size_t start = dependency->start;
    while (start > 0 && file->text[start - 1] != '\n')
        start--;
    return g_strstrip(g_strndup(file->text + start, strcspn(file->text + start, "\n")));
}

static GPtrArray *list_namesakes(const MbManifest *file, const MbDependency *dependency)
{
    GPtrArray *namesakes = g_ptr_array_new();
    for (guint i = 0; i < file->dependencies->len; i++) {
        MbDependency *other = file->dependencies->pdata[i];
        if (g_ascii_strcasecmp(other->name, dependency->name) == 0)
            g_ptr_array_add(namesakes, other);
    }
    return namesakes;
}

/* By its place among those of its name or, where their number has changed, by its line. */
static const MbDependency *find_counterpart(Sighting now, const MbManifest *file)
{
    g_autoptr(GPtrArray) ours = list_namesakes(now.file, now.dependency);
    g_autoptr(GPtrArray) theirs = list_namesakes(file, now.dependency);
    guint index = 0;
    if (ours->len == theirs->len && g_ptr_array_find(ours, now.dependency, &index))
        return theirs->pdata[index];
    g_autofree char *line = line_of(now.file, now.dependency);
    for (guint i = 0; i < theirs->len; i++) {
        g_autofree char *other = line_of(file, theirs->pdata[i]);
        if (g_str_equal(line, other))
            return theirs->pdata[i];
    }
    return NULL;
}

static bool look_in(const Trace *trace, Sighting now, const char *path, MbEntry entry, Sighting *before, GError **error)
{
    before->file = mb_manifests_get(trace->manifests, path, entry, error);
    before->dependency = before->file ? find_counterpart(now, before->file) : NULL;
    return before->file != NULL;
}

/* Finds @now's dependency in @parent of @commit: in the same file, or in one that the commit renamed. */
static bool look_back(const Trace *trace, Sighting now, MbOid commit, MbOid parent, Sighting *before, GError **error)
{
    MbRepo *repo = trace->manifests->repo;
    *before = (Sighting){ .commit = parent };
    MbEntry entry;
    if (!mb_tree_find(repo, parent, now.file->path, &entry, error))
        return false;
    if (entry.mode != MB_MODE_ABSENT)
        return look_in(trace, now, now.file->path, entry, before, error);

    g_autoptr(GPtrArray) changed = mb_tree_diff(repo, parent, commit, error);
    for (guint i = 0; changed && i < changed->len; i++) {
        const MbFile *gone = changed->pdata[i];
        Sighting renamed = *before;
        if (gone->entry.mode != MB_MODE_ABSENT || !mb_manifests_read_as(trace->manifests->config, gone->path))
            continue;
        if (!mb_tree_find(repo, parent, gone->path, &entry, error) ||
            !look_in(trace, now, gone->path, entry, &renamed, error))
            return false;
        if (renamed.dependency && g_str_equal(renamed.dependency->range, now.dependency->range)) {
            *before = renamed;
            break;
        }
    }
    return changed != NULL;
}

static bool config_mentions(MbRepo *repo, MbOid commit, const MbBan *ban)
{
    const char *path = NULL;
    MbEntry entry;
    g_autofree char *text = mb_project_find_config(repo, commit, &path, &entry, NULL)
                                ? mb_text_file_read(repo, entry, MB_CONFIG_SIZE_LIMIT, NULL)
                                : NULL;
    return text && strstr(text, ban->text);
}

/* By its title or, if whoever squashed it wrote another, by the rule that came with it. */
static bool is_ours(const Trace *trace, const MbCommit *commit)
{
    MbRepo *repo = trace->manifests->repo;
    for (guint i = 0; i < trace->bans->len; i++)
        if (config_mentions(repo, commit->id, trace->bans->pdata[i]) &&
            !config_mentions(repo, commit->parents[0], trace->bans->pdata[i]))
            return true;
    return strstr(commit->message, MB_PINS_MARK) != NULL;
}

/* Lends the commit in *commit; NULL where history ends. */
static bool find_change(Trace *trace, MbOid tip, const MbManifest *file, const MbCommit **commit, GError **error)
{
    g_autofree char *key = g_strconcat(tip.hex, file->path, NULL);
    if (!g_hash_table_contains(trace->changes, key)) {
        g_autoptr(GError) fault = NULL;
        MbCommit *change = mb_pins_find_last_change(trace->manifests->repo, tip, file->path, file->entry, &fault);
        if (fault) {
            g_propagate_error(error, g_steal_pointer(&fault));
            return false;
        }
        g_hash_table_insert(trace->changes, g_strdup(key), change);
    }
    *commit = g_hash_table_lookup(trace->changes, key);
    return true;
}

/* Steps past @commit, to the parent that brought the bounds in @open, or else to the first. */
static bool step_back(Trace *trace, const MbCommit *commit, BanSet open, Sighting *sighting, GError **error)
{
    const Sighting now = *sighting;
    if (!look_back(trace, now, commit->id, commit->parents[0], sighting, error))
        return false;
    for (size_t i = 1; i < commit->parent_count && (open & ~bans_kept_out(trace, sighting->dependency)); i++) {
        Sighting merged;
        if (!look_back(trace, now, commit->id, commit->parents[i], &merged, error))
            return false;
        if (!(open & bans_kept_out(trace, merged.dependency) & ~bans_kept_out(trace, sighting->dependency)))
            continue;
        /* A pin that came forward went into this branch's own range, which may have another floor or cap. */
        if (sighting->dependency)
            g_array_append_val(trace->formers, *sighting);
        *sighting = merged;
    }
    return true;
}

static bool follow(Trace *trace, Sighting sighting, GError **error)
{
    BanSet open = bans_kept_out(trace, sighting.dependency);
    for (int step = 0; open && step < STEP_LIMIT; step++) {
        const MbCommit *commit = NULL;
        if (!find_change(trace, sighting.commit, sighting.file, &commit, error))
            return false;
        if (!commit || commit->parent_count == 0)
            break;
        if (!step_back(trace, commit, open, &sighting, error))
            return false;
        BanSet gained = open & ~bans_kept_out(trace, sighting.dependency);
        open &= ~gained;
        if (!gained || !is_ours(trace, commit))
            continue;
        trace->owned |= gained;
        trace->was_added = !sighting.dependency;
        if (sighting.dependency)
            g_array_append_val(trace->formers, sighting);
    }
    return true;
}

static void narrow(char **range, MbDialect dialect, const MbBan *ban)
{
    char *narrower = mb_ban_exclude(ban, dialect, *range, NULL);
    if (narrower) {
        g_free(*range);
        *range = narrower;
    }
}

/* Whether the bans turn @former into today's range: alone, or with the rules that stay before or after them. */
static bool leads_to(const Trace *trace, const char *former, const MbDependency *today)
{
    g_autofree char *lifted_first = g_strdup(former);
    g_autofree char *kept_first = g_strdup(former);
    for (guint i = 0; i < trace->keep->len; i++)
        narrow(&kept_first, today->dialect, ((const MbPinRule *)trace->keep->pdata[i])->ban);
    for (guint i = 0; i < trace->bans->len; i++) {
        if (trace->owned >> i & 1) {
            narrow(&lifted_first, today->dialect, trace->bans->pdata[i]);
            narrow(&kept_first, today->dialect, trace->bans->pdata[i]);
        }
    }
    for (guint i = 0; i < trace->keep->len && !g_str_equal(lifted_first, today->range); i++)
        narrow(&lifted_first, today->dialect, ((const MbPinRule *)trace->keep->pdata[i])->ban);
    return g_str_equal(lifted_first, today->range) || g_str_equal(kept_first, today->range);
}

static const MbDependency *read_at(const char *path, const char *text, guint index, GPtrArray **dependencies)
{
    *dependencies = text ? mb_manifest_read(path, text, NULL) : NULL;
    return *dependencies && index < (*dependencies)->len ? (*dependencies)->pdata[index] : NULL;
}

/* Returns @text with @former's own bytes in the place of @today, quotes and spaces around the range included. It makes
 * the edit once more to learn what that covers. NULL if today's bytes are not the ones that the edit leaves. */
static char *restore_bytes(const char *text, const MbDependency *today, Sighting former)
{
    const char *old = former.file->text;
    guint index = 0;
    g_ptr_array_find(former.file->dependencies, former.dependency, &index);
    g_autofree char *pinned =
        mb_manifest_set_range(former.file->read_as, old, former.dependency->start, today->range, NULL);
    g_autoptr(GPtrArray) dependencies = NULL;
    const MbDependency *edited = read_at(former.file->read_as, pinned, index, &dependencies);
    if (!edited)
        return NULL;

    size_t start = 0;
    while (start < MIN(edited->start, former.dependency->start) && old[start] == pinned[start])
        start++;
    size_t old_end = strlen(old);
    size_t end = strlen(pinned);
    for (; old_end > former.dependency->end && end > edited->end && old[old_end - 1] == pinned[end - 1]; end--)
        old_end--;
    size_t lead = edited->start - start;
    if (lead > today->start || strncmp(text + today->start - lead, pinned + start, end - start) != 0)
        return NULL;
    size_t place = today->start - lead;
    return g_strdup_printf("%.*s%.*s%s", (int)place, text, (int)(old_end - start), old + start,
                           text + place + end - start);
}

/* Returns @text with the dependency at @index lifted, or NULL. Those before it are as in @file. */
static char *lift_traced(const Trace *trace, const MbManifest *file, guint index, const char *text)
{
    const MbDependency *today = file->dependencies->pdata[index];
    if (trace->was_added && leads_to(trace, "", today))
        return today->dialect == MB_DIALECT_NPM ? mb_overrides_set(text, today->name, NULL, NULL)
                                                : mb_constraints_set(text, today->name, NULL);
    for (guint i = 0; i < trace->formers->len; i++) {
        const Sighting former = g_array_index(trace->formers, Sighting, i);
        if ((bans_kept_out(trace, former.dependency) & trace->owned) ||
            !leads_to(trace, former.dependency->range, today))
            continue;
        g_autofree char *restored = restore_bytes(text, today, former);
        g_autoptr(GPtrArray) dependencies = NULL;
        const MbDependency *check = read_at(file->read_as, restored, index, &dependencies);
        if (check && g_str_equal(check->name, today->name) && g_str_equal(check->range, former.dependency->range))
            return g_steal_pointer(&restored);
        return mb_manifest_set_range(file->read_as, text, today->start, former.dependency->range, NULL);
    }

    g_autofree char *range = g_strdup(today->range);
    for (guint i = 0; i < trace->bans->len; i++) {
        if (trace->owned >> i & 1) {
            g_autofree char *before = range;
            range = mb_ban_lift(trace->bans->pdata[i], today->dialect, before);
        }
    }
    for (guint i = 0; i < trace->formers->len; i++) {
        const MbDependency *former = g_array_index(trace->formers, Sighting, i).dependency;
        if (bans_kept_out(trace, former) & trace->owned)
            continue;
        g_autofree char *uncapped = range;
        range = mb_range_restore_cap(today->dialect, uncapped, former->range);
        break;
    }
    return mb_manifest_set_range(file->read_as, text, today->start, range, NULL);
}

static void begin_trace(Trace *trace, const GPtrArray *bans, const MbDependency *dependency)
{
    g_ptr_array_set_size(trace->bans, 0);
    g_array_set_size(trace->formers, 0);
    trace->owned = 0;
    trace->was_added = false;
    for (guint i = 0; i < bans->len && trace->bans->len < BAN_LIMIT; i++)
        if (mb_ban_names(bans->pdata[i], dependency, trace->manifests->config->compat.aliases))
            g_ptr_array_add(trace->bans, bans->pdata[i]);
}

/* Spares the search through history for a range that keeps the bans out by other means, such as an exact version. */
static bool may_be_pinned(const Trace *trace, const MbDependency *dependency)
{
    MbDialect dialect = dependency->dialect;
    /* In these, a pin may rewrite the range instead of adding a clause. */
    bool may_be = dialect == MB_DIALECT_NPM || dialect == MB_DIALECT_MAVEN || dialect == MB_DIALECT_POETRY;
    for (guint i = 0; i < trace->bans->len && !may_be; i++) {
        g_autofree char *lifted = mb_ban_lift(trace->bans->pdata[i], dialect, dependency->range);
        may_be = g_strcmp0(lifted, dependency->range) != 0;
    }
    return may_be && !dependency->obstacle && bans_kept_out(trace, dependency);
}

/* Stores whether a commit of mergebot's created @file. */
static bool find_creator(Trace *trace, MbOid tip, const MbManifest *file, bool *is_ours, GError **error)
{
    const MbCommit *commit = NULL;
    MbEntry entry = file->entry;
    for (int step = 0; step < STEP_LIMIT && entry.mode != MB_MODE_ABSENT; step++) {
        if (!(file = mb_manifests_get(trace->manifests, file->path, entry, error)) ||
            !find_change(trace, tip, file, &commit, error))
            return false;
        if (!commit || commit->parent_count == 0)
            return true;
        tip = commit->parents[0];
        if (!mb_tree_find(trace->manifests->repo, tip, file->path, &entry, error))
            return false;
    }
    *is_ours = commit && entry.mode == MB_MODE_ABSENT && strstr(commit->message, MB_PINS_MARK);
    return true;
}

static bool lift_file(Trace *trace, MbPinRequest request, const MbManifest *file, GPtrArray *edits, GPtrArray *remarks,
                      GError **error)
{
    g_autofree char *text = NULL;
    /* From the last to the first, so that an edit moves none of those still to come. */
    for (guint i = file->dependencies->len; i-- > 0;) {
        const MbDependency *dependency = file->dependencies->pdata[i];
        begin_trace(trace, request.lift, dependency);
        if (!may_be_pinned(trace, dependency))
            continue;
        if (!follow(trace, (Sighting){ request.branch.tip, file, dependency }, error))
            return false;
        const char *before = text ? text : file->text;
        g_autofree char *lifted = trace->owned ? lift_traced(trace, file, i, before) : NULL;
        if (lifted && !g_str_equal(lifted, before)) {
            g_free(text);
            text = g_steal_pointer(&lifted);
        } else {
            mb_pin_notes_add(remarks, file->path, mb_dependency_line(dependency, file->text), "%s %s stays, since %s",
                             dependency->name, dependency->range,
                             trace->owned ? "it has been changed since it was pinned" : "people set it");
        }
    }
    bool deletes = false;
    if (text && !*text && !find_creator(trace, request.branch.tip, file, &deletes, error))
        return false;
    if (deletes)
        mb_files_add(edits, file->path, (MbEntry){ 0 });
    return !text || deletes ||
           mb_pins_write_file(trace->manifests->repo, edits, file->path, file->entry.mode, text, error);
}

bool mb_pins_lift(MbManifests *manifests, MbPinRequest request, GPtrArray *edits, GPtrArray *remarks, GError **error)
{
    g_autoptr(GHashTable) changes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)mb_commit_free);
    g_autoptr(GPtrArray) bans = g_ptr_array_new();
    g_autoptr(GArray) formers = g_array_new(false, false, sizeof(Sighting));
    Trace trace = {
        .manifests = manifests, .keep = request.keep, .changes = changes, .bans = bans, .formers = formers
    };
    g_autoptr(GPtrArray) files = mb_manifests_list(manifests, request.branch.tip, error);
    for (guint i = 0; files && i < files->len; i++)
        if (!lift_file(&trace, request, files->pdata[i], edits, remarks, error))
            return false;
    return files != NULL;
}
