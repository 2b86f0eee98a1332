/* The table of registries, and what is done alike for all of them. */
#include <string.h>

#include "bot/registry/private.h"
#include "bot/sys/environment.h"
#include "rules/text.h"

enum {
    NAME_LIMIT = 256
};

#define WORD "[A-Za-z0-9_][A-Za-z0-9._-]*"

typedef struct {
    const char *name;
    const char *variable;
    const char *package_pattern;
    MbSource *(*find_source)(const char *url, const char *package, GError **error);
    bool (*list_releases)(const MbLookup *lookup, GPtrArray *releases, GError **error);
    bool (*list_needs)(const MbLookup *lookup, const char *version, GPtrArray *needs, GError **error);
} Registry;

/* The patterns admit nothing that a URL's path would need encoded, but for the slash after an npm scope. */
static const Registry table[] = {
    [MB_SCHEME_PEP440] = { "Python", "MERGEBOT_PYPI_URL", "^" WORD "$", mb_source_find_python,
                           mb_registry_python_releases, mb_registry_python_needs },
    [MB_SCHEME_CONDA] = { "conda", "MERGEBOT_CONDA_URL", "^" WORD "$", mb_source_find_conda, mb_registry_conda_releases,
                          mb_registry_conda_needs },
    [MB_SCHEME_SEMVER] = { "npm", "MERGEBOT_NPM_URL", "^(@" WORD "/)?" WORD "$", mb_source_find_npm,
                           mb_registry_npm_releases, mb_registry_npm_needs },
    [MB_SCHEME_MAVEN] = { "Maven", "MERGEBOT_MAVEN_URL", "^" WORD ":" WORD "$", mb_source_find_maven,
                          mb_registry_maven_releases, mb_registry_maven_needs },
};

struct MbRegistries {
    MbFetcher *fetcher;
    char *urls[G_N_ELEMENTS(table)];
};

MbRegistries *mb_registries_new(const MbRegistrySettings *settings)
{
    const MbRegistrySettings given = settings ? *settings : (MbRegistrySettings){ 0 };
    const char *const urls[] = { [MB_SCHEME_PEP440] = given.pypi,
                                 [MB_SCHEME_CONDA] = given.conda,
                                 [MB_SCHEME_SEMVER] = given.npm,
                                 [MB_SCHEME_MAVEN] = given.maven };
    MbRegistries *registries = g_new0(MbRegistries, 1);
    registries->fetcher = mb_fetcher_new();
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        registries->urls[i] = g_strdup(urls[i] && *urls[i] ? urls[i] : mb_environment_get(table[i].variable, NULL));
    return registries;
}

void mb_registries_free(MbRegistries *registries)
{
    if (!registries)
        return;
    mb_fetcher_free(registries->fetcher);
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        g_free(registries->urls[i]);
    g_free(registries);
}

static void free_release(void *data)
{
    MbPackageRelease *release = data;
    g_free(release->version);
    g_free(release);
}

static void free_need(void *data)
{
    MbPackageNeed *need = data;
    g_free(need->name);
    g_free(need->range);
    g_free(need->extra);
    g_free(need);
}

void mb_registry_add_release(GPtrArray *releases, const char *version, int64_t time, bool is_yanked)
{
    MbPackageRelease *release = g_new(MbPackageRelease, 1);
    *release = (MbPackageRelease){ g_strdup(version), time, is_yanked };
    g_ptr_array_add(releases, release);
}

void mb_registry_add_need(GPtrArray *needs, const char *name, const char *range, const char *extra)
{
    MbPackageNeed *need = g_new(MbPackageNeed, 1);
    *need = (MbPackageNeed){ g_strdup(name), g_strdup(range), g_strdup(extra) };
    g_ptr_array_add(needs, need);
}

int64_t mb_registry_parse_time(const json_t *text)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time =
        json_is_string(text) ? g_date_time_new_from_iso8601(json_string_value(text), utc) : NULL;
    return time ? g_date_time_to_unix(time) : 0;
}

static bool matches(const char *pattern, const char *text)
{
    return strlen(text) <= NAME_LIMIT && g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* A registry's versions end up in manifests and URLs, and Maven takes nearly any text for one. */
static bool is_version(MbScheme scheme, const char *version)
{
    static const char allowed[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-+!";
    size_t length = strspn(version, allowed);
    return g_ascii_isalnum(*version) && !version[length] && length <= NAME_LIMIT &&
           mb_version_is_valid(scheme, version);
}

static MbSource *find_source(const MbRegistries *registries, MbScheme scheme, const char *package, GError **error)
{
    const Registry *registry = &table[scheme];
    if (!matches(registry->package_pattern, package)) {
        g_autofree char *line = mb_text_line(package);
        g_autofree char *shown = mb_text_shorten(line, NAME_LIMIT);
        mb_fail(error, MB_ERROR_CONFIG, "'%s' is no valid %s package name; correct it", shown, registry->name);
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    MbSource *source = registry->find_source(registries->urls[scheme], package, &cause);
    if (!source)
        mb_fail(error, MB_ERROR_CONFIG, "the %s registry is not set up: %s; set %s", registry->name, cause->message,
                registry->variable);
    return source;
}

static void name_lookup(GError **error, MbScheme scheme, const MbLookup *lookup)
{
    g_prefix_error(error, "cannot read %s from the %s registry at %s: ", lookup->package, table[scheme].name,
                   lookup->source->origin);
}

static int compare_releases(const void *a, const void *b, void *scheme)
{
    return mb_version_compare(*(MbScheme *)scheme, (*(MbPackageRelease *const *)a)->version,
                              (*(MbPackageRelease *const *)b)->version);
}

/* A release dates from its first file, and is yanked when all its files are. */
static GPtrArray *sort_and_join(MbScheme scheme, const GPtrArray *found)
{
    g_autoptr(GPtrArray) valid = g_ptr_array_new();
    for (guint i = 0; i < found->len; i++) {
        if (is_version(scheme, ((MbPackageRelease *)found->pdata[i])->version))
            g_ptr_array_add(valid, found->pdata[i]);
    }
    g_ptr_array_sort_with_data(valid, compare_releases, &scheme);

    GPtrArray *releases = g_ptr_array_new_with_free_func(free_release);
    for (guint i = 0; i < valid->len; i++) {
        const MbPackageRelease *next = valid->pdata[i];
        MbPackageRelease *last = releases->len > 0 ? releases->pdata[releases->len - 1] : NULL;
        if (!last || mb_version_compare(scheme, last->version, next->version) != 0) {
            mb_registry_add_release(releases, next->version, next->time, next->is_yanked);
            continue;
        }
        last->is_yanked = last->is_yanked && next->is_yanked;
        if (next->time && (!last->time || next->time < last->time))
            last->time = next->time;
    }
    return releases;
}

GPtrArray *mb_registry_list_releases(MbRegistries *registries, MbScheme scheme, const char *package, GError **error)
{
    g_autoptr(MbSource) source = find_source(registries, scheme, package, error);
    if (!source)
        return NULL;
    const MbLookup lookup = { registries->fetcher, source, package };
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(free_release);
    if (table[scheme].list_releases(&lookup, found, error)) {
        g_autoptr(GPtrArray) releases = sort_and_join(scheme, found);
        if (releases->len > 0 || found->len == 0)
            return g_steal_pointer(&releases);
        mb_fetch_fail_nonsense(error, "a list of valid versions");
    }
    name_lookup(error, scheme, &lookup);
    return NULL;
}

GPtrArray *mb_registry_list_needs(MbRegistries *registries, MbScheme scheme, const char *package, const char *version,
                                  GError **error)
{
    g_autoptr(MbSource) source = find_source(registries, scheme, package, error);
    if (!source)
        return NULL;
    const MbLookup lookup = { registries->fetcher, source, package };
    g_autoptr(GPtrArray) needs = g_ptr_array_new_with_free_func(free_need);
    if (!is_version(scheme, version) || table[scheme].list_needs(&lookup, version, needs, error))
        return g_steal_pointer(&needs);
    name_lookup(error, scheme, &lookup);
    return NULL;
}
