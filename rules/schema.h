/* Fills a struct from a YAML file by a table of keys. */
#pragma once

#include "rules/yaml.h"

typedef struct MbSchemaKey MbSchemaKey;

/* Stores @node, which is never null, in @settings. Reports faults with mb_yaml_fail. */
typedef bool MbSchemaReader(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error);

struct MbSchemaKey {
    const char *path; /* "section.key"; NULL ends the table */
    MbSchemaReader *read;
    size_t offset;            /* of the field in the struct */
    const char *const *words; /* what the value may say, for readers that take a vocabulary; ends in NULL */
};

#define MB_SCHEMA_FIELD(type, key, settings) G_STRUCT_MEMBER(type, settings, (key)->offset)

/* Overwrites the defaults in @settings with what @text gives; a null value leaves the default. Keys and words match in
 * any case, and with _ for -. Fails with MB_ERROR_CONFIG and a message that opens with "FILE:LINE:COLUMN: ", after
 * which @settings is partly filled. */
bool mb_schema_read(const MbSchemaKey *keys, const char *file, GBytes *text, size_t size_limit, void *settings,
                    GError **error);

MbSchemaReader mb_schema_read_text; /* into a char * */
MbSchemaReader mb_schema_read_word; /* into an enum: the place of the value among the key's words */
MbSchemaReader mb_schema_read_list; /* into a GPtrArray of distinct, non-empty texts; one text is a list of one */

/* For readers of other kinds. */
bool mb_schema_expect_text(const MbSchemaKey *key, const MbYaml *node, GError **error);
bool mb_schema_find_word(const MbSchemaKey *key, const MbYaml *node, int *index, GError **error);

/* Whether @node turns something off: `none` or `false` without quotes. */
bool mb_schema_is_none(const MbYaml *node);
