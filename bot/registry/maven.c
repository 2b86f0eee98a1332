/* A Maven repository: versions from maven-metadata.xml, needs from a release's own POM. */
#include <expat.h>
#include <string.h>

#include "bot/registry/private.h"

enum {
    DOCUMENT_LIMIT = 4 * 1024 * 1024
};

typedef struct {
    GString *path; /* of the open element */
    GString *text;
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

static void start_element(void *context, const char *name, G_GNUC_UNUSED const char **attributes)
{
    static const char *const fields[] = { DEPENDENCY "/groupId", DEPENDENCY "/artifactId", DEPENDENCY "/version",
                                          DEPENDENCY "/scope", DEPENDENCY "/optional" };
    Reader *reader = context;
    g_string_append(g_string_append_c(reader->path, '/'), name);
    g_string_truncate(reader->text, 0);
    for (size_t i = 0; g_str_equal(reader->path->str, DEPENDENCY) && i < G_N_ELEMENTS(fields); i++)
        json_object_del(reader->values, fields[i]);
}

static void end_element(void *context, const char *name)
{
    enum {
        LONGEST_PATH = 64
    };
    Reader *reader = context;
    const char *text = g_strstrip(reader->text->str);
    if (g_str_equal(reader->path->str, "/metadata/versioning/versions/version"))
        json_array_append_new(reader->items, json_string(text));
    else if (g_str_equal(reader->path->str, DEPENDENCY))
        add_dependency(reader);
    else if (reader->path->len <= LONGEST_PATH)
        json_object_set_new(reader->values, reader->path->str, json_string(text));
    g_string_truncate(reader->text, 0);
    g_string_truncate(reader->path, reader->path->len - strlen(name) - 1);
}

static void take_text(void *context, const char *text, int length)
{
    g_string_append_len(((Reader *)context)->text, text, length);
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
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) values = json_object();
    g_autoptr(json_t) items = json_array();
    Reader reader = { path, text, values, items };

    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, take_text);
    const GString *body = document->reply->body;
    bool is_xml = XML_Parse(parser, body->str, (int)body->len, true) == XML_STATUS_OK;
    XML_ParserFree(parser);
    if (!is_xml || !is_about(&reader, is_pom, package))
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
