/* Maven's pom.xml. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/xml.h"

enum {
    NAME_LIMIT = 256,
    RANGE_LIMIT = 1024,
    FIELD_LIMIT = 20, /* of a dependency; Maven knows nine */
};

typedef struct Element {
    char *name;
    struct Element *parent;
    GPtrArray *children; /* borrowed */
    GString *value;
    size_t start; /* of what stands between its tags */
    size_t end;
    bool is_setting; /* inside a plugin's <configuration>, where names mean what the plugin likes */
} Element;

typedef struct {
    Element *definition;
    unsigned definitions;
    unsigned uses;
    char *artifact; /* the first whose version it is */
    unsigned uses_by_artifact;
} Property;

typedef struct {
    const char *text;
    XML_Parser parser;
    GPtrArray *elements;
    Element *current;
    GHashTable *properties; /* by their reference, `${name}` */
} Pom;

static void element_free(void *data)
{
    Element *element = data;
    g_free(element->name);
    g_ptr_array_unref(element->children);
    g_string_free(element->value, true);
    g_free(element);
}

static void property_free(void *data)
{
    g_free(((Property *)data)->artifact);
    g_free(data);
}

static bool is_named(const Element *element, const char *name)
{
    return element && g_str_equal(element->name, name);
}

static size_t get_place(const Pom *pom)
{
    return mb_format_bom_length(pom->text) + (size_t)XML_GetCurrentByteIndex(pom->parser);
}

static void open_element(void *data, const XML_Char *name, G_GNUC_UNUSED const XML_Char **attributes)
{
    Pom *pom = data;
    Element *parent = pom->current;
    Element *element = g_new(Element, 1);
    *element = (Element){
        .name = g_strdup(name),
        .parent = parent,
        .children = g_ptr_array_new(),
        .value = g_string_new(NULL),
        .start = get_place(pom) + (size_t)XML_GetCurrentByteCount(pom->parser),
        .is_setting = parent && (parent->is_setting || is_named(parent, "configuration")),
    };
    if (parent)
        g_ptr_array_add(parent->children, element);
    g_ptr_array_add(pom->elements, element);
    pom->current = element;
}

static void add_text(void *data, const XML_Char *text, int length)
{
    g_string_append_len(((Pom *)data)->current->value, text, length);
}

static void close_element(void *data, G_GNUC_UNUSED const XML_Char *name)
{
    Pom *pom = data;
    Element *element = pom->current;
    element->end = MAX(element->start, get_place(pom));
    while (element->start < element->end && g_ascii_isspace(pom->text[element->start]))
        element->start++;
    while (element->start < element->end && g_ascii_isspace(pom->text[element->end - 1]))
        element->end--;
    g_string_set_size(element->value, strlen(g_strstrip(element->value->str)));
    pom->current = element->parent;
}

static const Element *get_child(const Element *element, const char *name)
{
    for (guint i = 0; i < element->children->len; i++)
        if (is_named(element->children->pdata[i], name))
            return element->children->pdata[i];
    return NULL;
}

/* Fills in the properties that have one short value here, as in `spark-sql_${scala.binary.version}`. */
static char *expand(const Pom *pom, const char *name)
{
    GString *expanded = g_string_new(NULL);
    while (*name) {
        size_t length = 1 + strcspn(name + 1, "$}");
        length += name[length] == '}';
        g_autofree char *piece = g_strndup(name, length);
        const Property *property = g_hash_table_lookup(pom->properties, piece);
        bool is_known =
            property && property->definitions == 1 && expanded->len + property->definition->value->len <= NAME_LIMIT;
        g_string_append(expanded, is_known ? property->definition->value->str : piece);
        name += length;
    }
    return g_string_free(expanded, false);
}

/* Returns GROUP:ARTIFACT if @element is a dependency's own version, else NULL. */
static char *get_artifact(const Pom *pom, const Element *element)
{
    const Element *dependency = element->parent;
    if (!is_named(element, "version") || !element->value->len || element->is_setting ||
        !is_named(dependency, "dependency") || !is_named(dependency->parent, "dependencies") ||
        dependency->children->len > FIELD_LIMIT)
        return NULL;
    const Element *group = get_child(dependency, "groupId");
    const Element *artifact = get_child(dependency, "artifactId");
    if (!group || !artifact)
        return NULL;
    g_autofree char *name = g_strconcat(group->value->str, ":", artifact->value->str, NULL);
    return expand(pom, name);
}

static void note_definition(Pom *pom, Element *element)
{
    if (!is_named(element->parent, "properties") || element->is_setting)
        return;
    g_autofree char *reference = g_strdup_printf("${%s}", element->name);
    Property *property = g_hash_table_lookup(pom->properties, reference);
    if (!property) {
        property = g_new0(Property, 1);
        g_hash_table_insert(pom->properties, g_steal_pointer(&reference), property);
    }
    property->definition = element;
    property->definitions++;
}

static void note_uses(Pom *pom, const Element *element)
{
    for (const char *at = element->value->str; (at = strstr(at, "${")); at++) {
        g_autofree char *reference = g_strndup(at, strcspn(at + 1, "$}") + 2);
        Property *used = g_hash_table_lookup(pom->properties, reference);
        if (used)
            used->uses++;
    }
    g_autofree char *artifact = get_artifact(pom, element);
    Property *property = artifact ? g_hash_table_lookup(pom->properties, element->value->str) : NULL;
    if (!property)
        return;
    if (!property->artifact)
        property->artifact = g_strdup(artifact);
    property->uses_by_artifact += g_str_equal(property->artifact, artifact);
}

static void add_version(const Pom *pom, const Element *version, GPtrArray *dependencies)
{
    char *artifact = get_artifact(pom, version);
    if (!artifact)
        return;
    const Property *property = g_hash_table_lookup(pom->properties, version->value->str);
    bool is_held = property && property->definitions == 1 && property->definition->value->len <= RANGE_LIMIT;
    const Element *holder = is_held ? property->definition : version;
    const GString *range = holder->value;
    const Element *scope = get_child(version->parent, "scope");

    char *obstacle = NULL;
    if (property && property->definitions > 1)
        obstacle = g_strdup_printf("%s is defined more than once", version->value->str);
    else if (property && property->uses > property->uses_by_artifact)
        obstacle = g_strdup_printf("%s has other uses too", version->value->str);
    else if (strstr(range->str, "${"))
        obstacle = g_strdup_printf("its version comes from %s", range->str);
    else if (scope && g_str_equal(scope->value->str, "import"))
        obstacle = g_strdup("Maven takes no range for an imported BOM");
    else if (holder->end - holder->start != range->len ||
             strncmp(pom->text + holder->start, range->str, range->len) != 0)
        obstacle = g_strdup("it is written with entities or comments");

    const Element *place = obstacle ? version : holder;
    mb_dependencies_add(dependencies, (MbDependency){ .name = artifact,
                                                      .dialect = MB_DIALECT_MAVEN,
                                                      .range = g_strdup(range->str),
                                                      .obstacle = obstacle,
                                                      .start = place->start,
                                                      .end = place->end });
}

static bool parse(Pom *pom, GError **error)
{
    /* Names and versions are ASCII, and in Latin-1 no byte is wrong, whatever encoding the file declares. */
    XML_Parser parser = pom->parser = mb_xml_parser_new("ISO-8859-1");
    XML_SetUserData(parser, pom);
    XML_SetElementHandler(parser, open_element, close_element);
    XML_SetCharacterDataHandler(parser, add_text);
    const char *body = pom->text + mb_format_bom_length(pom->text);
    bool is_read = XML_Parse(parser, body, (int)MIN(strlen(body), G_MAXINT), true) == XML_STATUS_OK ||
                   mb_fail(error, MB_ERROR_CONFIG, "line %lu: %s", (unsigned long)XML_GetCurrentLineNumber(parser),
                           XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return is_read;
}

static bool claims(const char *path)
{
    return g_str_equal(mb_format_file_name(path), "pom.xml") && !strstr(path, "archetype-resources/");
}

static bool read_pom(G_GNUC_UNUSED const char *path, const char *text, GPtrArray *dependencies, GError **error)
{
    g_autoptr(GPtrArray) elements = g_ptr_array_new_with_free_func(element_free);
    g_autoptr(GHashTable) properties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, property_free);
    Pom pom = { .text = text, .elements = elements, .properties = properties };
    if (!parse(&pom, error))
        return false;
    for (guint i = 0; i < elements->len; i++)
        note_definition(&pom, elements->pdata[i]);
    for (guint i = 0; i < elements->len; i++)
        note_uses(&pom, elements->pdata[i]);
    for (guint i = 0; i < elements->len; i++)
        add_version(&pom, elements->pdata[i], dependencies);
    return true;
}

const MbFormat mb_format_pom = { "pom.xml", claims, read_pom };
