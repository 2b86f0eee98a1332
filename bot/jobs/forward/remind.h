/* Reminds people of a forward that has needed them for too long. */
#pragma once

#include "bot/jobs/project.h"
#include "bot/jobs/result.h"

/* Comments on @result's pull request, which has stood for @seconds, and mentions the authors of the source's commits
 * that clash. A pull request gets one reminder at most, and a closed one none. */
bool mb_remind(MbProject *project, const MbResult *result, int64_t seconds, GError **error);
