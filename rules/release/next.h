/* The line that follows another in a project's own rhythm, and the name of its branch. */
#pragma once

#include "rules/chain/number.h"

/* @examples are texts that hold the project's versions as it writes them (branches' names, the declared version, tags),
 * the most telling first. */

/* Returns the first @depth parts of @number, with zeros for those that it lacks or leaves open. */
MbNumber mb_line_of(MbNumber number, unsigned depth);

/* Counts the parts that are numbers: 2 for both 1.2 and 1.2.x. */
unsigned mb_line_depth(MbNumber number);

/* Returns the line after @current, with as many parts. */
MbNumber mb_line_next(MbNumber current, const GPtrArray *examples);

/* Whether @wanted looks mistyped beside @current: 15 after 1.4, or 26.13 or 62.02 after December 2025. */
bool mb_line_is_slip(MbNumber current, MbNumber wanted, const GPtrArray *examples);

/* Returns @like, a name that holds @like_number, with @line in that place; NULL if it is not to be found there. */
char *mb_line_name(const char *like, MbNumber like_number, MbNumber line, const GPtrArray *examples);

/* Returns @line with dots: 26.02. */
char *mb_line_text(MbNumber line, const GPtrArray *examples);
