/* Checks that a resolution has not broken a structured file. */
#pragma once

#include "rules/resolve/hunk.h"

/* Returns why @result is not valid as the JSON, YAML, XML or TOML that @path's name promises, as a phrase, if the
 * target and the source in @texts both are. Otherwise NULL. A key that is now doubled counts as not valid. */
char *mb_syntax_find_break(const char *path, MbTexts texts, const char *result);
