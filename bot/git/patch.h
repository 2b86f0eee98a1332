/* Shows how two trees differ, as a unified diff. */
#pragma once

#include "bot/git/repo.h"

/* Returns the diff of @paths (strings, taken literally) between two trees or commits; "" if they differ in nothing but
 * blank lines and spaces at the ends of lines. It holds the files' own bytes, but for NUL. */
char *mb_patch_between(MbRepo *repo, MbOid before, MbOid after, const GPtrArray *paths, GError **error);
