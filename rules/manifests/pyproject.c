/* pyproject.toml: the standard tables, and those of Poetry, uv, PDM and Hatch. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/manifests/python.h"
#include "rules/toml.h"

static const char *const requirement_lists[] = {
    "project.dependencies",
    "project.optional-dependencies.*",
    "build-system.requires",
    "dependency-groups.*",
    "tool.uv.constraint-dependencies",
    "tool.uv.build-constraint-dependencies",
    "tool.uv.override-dependencies",
    "tool.uv.dev-dependencies",
    "tool.pdm.dev-dependencies.*",
    "tool.hatch.envs.*.dependencies",
    "tool.hatch.envs.*.extra-dependencies",
    "tool.flit.metadata.requires",
    "tool.flit.metadata.requires-extra.*",
    "tool.rapids-build-backend.requires",
};

/* The last key is the package. */
static const char *const poetry_entries[] = {
    "tool.poetry.dependencies.*",
    "tool.poetry.dev-dependencies.*",
    "tool.poetry.group.*.dependencies.*",
};

typedef struct {
    const char *text;
    GPtrArray *dependencies;
} Reading;

static bool is_poetry_entry(const MbTomlString *string)
{
    for (size_t i = 0; i < G_N_ELEMENTS(poetry_entries); i++)
        if (mb_toml_string_is_at(string, poetry_entries[i]))
            return true;
    return false;
}

/* Takes `name = "^1"`, and the strings of `name = { version = "^1", … }`. */
static void add_poetry_entry(const MbTomlString *string, const Reading *reading)
{
    static const char *const sources[] = { "git", "path", "url", "file", NULL };
    MbTomlString entry = *string;
    const char *field = is_poetry_entry(&entry) ? "version" : entry.keys[--entry.depth];
    bool is_source = g_strv_contains(sources, field);
    if (!is_poetry_entry(&entry) || !(is_source || g_str_equal(field, "version")))
        return;
    const char *name = entry.keys[entry.depth - 1];
    if (g_ascii_strcasecmp(name, "python") == 0)
        return;

    const char *obstacle = NULL;
    if (is_source)
        obstacle = "it is installed from a URL or a path";
    else if (!g_str_has_prefix(reading->text + string->start, string->value))
        obstacle = "it is written with escapes";
    MbDependency dependency = {
        .name = g_strdup(name),
        .dialect = MB_DIALECT_POETRY,
        .range = g_strdup(is_source ? "" : string->value),
        .obstacle = g_strdup(obstacle),
        .start = string->start,
        .end = string->start + (obstacle ? 0 : strlen(string->value)),
    };
    mb_dependencies_add(reading->dependencies, dependency);
}

static void visit(const MbTomlString *string, void *data)
{
    const Reading *reading = data;
    for (size_t i = 0; i < G_N_ELEMENTS(requirement_lists); i++)
        if (mb_toml_string_is_at(string, requirement_lists[i]))
            mb_python_add(reading->dependencies, reading->text, string->start, string->value);
    add_poetry_entry(string, reading);
}

static bool claims(const char *path)
{
    return g_str_equal(mb_format_file_name(path), "pyproject.toml");
}

static bool read_pyproject(G_GNUC_UNUSED const char *path, const char *text, GPtrArray *dependencies, GError **error)
{
    Reading reading = { text, dependencies };
    g_autofree char *fault = mb_toml_visit_strings(text, mb_format_bom_length(text), visit, &reading);
    return !fault || mb_fail(error, MB_ERROR_CONFIG, "%s", fault);
}

const MbFormat mb_format_pyproject = { "pyproject.toml", claims, read_pyproject };
