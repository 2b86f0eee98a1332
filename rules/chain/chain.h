/* The whole chain of a repository: its links, their states and their flow, each with a reason.
 * It is decided in steps, so that only the facts a step needs are gathered, in this order: links.h, last.h, twins.h,
 * forwards.h, habits.h. route.h then finds a branch's way through it. */
#pragma once

#include "rules/chain/number.h"
#include "rules/config.h"
#include "rules/objects.h"

#define MB_DAY INT64_C(86400)
/* What has not happened for this long is no longer a habit. */
#define MB_HABIT_SPAN (180 * MB_DAY)

/* A tag that names a final release. */
typedef struct {
    char *tag;
    MbNumber number;
    MbOid commit;
    int64_t time; /* the commit's */
} MbRelease;

/* Returns an empty array of MbRelease, which owns its elements. */
GPtrArray *mb_releases_new(void);
void mb_releases_add(GPtrArray *releases, MbRelease release); /* takes over the tag */

typedef struct {
    char *name;
    MbOid tip;
    MbNumber number; /* from its name; unknown for a branch such as main */
    bool twin;       /* a neighbour has the same number, and nothing tells which of them is the link */
    MbBranchState state;
    char *state_reason;   /* a phrase; NULL if it is simply open */
    int64_t closed_since; /* if closed; 0 where the configuration closes it */
    int64_t time;         /* of its tip */
    /* The MbCommits of its own: its recent first-parent history, newest first, down to where that meets a trail
     * that was walked before. A last link without a number is walked first, then the others from the oldest on. */
    GPtrArray *trail;
    MbOid fork; /* where it met one; none if it did not */
} MbLink;

/* A past merge of an older branch into a newer one. Either may have been deleted since. */
typedef struct {
    char *source;
    char *target;
    MbNumber from;
    MbNumber into;
    int64_t time;
    unsigned depth; /* its place on the trail that holds it */
} MbPastForward;

typedef struct {
    GPtrArray *links;    /* of MbLink, oldest first */
    GHashTable *aside;   /* the name of a branch that one might take for a link, to the sentence why it is none */
    GPtrArray *forwards; /* of MbPastForward, newest first; empty if the project has no habit of merging forward */
    bool cherry_picks;   /* it copies commits between its branches instead */
    MbFlow flow;         /* MB_FLOW_DETECT if history contradicts itself */
    char *flow_reason;
    GPtrArray *reasons; /* sentences: why these links */
} MbChain;

MbChain *mb_chain_new(void);
void mb_chain_free(MbChain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbChain, mb_chain_free)

void mb_chain_append(MbChain *chain, const char *name, MbOid tip, MbNumber number);

/* Returns the index of the link called @name, or -1. @name may be NULL. */
int mb_chain_find(const MbChain *chain, const char *name);

/* Lends the newest link; NULL if there is none. */
MbLink *mb_chain_get_last(const MbChain *chain);

/* Whether a server may forward unasked. Many projects cherry-pick instead. */
bool mb_chain_invites(const MbChain *chain, const MbConfig *config);

/* Records that the branch @name is no link, removing it if it was one. */
void mb_chain_set_aside(MbChain *chain, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Adds a sentence to an array that owns its strings. */
void mb_reasons_add(GPtrArray *reasons, const char *format, ...) G_GNUC_PRINTF(2, 3);
