/* Drafts a first configuration, and puts it in a work tree. */
#pragma once

#include "bot/jobs/project.h"
#include "rules/chain/chain.h"

/* Lends the path of the configuration that @work_tree has, or NULL. A dangling link counts. */
const char *mb_init_find_config(const char *work_tree);

/* Returns a configuration that sets nothing but defaults. What was found stands in comments, because as settings it
 * would not move on with the next release. */
char *mb_init_draft(const MbChain *chain);

/* Makes the file @path in @work_tree. Replaces nothing and follows no link. Fails with MB_ERROR_SYSTEM. */
bool mb_init_write(const char *work_tree, const char *path, const char *text, GError **error);
