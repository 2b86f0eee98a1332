/* Turns a Python requirement, wherever it is written, into a dependency. */
#include "rules/manifests/python.h"

#include <string.h>

#include "rules/pattern.h"
#include "rules/versions/pep508.h"

static MbDependency *add(GPtrArray *dependencies, MbDependency dependency)
{
    mb_dependencies_add(dependencies, dependency);
    return dependencies->pdata[dependencies->len - 1];
}

static MbDependency *add_unreadable(GPtrArray *dependencies, size_t start, const char *requirement)
{
    static MbPattern *cache;
    const MbPattern *pattern = mb_pattern_builtin(
        &cache, "^\\s*(?<name>[A-Za-z0-9][\\w.-]*+)\\s*(?:[\\[(<>=!~@;{]|\\$|%)|[#&]egg=(?<name>[A-Za-z0-9][\\w.-]*)",
        MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, requirement, NULL);
    if (!match)
        return NULL;
    const char *obstacle = strstr(requirement, "egg=")   ? "it is installed from a URL or a path"
                           : strpbrk(requirement, "${%") ? "its version comes from a variable"
                                                         : "it is not a valid requirement";
    return add(dependencies, (MbDependency){ .name = mb_match_group(match, "name"),
                                             .dialect = MB_DIALECT_PEP440,
                                             .range = g_strdup(""),
                                             .obstacle = g_strdup(obstacle),
                                             .start = start,
                                             .end = start });
}

MbDependency *mb_python_add(GPtrArray *dependencies, const char *text, size_t start, const char *requirement)
{
    g_autoptr(MbRequirement) parsed = mb_requirement_parse(requirement, NULL);
    if (!parsed)
        return add_unreadable(dependencies, start, requirement);

    const char *name = requirement + strspn(requirement, " \t\r\n");
    MbDependency dependency = {
        .name = g_strndup(name, strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.")),
        .dialect = MB_DIALECT_PEP440,
        .range = g_strndup(requirement + parsed->range_start, parsed->range_end - parsed->range_start),
        .start = start,
        .end = start,
    };
    if (parsed->url) {
        dependency.obstacle = g_strdup("it is installed from a URL or a path");
    } else if (strncmp(text + start, requirement, parsed->range_end) != 0) {
        dependency.obstacle = g_strdup("it is written in pieces or with escapes");
    } else {
        dependency.start += parsed->range_start;
        dependency.end += parsed->range_end;
    }
    return add(dependencies, dependency);
}
