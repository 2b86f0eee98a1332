/* Finds the scalars of a YAML manifest, from libyaml's events. */
#include "rules/manifests/yaml_scan.h"

#include <string.h>
#include <yaml.h>

enum {
    DEPTH_LIMIT = 64,
    KEY_LIMIT = 200,
    KEYS_LIMIT = 64 * 1024 * 1024, /* the bytes that lead to each value, all together */
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

typedef struct {
    bool is_map;
    bool in_flow;
    bool at_key;
    size_t keys_length; /* of the keys that lead to this collection */
} Level;

static void clear_scalar(void *scalar)
{
    g_free(((MbScalar *)scalar)->keys);
}

/* libyaml's marks count characters. In this copy every character is one byte. */
static char *to_ascii(const char *text)
{
    char *ascii = g_strdup(text);
    for (char *c = ascii; *c; c++) {
        if ((unsigned char)*c >= 0x80)
            *c = 'x';
    }
    return ascii;
}

static MbScalar locate(const char *text, size_t bom, const yaml_event_t *event)
{
    MbScalar scalar = { .start = bom + event->start_mark.index, .end = bom + event->end_mark.index };
    while (scalar.start < scalar.end && strchr("&!#", text[scalar.start])) {
        scalar.start += strcspn(text + scalar.start, text[scalar.start] == '#' ? "\r\n" : " \t\r\n");
        scalar.start += strspn(text + scalar.start, " \t\r\n");
    }
    if (event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE) {
        scalar.style = text[scalar.start];
        if (scalar.style == '|' || scalar.style == '>') {
            scalar.start += strcspn(text + scalar.start, "\r\n");
            scalar.start += g_str_has_prefix(text + scalar.start, "\r\n");
        } else {
            scalar.end--;
        }
        scalar.start++;
    }
    scalar.start = MIN(scalar.start, scalar.end);
    return scalar;
}

GArray *mb_yaml_scan(const char *text, GError **error)
{
    size_t bom = mb_format_bom_length(text);
    g_autofree char *ascii = to_ascii(text + bom);
    g_auto(yaml_parser_t) parser = { 0 };
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)ascii, strlen(ascii));

    g_autoptr(GArray) scalars = g_array_new(false, false, sizeof(MbScalar));
    g_array_set_clear_func(scalars, clear_scalar);
    g_autoptr(GString) keys = g_string_new(NULL);
    Level levels[DEPTH_LIMIT + 1] = { 0 };
    Level *level = levels;
    size_t keys_size = 0;
    while (true) {
        g_auto(yaml_event_t) event = { 0 };
        if (!yaml_parser_parse(&parser, &event)) {
            mb_fail(error, MB_ERROR_CONFIG, "line %zu: not valid YAML: %s", parser.problem_mark.line + 1,
                    parser.problem);
            return NULL;
        }
        if (event.type == YAML_STREAM_END_EVENT)
            return g_steal_pointer(&scalars);

        bool is_map = event.type == YAML_MAPPING_START_EVENT;
        if (is_map || event.type == YAML_SEQUENCE_START_EVENT) {
            if (level == levels + DEPTH_LIMIT) {
                mb_fail(error, MB_ERROR_CONFIG, "line %zu: nested deeper than the limit of %d levels",
                        event.start_mark.line + 1, DEPTH_LIMIT);
                return NULL;
            }
            bool in_flow = is_map ? event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                                  : event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
            *++level = (Level){ .is_map = is_map, .in_flow = in_flow, .at_key = is_map, .keys_length = keys->len };
            continue;
        }
        if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) {
            level--;
        } else if (event.type == YAML_SCALAR_EVENT && level->at_key) {
            g_string_append_printf(keys, "/%.*s", KEY_LIMIT, (const char *)event.data.scalar.value);
        } else if (event.type == YAML_SCALAR_EVENT) {
            keys_size += keys->len;
            if (keys_size > KEYS_LIMIT) {
                mb_fail(error, MB_ERROR_CONFIG, "line %zu: too many values under long keys (the limit is %d MiB)",
                        event.start_mark.line + 1, KEYS_LIMIT >> 20);
                return NULL;
            }
            MbScalar scalar = locate(text, bom, &event);
            scalar.keys = g_strdup(keys->str);
            scalar.is_item = !level->is_map;
            scalar.in_flow = level->in_flow;
            g_array_append_val(scalars, scalar);
        }
        level->at_key = level->is_map && !level->at_key;
        if (level->at_key)
            g_string_truncate(keys, level->keys_length);
    }
}

void mb_scalar_add(const MbScalar *scalar, const char *text, MbSpecReader *read, GPtrArray *dependencies)
{
    g_autofree char *spec = g_strndup(text + scalar->start, scalar->end - scalar->start);
    MbDependency *dependency = read(dependencies, g_strchomp(spec));
    if (!dependency)
        return;
    dependency->start += scalar->start;
    dependency->end += scalar->start;
    if (scalar->in_flow && !scalar->style) {
        dependency->unsafe = ",";
        dependency->quote = "\"";
        dependency->word_start = scalar->start;
        dependency->word_end = scalar->end;
    }
}
