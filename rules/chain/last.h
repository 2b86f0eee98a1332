/* Whether a branch without a version in its name, such as main, is the last link. */
#pragma once

#include "rules/chain/links.h"

/* How much of its history is looked at. */
#define MB_LAST_HISTORY 200
/* A branch that only receives releases has at most this many commits between two: a version stamp, a repair. */
#define MB_STAMP_LIMIT 3

typedef struct {
    const MbRef *branch;
    const char *version;        /* that its tree declares; or NULL */
    const char *newest_version; /* that the tree of the newest version branch declares; or NULL */
    const GPtrArray *history;   /* of MbCommit: its first parents, newest first */
    /* For the first of those: a merge whose tree is its second parent's, though that does not contain the first. */
    bool copies[MB_STAMP_LIMIT + 1];
    MbOid fork; /* the last commit that it shares with the newest version branch; or none */
} MbLastFacts;

/* Returns the MbRefs (lent) to offer as the last link, in order. None where the configuration settles it. */
GPtrArray *mb_chain_last_candidates(const MbChain *chain, const MbConfig *config, const MbRefFacts *refs);

/* Appends the branch and returns true, or sets it aside. */
bool mb_chain_offer_last(MbChain *chain, const MbRefFacts *refs, const MbLastFacts *facts);
