/* A Maven repository: versions from maven-metadata.xml, needs from a release's own POM. */
#include <string.h>

#include "bot/registry/private.h"
#include "rules/xml.h"

enum {
    DOCUMENT_LIMIT = 4 * 1024 * 1024
};

typedef struct {
    json_t *values; /* the last text at each path */
    json_t *items;  /* versions, or [name, range] for each dependency */
} Reader;

#define DEPENDENCY "/project/dependencies/dependency"

static const char *get_value(const Reader *reader, const char *path)
{
    return json_string_value(json_object_get(reader->values, path));
}

/* A version from a property or a parent would take Maven's whole model to work out. */
static void add_dependency(Reader *reader)
{
    const char *group = get_value(reader, DEPENDENCY "/groupId");
    const char *artifact = get_value(reader, DEPENDENCY "/artifactId");
    const char *range = get_value(reader, DEPENDENCY "/version");
    const char *scope = get_value(reader, DEPENDENCY "/scope");
    if (!group || !artifact || !range || strchr(range, '$') ||
        (scope && !g_str_equal(scope, "compile") && !g_str_equal(scope, "runtime")) ||
        g_strcmp0(get_value(reader, DEPENDENCY "/optional"), "true") == 0)
        return;
    json_array_append_new(reader->items, json_pack("[s++s]", group, ":", artifact, range));
}

static bool take_element(const char *path, const char *text, void *context)
{
    static const char *const fields[] = { DEPENDENCY "/groupId", DEPENDENCY "/artifactId", DEPENDENCY "/version",
                                          DEPENDENCY "/scope", DEPENDENCY "/optional" };
    Reader *reader = context;
    if (g_str_equal(path, "/metadata/versioning/versions/version")) {
        json_array_append_new(reader->items, json_string(text));
    } else if (g_str_equal(path, DEPENDENCY)) {
        add_dependency(reader);
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
            json_object_del(reader->values, fields[i]);
    } else {
        json_object_set_new(reader->values, path, json_string(text));
    }
    return true;
}

static bool is_about(const Reader *reader, bool is_pom, const char *package)
{
    const char *artifact = strchr(package, ':') + 1;
    if (is_pom)
        return g_strcmp0(get_value(reader, "/project/artifactId"), artifact) == 0;
    const char *group = get_value(reader, "/metadata/groupId");
    g_autofree char *name = g_strconcat(group ? group : "", ":", get_value(reader, "/metadata/artifactId"), NULL);
    return g_str_equal(name, package) && get_value(reader, "/metadata/versioning");
}

static json_t *reduce(const MbDocument *document, const char *package, bool is_pom, GError **error)
{
    g_autoptr(json_t) values = json_object();
    g_autoptr(json_t) items = json_array();
    Reader reader = { values, items };
    const GString *body = document->reply->body;
    if (!mb_xml_visit(body->str, body->len, take_element, &reader) || !is_about(&reader, is_pom, package))
        return mb_fetch_fail_nonsense(error, is_pom ? "that artifact's POM" : "that artifact's maven-metadata.xml");
    return g_steal_pointer(&items);
}

static json_t *reduce_metadata(const MbDocument *document, const char *package, GError **error)
{
    return reduce(document, package, false, error);
}

static json_t *reduce_pom(const MbDocument *document, const char *package, GError **error)
{
    return reduce(document, package, true, error);
}

static char *find_folder(const MbLookup *lookup)
{
    const char *colon = strchr(lookup->package, ':');
    g_autofree char *group = g_strndup(lookup->package, colon - lookup->package);
    return g_strjoin("/", lookup->source->url, g_strdelimit(group, ".", '/'), colon + 1, NULL);
}

bool mb_registry_maven_releases(const MbLookup *lookup, GPtrArray *releases, GError **error)
{
    g_autofree char *folder = find_folder(lookup);
    g_autofree char *url = g_strconcat(folder, "/maven-metadata.xml", NULL);
    const MbFetch fetch = {
        .url = url, .size_limit = DOCUMENT_LIMIT, .reduce = reduce_metadata, .subject = lookup->package
    };
    g_autoptr(json_t) versions = mb_fetch(lookup->fetcher, lookup->source, &fetch, error);
    for (size_t i = 0; i < json_array_size(versions); i++) {
        const char *version = json_string_value(json_array_get(versions, i));
        if (version)
            mb_registry_add_release(releases, version, 0, false);
    }
    return versions != NULL;
}

bool mb_registry_maven_needs(const MbLookup *lookup, const char *version, GPtrArray *needs, GError **error)
{
    g_autofree char *folder = find_folder(lookup);
    g_autofree char *url =
        g_strdup_printf("%s/%s/%s-%s.pom", folder, version, strchr(lookup->package, ':') + 1, version);
    const MbFetch fetch = {
        .url = url, .size_limit = DOCUMENT_LIMIT, .reduce = reduce_pom, .subject = lookup->package
    };
    g_autoptr(json_t) dependencies = mb_fetch(lookup->fetcher, lookup->source, &fetch, error);
    for (size_t i = 0; i < json_array_size(dependencies); i++) {
        const char *name = NULL;
        const char *range = NULL;
        if (json_unpack(json_array_get(dependencies, i), "[ss]", &name, &range) == 0)
            mb_registry_add_need(needs, name, range, NULL);
    }
    return dependencies != NULL;
}
