/* Finds which branches and releases hold a change, and what keeps it from the others. */
#pragma once

#include "bot/jobs/change/find.h"
#include "bot/jobs/status/lag.h"

typedef enum {
    MB_FATE_ABSENT,
    MB_FATE_HELD,     /* it came, and each of its edits is there */
    MB_FATE_CHANGED,  /* it came and nothing reverts it, but not each of its edits can be seen */
    MB_FATE_REVERTED, /* by a commit that says so */
    MB_FATE_LOST,     /* its commit is there, and none of its edits */
    MB_FATE_LEFT_OUT, /* on purpose: it is release-only */
    MB_FATE_WAITING,  /* for a forward merge */
} MbFate;

/* A branch or a release. */
typedef struct {
    char *name;
    MbOid tip;
    bool is_closed;
    MbFate fate;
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
