/* How alike two files are, by the measure that git uses to find renames. libgit2's own gives other scores. */
#pragma once

#include <glib.h>

typedef struct MbFingerprint MbFingerprint;

MbFingerprint *mb_fingerprint_new(GBytes *content);
void mb_fingerprint_free(MbFingerprint *fingerprint);

typedef struct {
    double share;  /* of the larger file that both have, from 0 to 1 */
    double margin; /* how far from it the figure of some version of git may lie */
} MbSimilarity;

/* At least one of the two files must not be empty. */
MbSimilarity mb_fingerprint_compare(const MbFingerprint *a, const MbFingerprint *b);
