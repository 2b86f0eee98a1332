/* npm's registry. A package's document is reduced to {VERSION: {time, needs}}; an unpublished version has no needs. */
#include "bot/registry/private.h"

enum {
    DOCUMENT_LIMIT = 64 * 1024 * 1024
};

static json_t *reduce_version(const json_t *manifest)
{
    json_t *needs = json_object();
    json_object_update(needs, json_object_get(manifest, "peerDependencies"));
    json_object_update(needs, json_object_get(manifest, "dependencies"));
    return json_pack("{so}", "needs", needs);
}

static json_t *reduce(const MbDocument *document, const char *name, GError **error)
{
    g_autoptr(json_t) package = mb_document_parse_json(document);
    json_t *versions = json_object_get(package, "versions");
    json_t *times = json_object_get(package, "time");
    if (g_strcmp0(json_string_value(json_object_get(package, "name")), name) != 0 ||
        !(json_is_object(versions) || json_object_get(times, "unpublished")))
        return mb_fetch_fail_nonsense(error, "that package's whole document");

    json_t *releases = json_object();
    const char *version = NULL;
    json_t *value = NULL;
    json_object_foreach(versions, version, value)
    {
        json_object_set_new(releases, version, reduce_version(value));
    }
    json_object_foreach(times, version, value)
    {
        if (!json_object_get(releases, version) && mb_version_is_valid(MB_SCHEME_SEMVER, version))
            json_object_set_new(releases, version, json_object());
        json_object_set_new(json_object_get(releases, version), "time", json_integer(mb_registry_parse_time(value)));
    }
    return releases;
}

/* The abbreviated form is smaller, but has no dates. */
static json_t *fetch_releases(const MbLookup *lookup, GError **error)
{
    g_autofree char *name = g_uri_escape_string(lookup->package, "@", false);
    g_autoptr(GString) path = g_string_new(name);
    g_string_replace(path, "%2F", "%2f", 1); /* as npm spells it */
    g_autofree char *url = g_strconcat(lookup->source->url, "/", path->str, NULL);
    const MbFetch fetch = { .url = url,
                            .accept = "application/json",
                            .size_limit = DOCUMENT_LIMIT,
                            .reduce = reduce,
                            .subject = lookup->package };
    return mb_fetch(lookup->fetcher, lookup->source, &fetch, error);
}

bool mb_registry_npm_releases(const MbLookup *lookup, GPtrArray *releases, GError **error)
{
    g_autoptr(json_t) package = fetch_releases(lookup, error);
    const char *version = NULL;
    json_t *release = NULL;
    json_object_foreach(package, version, release)
    {
        mb_registry_add_release(releases, version, json_integer_value(json_object_get(release, "time")),
                                !json_object_get(release, "needs"));
    }
    return package != NULL;
}

bool mb_registry_npm_needs(const MbLookup *lookup, const char *version, GPtrArray *needs, GError **error)
{
    g_autoptr(json_t) package = fetch_releases(lookup, error);
    json_t *declared = json_object_get(json_object_get(package, version), "needs");
    const char *name = NULL;
    json_t *range = NULL;
    json_object_foreach(declared, name, range)
    {
        if (json_is_string(range))
            mb_registry_add_need(needs, name, json_string_value(range), NULL);
    }
    return package != NULL;
}
