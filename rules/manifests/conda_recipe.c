/* conda's recipes: conda-build's meta.yaml, which is a Jinja template, and rattler-build's recipe.yaml. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/manifests/yaml_scan.h"
#include "rules/pattern.h"

static bool claims(const char *path)
{
    static MbPattern *name;
    return mb_pattern_search(&name, "(^|/)(meta|recipe)\\.ya?ml$", path);
}

static bool stands_alone(const char *text, const char *start, const char *end)
{
    while (start > text && start[-1] == ' ')
        start--;
    return (start == text || start[-1] == '\n') && strchr("\r\n#", end[strspn(end, " \t")]);
}

/* Returns YAML of the same length: expressions become letters, and statements and comments blanks. So every branch of
 * an `{% if %}` is read, as are the lines of every selector. */
static char *mask_jinja(const char *text)
{
    char *masked = g_strdup(text);
    for (char *start = strchr(masked, '{'); start; start = strchr(start + 1, '{')) {
        const char *closer = start[1] == '{' ? "}}" : start[1] == '%' ? "%}" : start[1] == '#' ? "#}" : NULL;
        if (!closer)
            continue;
        char *end = strstr(start + 2, closer);
        if (!end)
            break;
        end += 2;
        bool blank = start[1] != '{' || stands_alone(masked, start, end);
        for (char *c = start; c < end; c++) {
            if (!blank)
                *c = 'x';
            else if (*c != '\n')
                *c = ' ';
        }
    }
    return masked;
}

static MbDependency *add_requirement(GPtrArray *dependencies, const char *spec)
{
    MbDependency *dependency = mb_spec_add_conda(dependencies, spec);
    if (!dependency)
        return NULL;
    dependency->joint = " ";
    if (!spec[dependency->end])
        mb_spec_widen_bare_version(dependency);
    return dependency;
}

static bool is_requirement(const MbScalar *scalar)
{
    static MbPattern *keys;
    return mb_pattern_search(&keys,
                             "^(/outputs|/cache|/tests|/then|/else)*"
                             "(/requirements(/build|/host|/run|/run_constrained|/run_constraints)?|/test/requires)"
                             "(/then|/else)*$",
                             scalar->keys);
}

static bool read_recipe(const char *path, const char *text, GPtrArray *dependencies, GError **error)
{
    if (!strstr(text, "require"))
        return true;
    g_autofree char *yaml = g_str_has_prefix(mb_format_file_name(path), "meta") ? mask_jinja(text) : g_strdup(text);
    g_autoptr(GArray) scalars = mb_yaml_scan(yaml, error);
    for (unsigned i = 0; scalars && i < scalars->len; i++) {
        const MbScalar *scalar = &g_array_index(scalars, MbScalar, i);
        if (is_requirement(scalar))
            mb_scalar_add(scalar, text, add_requirement, dependencies);
    }
    return scalars != NULL;
}

const MbFormat mb_format_conda_recipe = { "conda recipe", claims, read_recipe };
