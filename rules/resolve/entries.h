/* Merges the entries of one release of a changelog, by subsection. */
#pragma once

#include "rules/resolve/parts.h"

/* Returns the merged body, and notes how in @ruling. If that becomes MB_UNSETTLED, the text means nothing. */
char *mb_entries_merge(MbSpan base, MbSpan target, MbSpan source, MbRuling *ruling);
