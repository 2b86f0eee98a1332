/* The ways in which a project writes one version. */
#pragma once

#include "rules/chain/number.h"

/* Returns @number in the style of @like: with its prefix, count of parts, padding and suffix. 26.8 like v26.06.00rc1 is
 * v26.08.00rc1. Where @like cannot show the padding (25.12), a month is padded unless it has a Python pin's `.*`. */
char *mb_version_respell(const char *like, MbNumber number);

/* The same for a caller that knows better what @like cannot show. */
char *mb_version_respell_padded(const char *like, MbNumber number, bool padded);

/* Whether the second number of @version tells 6 from 06, as 12 and 0 do not. */
bool mb_version_shows_padding(const char *version);

/* Lends what follows the numbers of @version: -SNAPSHOT, .dev0 or nothing. */
const char *mb_version_get_suffix(const char *version);
