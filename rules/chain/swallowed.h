/* Whether a version branch has swallowed a newer one. Ancestry cannot tell: a branch that was just cut is contained in
 * the older one too. The tree's version and the release tags can. Each verdict is a sentence, or NULL. */
#pragma once

#include "rules/chain/route.h"

typedef struct {
    MbEnd source;
    const GArray *lines; /* of MbNumber: those of all the branches that have one */
} MbSwallowFacts;

/* Whether the source's tree declares a version past its line. Only then is there anything for the next to judge. */
bool mb_swallowed_suspect_version(const MbSwallowFacts *facts);

/* Judges a suspect version by the @earlier ones (strings) that the source has declared: some projects' trees count in
 * other numbers than their branches, or never change theirs. */
char *mb_swallowed_by_version(const MbSwallowFacts *facts, const GPtrArray *earlier);

/* Returns the MbReleases (lent) that the source must not contain: the first of each newer line, up to a limit.
 * @tip_time is that of its tip. */
GPtrArray *mb_swallowed_suspect_releases(const MbSwallowFacts *facts, const GPtrArray *releases, int64_t tip_time);

char *mb_swallowed_by_release(const MbSwallowFacts *facts, const MbRelease *contained);
