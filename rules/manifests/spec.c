/* Reads one conda match spec or pip requirement. */
#include "rules/manifests/spec.h"

#include <string.h>

#include "rules/manifests/python.h"
#include "rules/pattern.h"

#define CLAUSE "(?:[<>=!~]=|[<>=])?[ \\t]*[\\w.*+!]++"

static bool is_archive(const char *spec)
{
    static MbPattern *archive;
    return mb_pattern_search(&archive, "^[\\w.-]+\\.(whl|zip|conda|tgz|tar\\.\\w+)$", spec);
}

/* Reads what follows the name, from the dependency's place on. */
static void read_conda_range(MbDependency *dependency, const char *spec)
{
    static MbPattern *cache;
    const MbPattern *pattern = mb_pattern_builtin(&cache,
                                                  "[ \\t]*+(?!x\\.x)(?<range>" CLAUSE "(?:[ \\t]*[,|][ \\t]*" CLAUSE
                                                  ")*+)(?<build>(?:=|[ \\t]+)[\\w.*+]+)?",
                                                  MB_PATTERN_WHOLE);
    const char *rest = spec + dependency->start;
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, rest, NULL);
    if (!match) {
        if (strpbrk(rest, "${`%") || strstr(rest, "x.x"))
            dependency->obstacle = g_strdup("its version comes from a variable");
        else if (*rest)
            dependency->obstacle = g_strdup("it is not written as a name, a range and a build string");
        dependency->range = g_strdup("");
        return;
    }

    /* Before a build string, `=1.2` is exact, as a bare version is. */
    g_autofree char *range = mb_match_group(match, "range");
    g_autofree char *build = mb_match_group(match, "build");
    size_t sign = build && range[0] == '=' && range[1] != '=';
    if (sign && strpbrk(range, "*,|"))
        dependency->obstacle = g_strdup("no clause fits into NAME=VERSION=BUILD; write spaces for the two =");
    dependency->range = g_strdup(range + sign);
    dependency->start += strspn(rest, " \t") + sign;
    dependency->end = dependency->start + strlen(dependency->range);
}

MbDependency *mb_spec_add_conda(GPtrArray *dependencies, const char *spec)
{
    static MbPattern *cache;
    const MbPattern *pattern = mb_pattern_builtin(
        &cache, "^(?<head>\\s*(?:\\S*::)?(?<name>\\w[\\w.-]*+))(?<![.-])(?![/:+\\\\])", MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, spec, NULL);
    if (!match || is_archive(spec))
        return NULL;
    g_autofree char *head = mb_match_group(match, "head");
    MbDependency dependency = {
        .name = mb_match_group(match, "name"),
        .dialect = MB_DIALECT_CONDA,
        .start = strlen(head),
        .end = strlen(head),
    };
    read_conda_range(&dependency, spec);
    mb_dependencies_add(dependencies, dependency);
    return dependencies->pdata[dependencies->len - 1];
}

MbDependency *mb_spec_add_pip(GPtrArray *dependencies, const char *spec)
{
    /* A marker may hold the escapes of the quotes around it, and options may follow. */
    g_autofree char *head = g_strndup(spec, strcspn(spec, ";"));
    char *options = strstr(head, " -");
    if (options)
        *options = '\0';
    MbDependency *dependency = is_archive(head) ? NULL : mb_python_add(dependencies, head, 0, head);
    if (dependency && !dependency->obstacle && strstr(spec, " --hash"))
        dependency->obstacle = g_strdup("it is pinned by a hash");
    return dependency;
}

void mb_spec_widen_bare_version(MbDependency *dependency)
{
    char *version = dependency->range;
    if (!g_ascii_isdigit(version[0]) || strpbrk(version, "*,|"))
        return;
    dependency->range = g_strconcat(version, ".*", NULL);
    dependency->obstacle = g_strdup_printf("conda-build reads %s as %s; write it so", version, dependency->range);
    g_free(version);
}
