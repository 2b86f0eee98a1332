/* conda's environment files, which go by any name. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/manifests/yaml_scan.h"
#include "rules/pattern.h"

static bool claims(const char *path)
{
    return g_str_has_suffix(path, ".yml") || g_str_has_suffix(path, ".yaml");
}

/* Helm, Ansible and others have a list of that name too. */
static bool looks_like_conda(const char *path, const char *text)
{
    static MbPattern *list, *name, *content;
    return mb_pattern_search(&list, "(*ANYCRLF)(?m)^(\\xEF\\xBB\\xBF)?[\"']?dependencies[\"']?[ \\t]*:", text) &&
           (mb_pattern_search(&name, "(?i)conda|mamba|(^|[/_.-])env(s|ironments?)?[/_.-]", path) ||
            mb_pattern_search(&content,
                              "(*ANYCRLF)(?mi)^(\\xEF\\xBB\\xBF)?[\"']?channels[\"']?[ \\t]*:|"
                              "(^[ \\t]*-|[\\[,])[ \\t]*[\"']?(python[ \\t]*[=<>]|pip[\"']?[ \\t]*:)|conda-forge::",
                              text));
}

static bool read_environment(const char *path, const char *text, GPtrArray *dependencies, GError **error)
{
    if (!looks_like_conda(path, text))
        return true;
    g_autoptr(GArray) scalars = mb_yaml_scan(text, error);
    for (unsigned i = 0; scalars && i < scalars->len; i++) {
        const MbScalar *scalar = &g_array_index(scalars, MbScalar, i);
        if (scalar->is_item && strcmp(scalar->keys, "/dependencies") == 0)
            mb_scalar_add(scalar, text, mb_spec_add_conda, dependencies);
        else if (scalar->is_item && strcmp(scalar->keys, "/dependencies/pip") == 0)
            mb_scalar_add(scalar, text, mb_spec_add_pip, dependencies);
    }
    return scalars != NULL;
}

const MbFormat mb_format_conda_environment = { "conda environment", claims, read_environment };
