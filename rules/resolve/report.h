/* Shows the hunks of a merge: each with the rule that settled it, and the result. Hunks that read alike are shown once,
 * and a report ends at about 40 kB with a count of the rest. */
#pragma once

#include "rules/resolve/hunk.h"

/* One line: how many hunks in how many files and, unless all are certain, the least sure. */
char *mb_report_summary(const GPtrArray *hunks);

/* For a pull request. */
char *mb_report_markdown(const GPtrArray *hunks);

/* For a commit message, where no quoted line may close an issue, mention anyone or pass for a trailer. */
char *mb_report_plain(const GPtrArray *hunks);
