/* Reads a hold from the pull request itself, without the gate's memory. */
#pragma once

#include "bot/jobs/project.h"

/* Lends a hold label that @pull has, or NULL. */
const char *mb_hold_find_label(const MbConfig *config, const MbPull *pull);

/* Stores whether @pull, one of the bot's own, has a hold label or a writer's `/hold` that no `/unhold` follows. */
bool mb_hold_read(const MbProject *project, const MbPull *pull, bool *is_held, GError **error);
