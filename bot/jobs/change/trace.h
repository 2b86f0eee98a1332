/* Finds out whether a branch or a release holds a change: through merges, cherry-picks, reverts and their reverts. */
#pragma once

#include "bot/git/merge.h"
#include "bot/jobs/change/find.h"

typedef enum {
    MB_PRESENCE_NEVER, /* the change has not come here, or a forward left it out */
    MB_PRESENCE_HELD,
    MB_PRESENCE_GONE,
} MbPresence;

typedef struct {
    MbPresence presence;
    MbOid undoer;     /* if gone: the revert that took it out; none if only the content shows it */
    bool is_left_out; /* a forward merge says that it left the change, or a copy of it, out */
    bool has_edits;   /* the tip shows each of its edits, however they came */

    /* The rest is for a change that is held. */
    GArray *carriers; /* the MbOids of the commits that brought it, newest first */
    MbOid before;     /* here, it is the difference between these two commits */
    MbOid after;
    bool is_in_doubt; /* what came here is not quite the change, or it has come back without a message that says so */
    bool was_dropped; /* with quick care: the merges that brought it took none of its edits, and the tip lacks some */
    MbOid came_last;  /* the newest commit that brought it, or brought it back */
} MbTrace;

typedef struct MbTracer MbTracer;

typedef enum {
    MB_CARE_FULL,
    MB_CARE_QUICK, /* a file that has moved since the change came counts as one that has been edited */
} MbCare;

/* Reads, once, the commits of the MbOids in @tips that the change did not build on. Borrows @repo and @change. */
MbTracer *mb_tracer_new(MbRepo *repo, const MbPastChange *change, const GArray *tips, GError **error);
void mb_tracer_free(MbTracer *tracer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbTracer, mb_tracer_free)

/* @tip is one of those tips, or an ancestor of one. Writes objects, and moves no branch. */
MbTrace *mb_tracer_trace(MbTracer *tracer, MbOid tip, MbCare care, GError **error);

/* Whether @tip contains @commit, and the change did not build on that. */
bool mb_tracer_contains(const MbTracer *tracer, MbOid tip, MbOid commit);

/* The same as mb_tracer_trace for a single @tip, with full care. */
MbTrace *mb_change_trace(MbRepo *repo, const MbPastChange *change, MbOid tip, GError **error);
void mb_trace_free(MbTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbTrace, mb_trace_free)

/* Stores the tag of the earliest release that holds the change, or NULL. */
bool mb_change_find_release(MbRepo *repo, const MbPastChange *change, char **tag, GError **error);
