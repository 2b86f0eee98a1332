/* What each manifest format implements: finding the dependencies, and where their ranges stand. A new format is a file
 * here and a row in manifest.c. Texts are the file's own bytes, with any BOM and CRLF. */
#pragma once

#include "rules/versions/ban.h"

typedef struct {
    char *name; /* as written, without extras or a channel; GROUP:ARTIFACT for Maven */
    MbDialect dialect;
    char *range;    /* "" for none */
    char *obstacle; /* why it cannot be edited, as a phrase: a variable, a URL, a hash; or NULL */
    /* The bytes that hold the range; with none, the empty place where it goes. */
    size_t start;
    size_t end;
    const char *joint; /* what comes and goes with a range, before it, as " " in `name >=1`; may be NULL */
    /* An unquoted word that must be quoted once it holds one of the characters in @unsafe, which is otherwise NULL: `<`
     * in a shell, a comma in a YAML flow list. */
    const char *unsafe;
    const char *quote;
    size_t word_start;
    size_t word_end;
} MbDependency;

/* Adds a copy to an array that owns its elements; it takes over the three strings. */
void mb_dependencies_add(GPtrArray *dependencies, MbDependency dependency);

typedef struct {
    const char *name;
    bool (*claims)(const char *path); /* several formats may claim one file */
    /* Adds the MbDependencies in @text. Fails with MB_ERROR_CONFIG, as "line 3: …", if it is not of this format. */
    bool (*read)(const char *path, const char *text, GPtrArray *dependencies, GError **error);
} MbFormat;

/* Lends the part of @path after its last slash. */
const char *mb_format_file_name(const char *path);

/* The number of bytes that a byte order mark takes at the start of @text. */
size_t mb_format_bom_length(const char *text);
