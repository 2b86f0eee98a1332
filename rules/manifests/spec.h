/* Reads one conda match spec or pip requirement, as it stands in a YAML list or on a command line. */
#pragma once

#include "rules/manifests/format.h"

/* Adds the dependency that @spec names, with its place counted from the start of @spec. Returns the new element, or
 * NULL if it names no package: an option, a path, a variable. */
typedef MbDependency *MbSpecReader(GPtrArray *dependencies, const char *spec);

/* `channel::name >=1,<2 build`, `name 1.2`, `name=1.2=build`. */
MbDependency *mb_spec_add_conda(GPtrArray *dependencies, const char *spec);
MbDependency *mb_spec_add_pip(GPtrArray *dependencies, const char *spec);

/* conda-build reads a bare `1.2` as `1.2.*`, which no clause can be added to as it stands. Gives such a dependency
 * that range, and an obstacle. */
void mb_spec_widen_bare_version(MbDependency *dependency);
