/* The packages whose versions differ between two runs, and the block that would undo one. */
#pragma once

#include "rules/triage/diagnosis.h"

/* Returns the MbMoves that the logs or the uploads show. What was built from the checkout is no dependency. */
GPtrArray *mb_moves_find(const MbDiagnosisFacts *facts);

/* Returns a requirement that keeps the new version out and lets the old one in, or NULL if there is none. */
char *mb_move_choose_block(const MbMove *move, const MbDiagnosisFacts *facts);
