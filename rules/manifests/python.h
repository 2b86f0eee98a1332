/* What the formats that hold Python requirements share. */
#pragma once

#include "rules/manifests/format.h"

/* Adds the dependency that @requirement names. It is what the bytes of @text from @start on mean, once escapes and
 * continued lines are undone. One that only opens like a requirement gets an obstacle. Returns the new element, or NULL
 * if it names no package. */
MbDependency *mb_python_add(GPtrArray *dependencies, const char *text, size_t start, const char *requirement);

/* Adds the dependencies between @start and @end, which are written as in a requirements file. Returns how many lines
 * were neither those nor comments, options, paths or URLs. */
unsigned mb_requirements_add(GPtrArray *dependencies, const char *text, size_t start, size_t end);

/* Whether @path is named like a requirements or constraints file. */
bool mb_requirements_has_name(const char *path);

/* Lends the command that writes a requirements file with this @text, or NULL if people write it. */
const char *mb_requirements_get_compiler(const char *text);
