/* Checks a new cap against the floors that the project's other dependencies declare in their registry. */
#include "bot/jobs/compat/sweeping.h"

enum {
    RELEASE_LIMIT = 20 /* floors seldom sink: if so many of the oldest releases clash, the later ones do too */
};

typedef struct {
    MbSweep *sweep;
    const MbBan *ban;
    MbScheme scheme;
    const GPtrArray *capped; /* the releases of the ban's package */
} Cap;

/* Returns what one release of @dependency needs and the cap keeps out, or NULL. */
static char *find_unmet_need(const Cap *cap, const MbManifest *file, const MbDependency *dependency,
                             const char *version)
{
    g_autoptr(GPtrArray) needs = mb_sweep_list_needs(cap->sweep, (MbPackage){ cap->scheme, dependency->name }, version);
    for (guint i = 0; needs && i < needs->len; i++) {
        const MbPackageNeed *need = needs->pdata[i];
        const MbDependency needed = { .name = need->name, .dialect = dependency->dialect, .range = need->range };
        if (mb_sweep_names(cap->sweep, cap->ban, &needed) &&
            (!need->extra || mb_requirement_asks_for(file->text, dependency->start, need->extra)) &&
            mb_ban_starves(cap->ban, cap->scheme, need->range, cap->capped))
            return g_strdup_printf("%s %s needs %s %s", dependency->name, version, need->name, need->range);
    }
    return NULL;
}

static bool admits(const Cap *cap, const MbDependency *dependency, const MbPackageRelease *release)
{
    bool matches = false;
    return mb_release_is_offered(cap->scheme, release) &&
           mb_range_matches(cap->scheme, dependency->range, release->version, &matches, NULL) && matches;
}

/* Returns the unmet need of the oldest release that @dependency admits, if none of them does without. */
static char *find_clash(const Cap *cap, const MbManifest *file, const MbDependency *dependency)
{
    const GPtrArray *releases = mb_sweep_get_releases(cap->sweep, (MbPackage){ cap->scheme, dependency->name });
    g_autofree char *first = NULL;
    for (guint i = 0, tried = 0; releases && i < releases->len && tried < RELEASE_LIMIT; i++) {
        const MbPackageRelease *release = releases->pdata[i];
        if (!admits(cap, dependency, release))
            continue;
        g_autofree char *unmet = find_unmet_need(cap, file, dependency, release->version);
        if (!unmet)
            return NULL;
        if (tried++ == 0)
            first = g_steal_pointer(&unmet);
    }
    return g_steal_pointer(&first);
}

void mb_sweep_check_floors(MbSweep *sweep, const GPtrArray *files, const MbPinRule *rule, GPtrArray *clashes)
{
    MbPackage package = mb_sweep_locate(sweep, files, rule->ban);
    const Cap cap = { sweep, rule->ban, package.scheme, mb_sweep_get_releases(sweep, package) };
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; cap.capped && i < files->len; i++) {
        const MbManifest *file = files->pdata[i];
        for (guint k = 0; k < file->dependencies->len; k++) {
            const MbDependency *dependency = file->dependencies->pdata[k];
            bool has_extras = dependency->start > 0 && file->text[dependency->start - 1] == ']';
            if (mb_dialect_get_scheme(dependency->dialect) != cap.scheme ||
                mb_sweep_names(sweep, rule->ban, dependency) ||
                !(g_hash_table_add(seen, g_strconcat(dependency->name, " ", dependency->range, NULL)) || has_extras))
                continue;
            g_autofree char *clash = find_clash(&cap, file, dependency);
            if (clash)
                mb_pin_notes_add(clashes, file->path, mb_dependency_line(dependency, file->text),
                                 "%s, so blocking %s would leave nothing to install; admit an older %s, or change "
                                 "the rule",
                                 clash, rule->ban->text, dependency->name);
        }
    }
}
