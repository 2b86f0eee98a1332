/* What the name of a branch or a tag says about its version. */
#pragma once

#include "rules/chain/number.h"
#include "rules/pattern.h"

/* Returns the line that a branch's whole name stands for in one of the usual schemes, or unknown. */
MbNumber mb_name_number(const char *branch);

/* The same by a configured @pattern, with its group `version`; NULL stands for the usual schemes. Fails with
 * MB_ERROR_CONFIG if the pattern is too costly, or if it matches and the group holds no number. */
bool mb_name_match(const MbPattern *pattern, const char *branch, MbNumber *number, GError **error);

/* Returns what is left of a name in a usual scheme without its number: "release/#" for both release/1.2 and
 * release/v1.3.x. NULL for any other name. */
char *mb_name_scheme(const char *branch);

/* Whether it is one of the names that projects give to a branch without a version: main, master, develop… */
bool mb_name_is_trunk(const char *branch);

/* Returns the version that a tag releases. Unknown for a pre-release, and for a tag that is no plain version. */
MbNumber mb_name_release(const char *tag);
