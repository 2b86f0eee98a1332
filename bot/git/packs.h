/* Looks after the object files of a mirror, whose lock the caller holds. */
#pragma once

#include "bot/git/repo.h"

/* Whether the repository at @git_dir has a pack that is torn, or no directory for packs. */
bool mb_packs_are_torn(const char *git_dir);

/* Whether it has so many packs or loose objects that it slows down. */
bool mb_packs_are_many(const char *git_dir);

/* Replaces all its objects by one pack of those that its refs hold. Fails if one of them is missing or damaged.
 * @work is an empty directory on the same file system, for the caller to remove. */
bool mb_packs_rewrite(const char *git_dir, const char *work, GError **error);

/* The same, but where a few large packs can stay as they are, only joins the rest, at a cost that is not the history's.
 */
bool mb_packs_join(const char *git_dir, const char *work, GError **error);
