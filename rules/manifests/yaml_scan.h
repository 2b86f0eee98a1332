/* Finds the scalars of a YAML manifest, and the bytes that they stand in. Unlike rules/yaml.h it takes repeated keys,
 * which conda's selectors need, and leaves aliases out, since a value is edited where its anchor is. */
#pragma once

#include "rules/manifests/spec.h"

typedef struct {
    char *keys;   /* those that lead to it, as "/requirements/run"; lists add nothing */
    bool is_item; /* of a list */
    bool in_flow; /* inside [] or {} */
    char style;   /* its quote, `|`, `>`, or NUL if it is plain */
    size_t start; /* without its anchor, tag, quotes or block header */
    size_t end;
} MbScalar;

/* Returns the MbScalars that are values, in order. Fails with MB_ERROR_CONFIG, as "line 3: …". */
GArray *mb_yaml_scan(const char *text, GError **error);

/* Adds the dependency that @scalar names, if it names one. */
void mb_scalar_add(const MbScalar *scalar, const char *text, MbSpecReader *read, GPtrArray *dependencies);
