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
    MbOid undoer; /* if gone: the revert that took it out; none if only the content shows it */

    /* The rest is for a change that is held. */
    GArray *carriers; /* the MbOids of the commits that brought it, newest first */
    MbOid before;     /* here, it is the difference between these two commits */
    MbOid after;
    MbMerge *undoing; /* the tip without that difference */
    bool is_in_doubt; /* what came here is not quite the change, or it has come back without a message that says so */
} MbTrace;

/* Reads the commits of @tip that the change did not build on, once. Writes objects, and moves no branch. */
MbTrace *mb_change_trace(MbRepo *repo, const MbPastChange *change, MbOid tip, GError **error);
void mb_trace_free(MbTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbTrace, mb_trace_free)

/* Stores the tag of the earliest release that holds the change, or NULL. It may have got there as itself or through
 * one of @carriers, which are MbOids. */
bool mb_change_find_release(MbRepo *repo, const MbPastChange *change, const GArray *carriers, char **tag,
                            GError **error);
