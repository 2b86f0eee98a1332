/* Asks the registries for a sweep, and notes what they leave unanswered. */
#include "bot/jobs/compat/sweeping.h"
#include "rules/compat/impose.h"

enum {
    OUTAGE_LIMIT = 3 /* after so many faults in a row a registry counts as down, so that time-outs do not add up */
};

void mb_sweep_skip(MbSweep *sweep, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(sweep->report->skipped, text, g_str_equal, NULL))
        g_ptr_array_add(sweep->report->skipped, g_steal_pointer(&text));
}

static bool may_ask(MbSweep *sweep, MbPackage package)
{
    if (!sweep->options.registries)
        mb_sweep_skip(sweep, "whatever needs a registry, since the sweep is offline");
    else if (sweep->outages[package.scheme] >= OUTAGE_LIMIT)
        mb_sweep_skip(sweep, "all further packages of a registry that failed %d times in a row", OUTAGE_LIMIT);
    else
        return true;
    sweep->misses++;
    return false;
}

static void note_outcome(MbSweep *sweep, MbPackage package, const GError *fault)
{
    if (!fault) {
        sweep->outages[package.scheme] = 0;
    } else if (fault->code == MB_ERROR_CONFIG) {
        mb_sweep_skip(sweep, "%s", fault->message);
    } else {
        mb_sweep_skip(sweep, "%s: %s", package.name, fault->message);
        sweep->outages[package.scheme]++;
        sweep->misses++;
        sweep->report->registry_failed = true;
    }
}

const GPtrArray *mb_sweep_get_releases(MbSweep *sweep, MbPackage package)
{
    g_autofree char *key = g_strdup_printf("%d %s", (int)package.scheme, package.name);
    GPtrArray *releases = g_hash_table_lookup(sweep->answers, key);
    if (releases || !may_ask(sweep, package))
        return releases;
    g_autoptr(GError) fault = NULL;
    releases = mb_registry_list_releases(sweep->options.registries, package.scheme, package.name, &fault);
    note_outcome(sweep, package, fault);
    if (releases)
        g_hash_table_insert(sweep->answers, g_steal_pointer(&key), releases);
    return releases;
}

GPtrArray *mb_sweep_list_needs(MbSweep *sweep, MbPackage package, const char *version)
{
    if (!may_ask(sweep, package))
        return NULL;
    g_autoptr(GError) fault = NULL;
    GPtrArray *needs = mb_registry_list_needs(sweep->options.registries, package.scheme, package.name, version, &fault);
    note_outcome(sweep, package, fault);
    return needs;
}

bool mb_sweep_names(const MbSweep *sweep, const MbBan *ban, const MbDependency *dependency)
{
    return mb_ban_names(ban, dependency, sweep->project->config->compat.aliases);
}

/* conda comes last: it gets its releases later than the package's own registry, and its index is large. */
MbPackage mb_sweep_locate(const MbSweep *sweep, const GPtrArray *files, const MbBan *ban)
{
    static const MbScheme usual[] = {
        [MB_FAMILY_ANY] = MB_SCHEME_PEP440,
        [MB_FAMILY_PYTHON] = MB_SCHEME_PEP440,
        [MB_FAMILY_NPM] = MB_SCHEME_SEMVER,
        [MB_FAMILY_MAVEN] = MB_SCHEME_MAVEN,
    };
    MbPackage found = { usual[ban->family], ban->package };
    for (guint i = 0; i < files->len; i++) {
        const MbManifest *file = files->pdata[i];
        for (guint k = 0; k < file->dependencies->len; k++) {
            const MbDependency *dependency = file->dependencies->pdata[k];
            if (!mb_sweep_names(sweep, ban, dependency))
                continue;
            found = (MbPackage){ mb_dialect_get_scheme(dependency->dialect), dependency->name };
            if (found.scheme != MB_SCHEME_CONDA)
                return found;
        }
    }
    return found;
}

static bool cools(const MbSweep *sweep, const MbPinRule *rule, const MbDependency *dependency)
{
    for (guint i = 0; i < rule->packages->len; i++)
        if (mb_package_is(rule->packages->pdata[i], dependency, sweep->project->config->compat.aliases))
            return true;
    return false;
}

bool mb_sweep_forbids(const MbSweep *sweep, const char *branch, const MbDependency *dependency,
                      const MbPackageRelease *release, const MbPinRule *except)
{
    MbScheme scheme = mb_dialect_get_scheme(dependency->dialect);
    for (guint i = 0; i < sweep->rules->len; i++) {
        const MbPinRule *rule = sweep->rules->pdata[i];
        if (rule == except || !mb_pin_rule_covers_branch(rule, branch))
            continue;
        if (rule->ban
                ? mb_sweep_names(sweep, rule->ban, dependency) && mb_ban_covers(rule->ban, scheme, release->version)
                : cools(sweep, rule, dependency) && mb_release_is_young(rule, release, sweep->now))
            return true;
    }
    return false;
}
