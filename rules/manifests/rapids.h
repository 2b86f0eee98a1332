/* Keeps the files that rapids-dependency-file-generator wrote as it would write them from the edited dependencies.yaml.
 *
 * It copies an entry's text into conda's and pip's files alike, an alias may carry an entry to other output types, and
 * a generated file does not say which types its entries had. So on both sides the dialect follows from the range alone:
 * shared, unless only conda can read it. */
#pragma once

#include "rules/manifests/format.h"

/* Gives that dialect to those of @text's MbDependencies, which are in order, that were generated. */
void mb_rapids_share_dialects(const char *text, GPtrArray *dependencies);

/* Returns @edited with each generated list in the generator's order, if it was so in @original: `pytest` stands before
 * `pytest-cov`, but `pytest<9` after it. Both texts have the same number of lines. */
char *mb_rapids_sort(const char *original, const char *edited);
