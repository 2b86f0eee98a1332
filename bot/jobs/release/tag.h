/* Puts an annotated tag of the bot's on the remote. */
#pragma once

#include "bot/git/tag.h"
#include "bot/jobs/project.h"

/* Makes the tag, unless one of that name is on its commit already; stores which in *is_new. Safe to repeat. Fails with
 * MB_ERROR_FORGE if the name is on another commit, or the remote refuses. A dry run signs, and pushes nothing. */
bool mb_release_tag(MbProject *project, const MbTag *tag, bool *is_new, GError **error);

/* Returns the commit that the tag @name is on, or none. */
MbOid mb_release_find_tag(MbRepo *repo, const char *name);
