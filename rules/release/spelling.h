/* The ways in which a project writes one version. */
#pragma once

#include "rules/chain/number.h"

/* A line that still holds the old version after a bump. */
typedef struct {
    char *path;
    unsigned line; /* from 1 */
    char *text;    /* without its indent, and shortened if long; not always UTF-8 */
    const char *why;
} MbLeft;

/* Returns @number in the style of @like: with its prefix, count of parts, padding and suffix. 26.8 like v26.06.00rc1 is
 * v26.08.00rc1. Where @like cannot show the padding (25.12), a month is padded unless it has a Python pin's `.*`. */
char *mb_version_respell(const char *like, MbNumber number);
