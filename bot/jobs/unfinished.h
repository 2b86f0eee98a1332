/* Finds a forward that landed as part of another job, whose run ended before it had cleared up. */
#pragma once

#include "bot/jobs/project.h"
#include "bot/jobs/survey.h"

/* Stores whether the hop's source has reached its target, and its head is still there. mb_forward_hop then lands
 * nothing, and finishes it. Makes no call to the forge. */
bool mb_unfinished_find_forward(MbProject *project, const MbHop *hop, bool *is_found, GError **error);
