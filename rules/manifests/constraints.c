/* Keeps entries of our own in a constraints file. A comment tells them from people's. */
#include <string.h>

#include "rules/manifests/manifest.h"
#include "rules/versions/pep508.h"

#define MARK "# added by mergebot"

static bool is_our_entry(const char *start, size_t length, const char *package)
{
    g_autofree char *line = g_strndup(start, length);
    if (!g_str_has_suffix(g_strchomp(line), MARK))
        return false;
    line[strcspn(line, " <>=!~#")] = '\0';
    g_autofree char *name = mb_python_name_normalize(line);
    g_autofree char *wanted = mb_python_name_normalize(package);
    return g_str_equal(name, wanted);
}

char *mb_constraints_set(const char *text, const char *package, const char *range)
{
    const char *newline = strstr(text, "\r\n") ? "\r\n" : "\n";
    const char *body = text + mb_format_bom_length(text);
    g_autofree char *entry = range ? g_strconcat(package, range, "  " MARK, NULL) : g_strdup("");

    for (const char *line = body; *line;) {
        const char *end = line + strcspn(line, "\r\n");
        const char *next = end + (g_str_has_prefix(end, "\r\n") ? 2 : *end != '\0');
        if (is_our_entry(line, (size_t)(end - line), package)) {
            /* A last line without a line ending takes the one before it along. */
            if (!range && !*end && (size_t)(line - body) >= strlen(newline))
                line -= strlen(newline);
            return g_strdup_printf("%.*s%s%s", (int)(line - text), text, entry, range ? end : next);
        }
        line = next;
    }
    if (!range)
        return g_strdup(text);
    if (*body && !g_str_has_suffix(body, "\n") && !g_str_has_suffix(body, "\r"))
        return g_strconcat(text, newline, entry, NULL);
    return g_strconcat(text, entry, newline, NULL);
}
