/* Looks after the object files of a mirror, whose lock the caller holds. */
#pragma once

#include "bot/git/repo.h"

/* Whether the repository at @git_dir has so many packs or loose objects that it slows down, or a pack that is torn. */
bool mb_packs_need_rewriting(const char *git_dir);

/* Replaces all its objects by one pack of those that its refs hold. Fails if one of them is missing or damaged.
 * @work is an empty directory on the same file system, for the caller to remove. */
bool mb_packs_rewrite(const char *git_dir, const char *work, GError **error);
