/* Rewrites a version that is spelt as separate numbers. */
#include "rules/release/parts.h"

#include <string.h>

#include "rules/pattern.h"
#include "rules/release/mentions.h"
#include "rules/release/own.h"
#include "rules/resolve/diff.h"

enum {
    MAJOR,
    MINOR,
    PATCH,
    PART_COUNT
};

typedef struct {
    unsigned part;
    size_t start; /* of the digits, in their line */
    size_t length;
    uint32_t value;
} Constant;

static bool read_constant(GHashTable *names, const char *line, Constant *constant)
{
    static MbPattern *definition;
    mb_pattern_builtin(
        &definition,
        "^(?<lead>[ \\t]*(?:#[ \\t]*define |(?i:set) ?\\(|(?:[a-z]\\w* )*)[ \\t]*(?<name>[A-Za-z]\\w*?)"
        "(?:_VERSION)?_(?<part>MAJOR|MINOR|PATCH|MICRO)(?:_VERSION)?[ \\t=]+\"?)(?<value>\\d{1,9})(?![\\w.])",
        MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = strchr(line, '_') ? mb_pattern_match(definition, line, NULL) : NULL;
    if (!match)
        return false;
    g_autofree char *lead = mb_match_group(match, "lead");
    g_autofree char *name = mb_match_group(match, "name");
    g_autofree char *part = mb_match_group(match, "part");
    g_autofree char *value = mb_match_group(match, "value");
    g_autofree char *subject = mb_name_fold(name);
    *constant = (Constant){ g_str_equal(part, "MAJOR")   ? MAJOR
                            : g_str_equal(part, "MINOR") ? MINOR
                                                         : PATCH,
                            strlen(lead), strlen(value), mb_number_parse(value, "").parts[0] };
    return mb_own_match(names, subject) == MB_NAME_PACKAGE;
}

static bool spells(GHashTable *names, const GPtrArray *lines, MbNumber version)
{
    bool seen[PART_COUNT] = { false };
    for (guint i = 0; i < lines->len; i++) {
        Constant constant;
        if (!read_constant(names, lines->pdata[i], &constant))
            continue;
        if (constant.value != version.parts[constant.part])
            return false;
        seen[constant.part] = true;
    }
    return seen[MAJOR] && seen[MINOR];
}

char *mb_version_parts_rewrite(GHashTable *names, const char *text, MbNumber from, MbNumber to)
{
    g_autoptr(GPtrArray) lines = strstr(text, MB_PARTS_NEEDLE) ? mb_split_lines(text) : NULL;
    if (!lines || !spells(names, lines, from))
        return g_strdup(text);
    GString *result = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i];
        Constant constant;
        if (read_constant(names, line, &constant) && constant.value != to.parts[constant.part] &&
            to.parts[constant.part] < MB_PART_ANY)
            g_string_append_printf(result, "%.*s%u%s", (int)constant.start, line, to.parts[constant.part],
                                   line + constant.start + constant.length);
        else
            g_string_append(result, line);
    }
    return g_string_free(result, false);
}
