/* Reads one YAML document into a tree, from libyaml's events. */
#include "rules/yaml.h"

#include <string.h>
#include <yaml.h>

#include "rules/text.h"

/* It comes with text copied from a web page, and looks like a space but is none to YAML. */
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    DEPTH_LIMIT = 32,
    EXPANSION_FACTOR = 2, /* how much larger than the largest file aliases may make a tree */
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

typedef struct {
    yaml_parser_t *parser;
    const char *input;
    size_t size;
    GHashTable *anchors; /* name to a finished node, borrowed from the tree; so no alias can make a cycle */
    size_t room;         /* left for the tree: a node costs one, and its text */
} Reader;

bool mb_yaml_fail(const MbYaml *node, GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *line = mb_text_line(message);
    return mb_fail(error, MB_ERROR_CONFIG, "%zu:%zu: %s", node->line, node->column, line);
}

void mb_yaml_free(MbYaml *node)
{
    if (!node)
        return;
    g_clear_pointer(&node->keys, g_ptr_array_unref);
    g_clear_pointer(&node->values, g_ptr_array_unref);
    g_free(node->text);
    g_free(node);
}

static MbYaml place_of(yaml_mark_t mark)
{
    return (MbYaml){ .line = mark.line + 1, .column = mark.column + 1 };
}

/* For a fault in the encoding, libyaml tells only the offset in bytes. */
static MbYaml place_of_offset(const char *input, size_t offset)
{
    MbYaml place = { .line = 1, .column = 1 };
    for (size_t i = 0; i < offset; i++) {
        place.line += input[i] == '\n';
        place.column = input[i] == '\n' ? 1 : place.column + 1;
    }
    return place;
}

static bool next_event(Reader *reader, yaml_event_t *event, GError **error)
{
    const yaml_parser_t *parser = reader->parser;
    yaml_event_delete(event);
    if (yaml_parser_parse(reader->parser, event))
        return true;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        MbYaml place = place_of_offset(reader->input, parser->problem_offset);
        return mb_yaml_fail(&place, error, "%s; save the file as UTF-8 text", problem);
    }
    MbYaml place = place_of(parser->problem_mark);
    const char *odd_space = memmem(reader->input, reader->size, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE));
    if (odd_space)
        return mb_yaml_fail(&place, error, "not valid YAML: %s; line %zu holds a no-break space: try an ordinary one",
                            problem, place_of_offset(reader->input, odd_space - reader->input).line);
    return mb_yaml_fail(&place, error,
                        "not valid YAML: %s; indent with spaces, not tabs, and put single quotes around a text that "
                        "opens with punctuation or holds ': ' or a backslash",
                        problem);
}

static void free_node(void *node)
{
    mb_yaml_free(node);
}

/* Every node is made here, so that the limits hold for what aliases bring in too. */
static MbYaml *new_node(Reader *reader, const MbYaml *place, MbYamlKind kind, const char *text, int depth,
                        GError **error)
{
    size_t cost = 1 + (text ? strlen(text) : 0);
    if (depth > DEPTH_LIMIT) {
        mb_yaml_fail(place, error, "nested deeper than the limit of %d levels", DEPTH_LIMIT);
        return NULL;
    }
    if (cost > reader->room) {
        mb_yaml_fail(place, error, "aliases make the file too large; use fewer of them");
        return NULL;
    }
    reader->room -= cost;
    MbYaml *node = g_new(MbYaml, 1);
    *node = (MbYaml){ .kind = kind, .line = place->line, .column = place->column, .text = g_strdup(text) };
    if (kind == MB_YAML_MAP)
        node->keys = g_ptr_array_new_with_free_func(free_node);
    if (kind == MB_YAML_MAP || kind == MB_YAML_LIST)
        node->values = g_ptr_array_new_with_free_func(free_node);
    return node;
}

static MbYaml *copy_node(Reader *reader, const MbYaml *place, const MbYaml *original, int depth, GError **error)
{
    g_autoptr(MbYaml) node = new_node(reader, place, original->kind, original->text, depth, error);
    if (!node)
        return NULL;
    node->plain = original->plain;
    const GPtrArray *from[] = { original->keys, original->values };
    GPtrArray *to[] = { node->keys, node->values };
    for (size_t side = 0; side < G_N_ELEMENTS(from); side++) {
        for (guint i = 0; from[side] && i < from[side]->len; i++) {
            MbYaml *child = copy_node(reader, place, from[side]->pdata[i], depth + 1, error);
            if (!child)
                return NULL;
            g_ptr_array_add(to[side], child);
        }
    }
    return g_steal_pointer(&node);
}

static MbYaml *read_alias(Reader *reader, const yaml_event_t *event, int depth, GError **error)
{
    MbYaml place = place_of(event->start_mark);
    const MbYaml *original = g_hash_table_lookup(reader->anchors, event->data.alias.anchor);
    if (original)
        return copy_node(reader, &place, original, depth, error);
    mb_yaml_fail(&place, error, "no anchor '&%.60s' stands before this alias; quote a text that opens with '*'",
                 event->data.alias.anchor);
    return NULL;
}

static MbYaml *read_scalar(Reader *reader, const yaml_event_t *event, int depth, GError **error)
{
    static const char *const nulls[] = { "", "~", "null", "Null", "NULL", NULL };
    MbYaml place = place_of(event->start_mark);
    const char *text = (const char *)event->data.scalar.value;
    if (strlen(text) != event->data.scalar.length) {
        mb_yaml_fail(&place, error, "this text holds a NUL character; remove it");
        return NULL;
    }
    bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag;
    MbYamlKind kind = plain && g_strv_contains(nulls, text) ? MB_YAML_NULL : MB_YAML_TEXT;
    MbYaml *node = new_node(reader, &place, kind, text, depth, error);
    if (node)
        node->plain = plain;
    return node;
}

static bool check_keys(const MbYaml *map, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < map->keys->len; i++) {
        MbYaml *key = map->keys->pdata[i];
        if (!key->text)
            return mb_yaml_fail(key, error, "a key must be a name; quote a text that opens with '{' or '['");
        if (strstr(key->text, NO_BREAK_SPACE))
            return mb_yaml_fail(key, error, "this key holds a no-break space; use an ordinary one");
        const MbYaml *first = g_hash_table_lookup(seen, key->text);
        if (first)
            return mb_yaml_fail(key, error, "'%.60s' is given twice, first on line %zu; keep one", key->text,
                                first->line);
        g_hash_table_insert(seen, key->text, key);
    }
    return true;
}

static MbYaml *read_node(Reader *reader, const yaml_event_t *event, int depth, GError **error);

static MbYaml *read_collection(Reader *reader, const yaml_event_t *start, MbYamlKind kind, int depth, GError **error)
{
    MbYaml place = place_of(start->start_mark);
    g_autoptr(MbYaml) node = new_node(reader, &place, kind, NULL, depth, error);
    g_auto(yaml_event_t) event = { 0 };
    while (node && next_event(reader, &event, error)) {
        if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT)
            return !node->keys || check_keys(node, error) ? g_steal_pointer(&node) : NULL;
        MbYaml *child = read_node(reader, &event, depth + 1, error);
        if (!child)
            return NULL;
        bool is_key = kind == MB_YAML_MAP && node->keys->len == node->values->len;
        g_ptr_array_add(is_key ? node->keys : node->values, child);
    }
    return NULL;
}

static MbYaml *read_node(Reader *reader, const yaml_event_t *event, int depth, GError **error)
{
    MbYaml *node = NULL;
    const yaml_char_t *anchor = NULL;
    if (event->type == YAML_ALIAS_EVENT) {
        node = read_alias(reader, event, depth, error);
    } else if (event->type == YAML_SCALAR_EVENT) {
        node = read_scalar(reader, event, depth, error);
        anchor = event->data.scalar.anchor;
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        node = read_collection(reader, event, MB_YAML_LIST, depth, error);
        anchor = event->data.sequence_start.anchor;
    } else {
        node = read_collection(reader, event, MB_YAML_MAP, depth, error);
        anchor = event->data.mapping_start.anchor;
    }
    if (node && anchor)
        g_hash_table_insert(reader->anchors, g_strdup((const char *)anchor), node);
    return node;
}

/* A stray `---` makes an empty document, which is harmless and passed over. */
static MbYaml *read_stream(Reader *reader, GError **error)
{
    g_autoptr(MbYaml) root = NULL;
    g_auto(yaml_event_t) event = { 0 };
    while (next_event(reader, &event, error)) {
        if (event.type == YAML_STREAM_END_EVENT) {
            MbYaml start = { .line = 1, .column = 1 };
            return root ? g_steal_pointer(&root) : new_node(reader, &start, MB_YAML_NULL, "", 0, error);
        }
        if (event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        g_hash_table_remove_all(reader->anchors);
        if (!next_event(reader, &event, error))
            return NULL;
        g_autoptr(MbYaml) document = read_node(reader, &event, 0, error);
        if (!document)
            return NULL;
        if (document->kind == MB_YAML_NULL)
            continue;
        if (root) {
            mb_yaml_fail(document, error, "a second document begins here; remove the '---' above it");
            return NULL;
        }
        root = g_steal_pointer(&document);
    }
    return NULL;
}

MbYaml *mb_yaml_parse(GBytes *text, size_t size_limit, GError **error)
{
    size_t size = g_bytes_get_size(text);
    if (size > size_limit) {
        mb_fail(error, MB_ERROR_CONFIG, "1:1: the file is larger than the limit of %zu KiB", size_limit / 1024);
        return NULL;
    }
    const char *input = size ? g_bytes_get_data(text, NULL) : "";
    g_auto(yaml_parser_t) parser = { 0 };
    if (!yaml_parser_initialize(&parser))
        g_error("out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)input, size);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = { &parser, input, size, anchors, size_limit * EXPANSION_FACTOR };
    return read_stream(&reader, error);
}
