/* Cuts the list of refs with which a git server opens a conversation down to those that matter.
 *
 * libgit2 moves 64 kB of memory for each ref that it parses, and before a push it reads the whole tree of each. */
#pragma once

#include "rules/objects.h"

/* A conversation needs the branches, the tags, and these. */
typedef struct {
    const char *ref; /* one more, by its full name; may be NULL */
    /* The MbOids on which a push builds, or NULL. If a ref is at each, no other branch or tag is needed. */
    const GArray *footing;
} MbInterest;

/* Returns whether the list at the start of @received is complete, or breaks the protocol so that no more need be read.
 * *@checked, at first 0, keeps the place between calls. */
bool mb_listing_is_complete(const GByteArray *received, size_t *checked);

/* Returns @received without the refs that are of no @interest. All that is not a ref stays, for libgit2 to judge. */
GByteArray *mb_listing_narrow(const GByteArray *received, MbInterest interest);
