/* Checks a text against TOML 1.0. */
#pragma once

#include <glib.h>

/* Returns why @text is not TOML, as "line 3: ...", or NULL. A key or table that is defined again does not end the
 * check: its name is added to @doubled, which owns its strings. Nesting deeper than 100 is refused. */
char *mb_toml_check(const char *text, GPtrArray *doubled);
