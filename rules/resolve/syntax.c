/* Checks that a resolution has not broken a structured file. */
#include "rules/resolve/syntax.h"

#include <jansson.h>
#include <string.h>
#include <yaml.h>

#include "rules/json.h"
#include "rules/pattern.h"
#include "rules/toml.h"
#include "rules/xml.h"

#define BOM "\xef\xbb\xbf"

enum {
    YAML_DEPTH_LIMIT = 200 /* libyaml's time grows with the square of the depth */
};

/* Each reader returns why @text is not valid, or NULL. It adds the name of a key to @doubled each time it repeats. */
typedef char *Reader(const char *text, GPtrArray *doubled);

static GHashTable *key_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* jansson stops at the first doubled key, so this walks @text, which is valid JSON, for all of them. */
static void find_doubled_json_keys(const char *text, GPtrArray *doubled)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (const char *at = text; *at; at++) {
        if (*at == '{') {
            g_ptr_array_add(objects, key_set_new());
        } else if (*at == '}') {
            g_ptr_array_remove_index(objects, objects->len - 1);
        } else if (*at == '"') {
            const char *start = at;
            for (at++; *at != '"'; at++)
                at += *at == '\\';
            if (at[1 + strspn(at + 1, " \t\r\n")] != ':')
                continue;
            json_t *key = json_loadb(start, (size_t)(at + 1 - start), JSON_DECODE_ANY, NULL);
            if (key && !g_hash_table_add(objects->pdata[objects->len - 1], g_strdup(json_string_value(key))))
                g_ptr_array_add(doubled, g_strdup(json_string_value(key)));
            json_decref(key);
        }
    }
}

static char *read_json(const char *text, GPtrArray *doubled)
{
    json_error_t error;
    json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (!value)
        return g_strdup_printf("line %d: %s", error.line, error.text);
    json_decref(value);
    find_doubled_json_keys(text, doubled);
    return NULL;
}

/* A YAML mapping or sequence that is being read. */
typedef struct {
    GHashTable *keys; /* NULL for a sequence */
    guint nodes;
} Collection;

static void collection_clear(void *data)
{
    g_clear_pointer(&((Collection *)data)->keys, g_hash_table_unref);
}

typedef struct {
    GArray *open; /* of Collection */
    GHashTable *anchors;
    GPtrArray *doubled;
} YamlWalk;

/* @scalar is NULL for any other node. */
static void take_yaml_node(YamlWalk *walk, const yaml_char_t *anchor, const char *scalar)
{
    if (anchor)
        g_hash_table_add(walk->anchors, g_strdup((const char *)anchor));
    if (!walk->open->len)
        return;
    Collection *parent = &g_array_index(walk->open, Collection, walk->open->len - 1);
    bool is_key = parent->keys && parent->nodes++ % 2 == 0;
    if (is_key && scalar && !g_hash_table_add(parent->keys, g_strdup(scalar)))
        g_ptr_array_add(walk->doubled, g_strdup(scalar));
}

/* Returns what is wrong with @event, or NULL. */
static const char *take_yaml_event(YamlWalk *walk, const yaml_event_t *event)
{
    bool is_mapping = event->type == YAML_MAPPING_START_EVENT;
    if (is_mapping || event->type == YAML_SEQUENCE_START_EVENT) {
        take_yaml_node(walk, is_mapping ? event->data.mapping_start.anchor : event->data.sequence_start.anchor, NULL);
        const Collection collection = { is_mapping ? key_set_new() : NULL, 0 };
        g_array_append_val(walk->open, collection);
    } else if (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT) {
        g_array_remove_index(walk->open, walk->open->len - 1);
    } else if (event->type == YAML_SCALAR_EVENT) {
        take_yaml_node(walk, event->data.scalar.anchor, (const char *)event->data.scalar.value);
    } else if (event->type == YAML_ALIAS_EVENT) {
        if (!g_hash_table_contains(walk->anchors, event->data.alias.anchor))
            return "an alias has no anchor";
        take_yaml_node(walk, NULL, NULL);
    } else if (event->type == YAML_DOCUMENT_END_EVENT) {
        g_hash_table_remove_all(walk->anchors);
    }
    return walk->open->len > YAML_DEPTH_LIMIT ? "nested too deeply" : NULL;
}

static char *read_yaml(const char *text, GPtrArray *doubled)
{
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(Collection));
    g_autoptr(GHashTable) anchors = key_set_new();
    g_array_set_clear_func(open, collection_clear);
    YamlWalk walk = { open, anchors, doubled };
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        g_error("out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));

    char *fault = NULL;
    for (bool done = false; !done && !fault;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            fault = g_strdup_printf("line %zu: %s", parser.problem_mark.line + 1, parser.problem);
            break;
        }
        const char *problem = take_yaml_event(&walk, &event);
        if (problem)
            fault = g_strdup_printf("line %zu: %s", event.start_mark.line + 1, problem);
        done = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return fault;
}

/* Takes an encoding that expat does not know (windows-1252) for Latin-1: only the markup matters. */
static int accept_encoding(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const XML_Char *name, XML_Encoding *encoding)
{
    *encoding = (XML_Encoding){ 0 };
    for (int byte = 0; byte < (int)G_N_ELEMENTS(encoding->map); byte++)
        encoding->map[byte] = byte;
    return XML_STATUS_OK;
}

/* A doubled attribute is a syntax error. */
static char *read_xml(const char *text, G_GNUC_UNUSED GPtrArray *doubled)
{
    XML_Parser parser = mb_xml_parser_new(NULL);
    XML_SetUnknownEncodingHandler(parser, accept_encoding, NULL);
    char *fault = NULL;
    if (XML_Parse(parser, text, (int)MIN(strlen(text), G_MAXINT), true) != XML_STATUS_OK)
        fault = g_strdup_printf("line %lu: %s", (unsigned long)XML_GetCurrentLineNumber(parser),
                                XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return fault;
}

typedef struct {
    const char *name;
    Reader *read;
    const char *paths; /* a pattern */
} Format;

static const Format formats[] = {
    { "JSON", read_json,
      "\\.(json|jsonc|jsonld|geojson|ipynb|avsc|webmanifest|babelrc|eslintrc|prettierrc)$"
      "|(^|/)(Pipfile|composer|flake|deno)\\.lock$" },
    { "YAML", read_yaml, "\\.(ya?ml|cff|clang-format|clang-tidy|condarc|yamllint)$|(^|/)(pixi|pubspec|Chart)\\.lock$" },
    { "XML", read_xml,
      "\\.(xml|pom|svg|xsd|xslt?|xhtml|xaml|wsdl|plist|resx|nuspec|props|targets|(cs|fs|vb|vcx)proj|wxs|qrc|ui|iml)$" },
    { "TOML", mb_toml_check, "\\.toml$|(^|/)(Pipfile|(Cargo|poetry|uv|pdm)\\.lock)$" },
};

static char *read_as(const Format *format, const char *text, GPtrArray *doubled)
{
    return format->read(text + (g_str_has_prefix(text, BOM) ? strlen(BOM) : 0), doubled);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Whether @key is among the sorted @keys from *@next on, which moves past it. */
static bool take_out(const GPtrArray *keys, guint *next, const char *key)
{
    while (*next < keys->len && strcmp(keys->pdata[*next], key) < 0)
        (*next)++;
    bool is_there = *next < keys->len && g_str_equal(keys->pdata[*next], key);
    *next += is_there;
    return is_there;
}

static char *find_break(const Format *format, MbTexts texts, const char *result)
{
    if (format->read == read_json && mb_json_weigh(result, strlen(result)).cost > MB_JSON_FILE_COST_LIMIT)
        return g_strdup("the result holds too many values to be checked as JSON");
    g_autoptr(GPtrArray) doubled = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *fault = read_as(format, result, doubled);
    if (!fault && !doubled->len)
        return NULL;

    g_autoptr(GPtrArray) in_target = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) in_source = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *target_fault = read_as(format, texts.target, in_target);
    g_autofree char *source_fault = read_as(format, texts.source, in_source);
    if (target_fault || source_fault)
        return NULL;
    if (fault)
        return g_strdup_printf("the result is not valid %s (%s)", format->name, fault);
    g_ptr_array_sort(doubled, compare_keys);
    g_ptr_array_sort(in_target, compare_keys);
    g_ptr_array_sort(in_source, compare_keys);
    for (guint i = 0, t = 0, s = 0; i < doubled->len; i++) {
        const char *key = doubled->pdata[i];
        bool target_had = take_out(in_target, &t, key);
        bool source_had = take_out(in_source, &s, key);
        if (!target_had && !source_had)
            return g_strdup_printf("the result is not valid %s (the key '%s' is doubled)", format->name, key);
    }
    return NULL;
}

char *mb_syntax_find_break(const char *path, MbTexts texts, const char *result)
{
    static MbPattern *caches[G_N_ELEMENTS(formats)];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (mb_pattern_test(mb_pattern_builtin(&caches[i], formats[i].paths, MB_PATTERN_ANY_CASE), path))
            return find_break(&formats[i], texts, result);
    return NULL;
}
