/* setuptools' setup.cfg. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/manifests/python.h"
#include "rules/versions/pep508.h"

static bool holds_requirements(const char *section, const char *key)
{
    static const char *const options[] = { "install-requires", "setup-requires", "tests-require", NULL };
    g_autofree char *name = mb_python_name_normalize(key);
    return g_str_equal(section, "options.extras_require") ||
           (g_str_equal(section, "options") && g_strv_contains(options, name)) ||
           (g_str_equal(section, "metadata") && g_str_equal(name, "requires-dist"));
}

/* On the key's own line, a semicolon parts two requirements, unless a marker follows it. */
static void add_first_line(GPtrArray *dependencies, const char *text, size_t start, size_t end)
{
    g_autofree char *line = g_strndup(text + start, strcspn(text + start, "#\r\n"));
    g_autoptr(MbRequirement) whole = mb_requirement_parse(g_strchomp(line), NULL);
    const char *separators = whole ? "#\r\n" : ";#\r\n";
    while (start < end) {
        size_t stop = start + strcspn(text + start, separators);
        mb_requirements_add(dependencies, text, start, stop);
        start = text[stop] == ';' ? stop + 1 : end;
    }
}

static bool claims(const char *path)
{
    return g_str_equal(mb_format_file_name(path), "setup.cfg");
}

static bool read_setup_cfg(G_GNUC_UNUSED const char *path, const char *text, GPtrArray *dependencies,
                           G_GNUC_UNUSED GError **error)
{
    g_autoptr(GString) section = g_string_new(NULL);
    size_t key_indent = SIZE_MAX; /* a line that is indented further continues the key's value */
    bool in_list = false;
    for (size_t at = mb_format_bom_length(text), end = 0; text[at]; at = end + (text[end] != '\0')) {
        size_t indent = strspn(text + at, " \t");
        size_t start = at + indent;
        end = start + strcspn(text + start, "\r\n");
        if (start == end || text[start] == '#' || text[start] == ';')
            continue;
        if (indent > key_indent) {
            if (in_list)
                mb_requirements_add(dependencies, text, start, end);
        } else if (text[start] == '[') {
            g_string_truncate(section, 0);
            g_string_append_len(section, text + start + 1, (gssize)strcspn(text + start + 1, "]\r\n"));
            key_indent = SIZE_MAX;
        } else {
            size_t key_length = strcspn(text + start, "=:\r\n");
            g_autofree char *key = g_strndup(text + start, key_length);
            key_indent = indent;
            in_list = start + key_length < end && holds_requirements(section->str, g_strchomp(key));
            if (in_list)
                add_first_line(dependencies, text, start + key_length + 1, end);
        }
    }
    return true;
}

const MbFormat mb_format_setup_cfg = { "setup.cfg", claims, read_setup_cfg };
