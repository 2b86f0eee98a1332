/* The version that a project declares for itself in one of the usual files. */
#pragma once

#include <glib.h>

/* The names of the files that may declare it, the most trusted first; NULL past the last. */
const char *mb_declared_file(size_t index);

/* Returns the version that @text, the content of the file called @name, declares, as it is spelt there
 * ("25.10.0-SNAPSHOT"). NULL if it declares none, computes it, or holds a placeholder such as 0.0.0. */
char *mb_declared_version(const char *name, const char *text);
