/* Checks a text against TOML 1.0, and finds its strings. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns why @text is not TOML, as "line 3: ...", or NULL. A key or table that is defined again does not end the
 * check: its name is added to @doubled, which owns its strings. Nesting deeper than 100 is refused. */
char *mb_toml_check(const char *text, GPtrArray *doubled);

typedef struct {
    const char *const *keys; /* from the root down; an array adds none */
    size_t depth;
    const char *value;
    size_t start; /* the byte after its opening quotes */
} MbTomlString;

typedef void MbTomlVisitor(const MbTomlString *string, void *data);

/* Lends @visit each string value of the document that starts at byte @start of @text, in order. Returns what
 * mb_toml_check does. */
char *mb_toml_visit_strings(const char *text, size_t start, MbTomlVisitor *visit, void *data);

/* Whether its keys are those of the dotted @path, in which `*` is any one key. */
bool mb_toml_string_is_at(const MbTomlString *string, const char *path);
