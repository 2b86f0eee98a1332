/* Templates for titles, comments and commit messages: `{name}` is a value, `{{` and `}}` are braces. */
#pragma once

#include "rules/error.h"

/* Fails with MB_ERROR_CONFIG on a stray brace, or on a name that the NULL-terminated @names lacks. */
bool mb_template_check(const char *text, const char *const *names, GError **error);

/* Fills a checked template. @values holds name, value, name, value and ends in NULL. Values are not expanded again. */
char *mb_template_fill(const char *text, const char *const *values);
