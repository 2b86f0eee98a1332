/* Templates for titles, comments and commit messages. */
#include "rules/template.h"

#include <string.h>

/* Moves *text past its literal part, which is added to @out: to the end, or to a brace that is not doubled. */
static void take_literal(const char **text, GString *out)
{
    const char *p = *text;
    for (; *p; p++) {
        if (*p == '{' || *p == '}') {
            if (p[1] != *p)
                break;
            p++;
        }
        g_string_append_c(out, *p);
    }
    *text = p;
}

/* Returns the name in the braces at *text and moves past them, or NULL for a stray brace. */
static char *take_name(const char **text)
{
    const char *start = *text + 1;
    size_t length = strcspn(start, "{}");
    if (**text != '{' || start[length] != '}')
        return NULL;
    *text = start + length + 1;
    return g_strstrip(g_strndup(start, length));
}

bool mb_template_check(const char *text, const char *const *names, GError **error)
{
    g_autoptr(GString) literal = g_string_new(NULL);
    for (take_literal(&text, literal); *text; take_literal(&text, literal)) {
        g_autofree char *name = take_name(&text);
        if (!name)
            return mb_fail(error, MB_ERROR_CONFIG, "stray '%c'; write '%c%c' for a brace", *text, *text, *text);
        if (!g_strv_contains(names, name)) {
            g_autofree char *known = g_strjoinv("}, {", (char **)names);
            return mb_fail(error, MB_ERROR_CONFIG, "unknown name {%.60s}; the names are {%s}", name, known);
        }
    }
    return true;
}

char *mb_template_fill(const char *text, const char *const *values)
{
    GString *out = g_string_new(NULL);
    for (take_literal(&text, out); *text; take_literal(&text, out)) {
        g_autofree char *name = take_name(&text);
        g_assert(name);
        const char *const *pair = values;
        while (*pair && !g_str_equal(*pair, name))
            pair += 2;
        g_assert(*pair);
        g_string_append(out, pair[1]);
    }
    return g_string_free(out, false);
}
