/* Looks for the work of a newer branch in what is about to be merged into an older one. Each function stores a
 * sentence that says what it found, or NULL. */
#pragma once

#include "bot/jobs/project.h"

/* Judges @source as it stands now, on its way into @target. */
bool mb_swallow_check_source(const MbProject *project, MbTip source, MbTip target, char **finding, GError **error);

/* Judges what people added to @head, beyond @source and @target. */
bool mb_swallow_check_head(const MbProject *project, MbOid head, MbTip source, MbTip target, char **finding,
                           GError **error);
