/* Reads the kinds of value that are more than a text, a word or a list. An optional one takes `none` too. */
#pragma once

#include "rules/schema.h"

/* Into a char *, which `none` makes empty. A template's names are the key's words. */
MbSchemaReader mb_schema_read_optional_text;
MbSchemaReader mb_schema_read_template;
MbSchemaReader mb_schema_read_optional_template;
MbSchemaReader mb_schema_read_required_template; /* refuses an empty one */
MbSchemaReader mb_schema_read_file_path;         /* from a repository's root, and inside it */
MbSchemaReader mb_schema_read_optional_file_path;

MbSchemaReader mb_schema_read_duration;         /* into an int64_t of seconds; `none` is 0 */
MbSchemaReader mb_schema_read_optional_pattern; /* into an MbPattern *, or NULL */
MbSchemaReader mb_schema_read_globs;            /* into a GPtrArray of MbPattern */
MbSchemaReader mb_schema_read_patterns;         /* likewise */
MbSchemaReader mb_schema_read_new_list;         /* replaces the default list, so `[]` and `none` leave nothing */

/* Into an unsigned. */
bool mb_schema_read_number(const MbSchemaKey *key, const MbYaml *node, void *settings, unsigned least, unsigned most,
                           GError **error);

/* Makes the key's text empty, and returns true. */
bool mb_schema_clear_text(const MbSchemaKey *key, void *settings);
