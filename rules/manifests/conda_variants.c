/* conda_build_config.yaml, where `cmake:` or `cmake_version:` lists the ranges that a recipe is built with. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/manifests/yaml_scan.h"
#include "rules/pattern.h"

static bool claims(const char *path)
{
    static MbPattern *name;
    return mb_pattern_search(&name, "(^|/)conda_build_config\\.ya?ml$", path);
}

static void add_variant(const MbScalar *scalar, const char *text, GPtrArray *dependencies)
{
    static MbPattern *cache;
    const MbPattern *key = mb_pattern_builtin(&cache, "/(?<name>[\\w.-]+?)(?:[_-]version)?", MB_PATTERN_WHOLE);
    g_autoptr(MbMatch) match = mb_pattern_match(key, scalar->keys, NULL);
    if (!match || scalar->start == scalar->end || !strchr("0123456789<>=!~*", text[scalar->start]))
        return;

    /* The key and the value together make a match spec. */
    g_autofree char *name = mb_match_group(match, "name");
    g_autofree char *spec = g_strdup_printf("%s %.*s", name, (int)(scalar->end - scalar->start), text + scalar->start);
    MbDependency *dependency = mb_spec_add_conda(dependencies, g_strchomp(spec));
    if (!dependency)
        return;
    if (!spec[dependency->end])
        mb_spec_widen_bare_version(dependency);
    size_t value = strlen(name) + 1;
    dependency->start = scalar->start + MAX(dependency->start, value) - value;
    dependency->end = scalar->start + MAX(dependency->end, value) - value;
    if (!scalar->style) {
        /* A plain scalar cannot open with `>`. */
        dependency->unsafe = scalar->in_flow ? ">," : ">";
        dependency->quote = "\"";
        dependency->word_start = scalar->start;
        dependency->word_end = scalar->end;
    }
}

static bool read_variants(G_GNUC_UNUSED const char *path, const char *text, GPtrArray *dependencies, GError **error)
{
    g_autoptr(GArray) scalars = mb_yaml_scan(text, error);
    for (unsigned i = 0; scalars && i < scalars->len; i++)
        add_variant(&g_array_index(scalars, MbScalar, i), text, dependencies);
    return scalars != NULL;
}

const MbFormat mb_format_conda_variants = { "conda_build_config.yaml", claims, read_variants };
