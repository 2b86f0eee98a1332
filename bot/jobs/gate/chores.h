/* The commands that start one of the bot's other jobs. Each appends what came of it to @reply, in Markdown, and fails
 * with MB_ERROR_CONFIG where the @argument or the pull request will not do. */
#pragma once

#include "bot/jobs/project.h"

bool mb_chore_retest(MbProject *project, const MbPull *pull, GString *reply, GError **error);
bool mb_chore_forward(MbProject *project, const MbPull *pull, GString *reply, GError **error);
bool mb_chore_block(MbProject *project, const MbPull *pull, const char *argument, GString *reply, GError **error);
bool mb_chore_revert(MbProject *project, const MbPull *pull, const char *argument, const char *asker, GString *reply,
                     GError **error);
