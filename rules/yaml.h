/* Reads one YAML document into a tree whose nodes know their place in the file. */
#pragma once

#include "rules/error.h"

typedef enum {
    MB_YAML_NULL, /* nothing, `~` or `null` */
    MB_YAML_TEXT, /* any other scalar, as it was spelled: 25.10 is not 25.1 */
    MB_YAML_LIST,
    MB_YAML_MAP,
} MbYamlKind;

typedef struct {
    MbYamlKind kind;
    size_t line, column; /* counted from 1 */
    char *text;          /* of a scalar: valid UTF-8 */
    bool plain;          /* a scalar without quotes or a tag */
    GPtrArray *keys;     /* of a map: distinct scalars, in the file's order */
    GPtrArray *values;   /* a list's items, or the values that go with a map's keys */
} MbYaml;

/* Takes UTF-8, or UTF-16 with a byte order mark. An empty file is a null node. Refuses more than @size_limit bytes,
 * deep nesting, and aliases that expand to much more than a file of that size could hold.
 * Fails with MB_ERROR_CONFIG and a message that opens with "LINE:COLUMN: ". */
MbYaml *mb_yaml_parse(GBytes *text, size_t size_limit, GError **error);
void mb_yaml_free(MbYaml *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbYaml, mb_yaml_free)

/* Like mb_fail with MB_ERROR_CONFIG; the message opens with the node's "LINE:COLUMN: ". */
bool mb_yaml_fail(const MbYaml *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
