/* Which branch a cut makes, from which, and at what versions. */
#pragma once

#include "rules/chain/links.h"

/* The links at the new end of a chain. Each is lent, and may be NULL. */
typedef struct {
    const MbLink *trunk;    /* a last link that stays while lines come and go: main, or 1.x after 1.3 */
    const MbLink *newest;   /* of the version branches before it */
    const MbLink *previous; /* the one before that */
} MbCutEnds;

MbCutEnds mb_cut_find_ends(const MbChain *chain);

typedef struct {
    const MbConfig *config;
    const MbRefFacts *refs;
    MbCutEnds ends;
    const char *wanted;        /* VERSION as it was given; or NULL */
    const char *trunk_version; /* as the trees declare them; or NULL */
    const char *newest_version;
    const char *recorded; /* the version in the latest record of the newest branch's cut; or NULL */
    int64_t record_age;   /* in seconds */
    bool trunk_has_work;  /* commits that are neither merges, records, nor the link's before it */
    bool newest_has_work;
    bool trunk_is_behind; /* the newest branch has all of it, and more */
} MbCutFacts;

typedef struct {
    bool moves_trunk; /* the branch keeps the source's line, and the source moves on; else the branch gets the next */
    char *source;
    char *branch;
    bool exists;  /* the branch: this finishes or reports an earlier cut */
    char *from;   /* the version that is left behind */
    char *to;     /* and that of the line that opens */
    bool is_open; /* no version remains to be rewritten: it has been, or a trunk declares none */
} MbCutPlan;

/* Fails with MB_ERROR_CONFIG, and the reason, for a VERSION that is malformed or not newer, and for a branch that the
 * chain would not take in. */
MbCutPlan *mb_cut_plan(const MbCutFacts *facts, GError **error);
void mb_cut_plan_free(MbCutPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCutPlan, mb_cut_plan_free)

/* Returns the trailer by which a cut of @branch is known again; @version is that of the line that it opens. */
char *mb_cut_trailer(const char *branch, const char *version);

/* Returns the title of the bump, which is all that a squash may keep of it. */
char *mb_cut_title(const MbCutPlan *plan);

/* If @message holds either of those for @branch, returns the version there; else NULL. */
char *mb_cut_read_record(const char *message, const char *branch);

/* Returns the name of the alpha tag for @version, in the style of the newest such tag among the MbRefs in @tags. */
char *mb_cut_alpha_tag(const char *version, const GPtrArray *tags);
