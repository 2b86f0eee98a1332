/* Brings a pull request's branch up to date with its base. */
#pragma once

#include "bot/jobs/project.h"

/* Has the forge merge the base into the head. The answer is MB_ANSWER_DONE once the forge has agreed: the commit may
 * come a moment later. Any other has a reason in plain text: MB_ANSWER_NOT_YET if the head holds the base already,
 * MB_ANSWER_IMPOSSIBLE for a conflict, and for a head that is a version branch, a trunk or one of the bot's own.
 * The project needs its configuration. Safe to repeat. */
bool mb_update_pull(MbProject *project, const MbPull *pull, MbAnswer *answer, GError **error);
