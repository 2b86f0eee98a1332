/* Finds which branches and releases hold a change, and what keeps it from the others. */
#pragma once

#include "bot/jobs/change/find.h"
#include "bot/jobs/status/lag.h"

typedef enum {
    MB_FATE_ABSENT,
    MB_FATE_HELD,     /* it came, and nothing took it out */
    MB_FATE_DIFFERS,  /* what is there is a part of it or an adapted copy */
    MB_FATE_REVERTED, /* by a commit that says so */
    MB_FATE_LOST,     /* its commit is there, but its edits were dropped or undone */
    MB_FATE_LEFT_OUT, /* on purpose: it is release-only */
    MB_FATE_WAITING,  /* for a forward merge */
} MbFate;

/* A branch or a release. */
typedef struct {
    char *name;
    MbOid tip;
    bool is_closed;
    MbFate fate;
    bool is_edited;   /* if held: not each of its edits can still be seen */
    MbOid came_last;  /* if held: the newest commit that brought it */
    MbOid copy;       /* the cherry-pick as which it came, or the newest of several; else none */
    MbCommit *undoer; /* if reverted */
    const MbLag *lag; /* if waiting: the first forward merge on its way here that has not been made */
    bool stays;       /* it is here, and is marked to go no further */
} MbSpot;

typedef struct {
    MbPull *unmerged; /* the pull request, if it is open or was closed; then there is no change and no spot */
    MbPastChange *change;
    GPtrArray *branches; /* of MbSpot, oldest first */
    GPtrArray *releases; /* of MbSpot, by number */
    GPtrArray *lags;     /* that the spots borrow */
} MbWhere;

/* @name is as for mb_change_find. Writes objects, and nothing else. A forge that fails is logged, and done without. */
MbWhere *mb_where_observe(MbProject *project, const char *name, GError **error);
void mb_where_free(MbWhere *where);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbWhere, mb_where_free)
