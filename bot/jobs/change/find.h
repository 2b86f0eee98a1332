/* Works out which commits a person means by "COMMIT" or "#PR". */
#pragma once

#include "bot/jobs/project.h"

/* A change as it was merged: one commit, a merge with all that it brought, or the commits of a rebased pull request. */
typedef struct {
    MbOid before;     /* it is the difference between this commit and @last; for a root commit, an empty one */
    MbCommit *last;   /* for a true merge, the merge commit */
    GPtrArray *parts; /* the MbCommits that it consists of, newest first, merges aside; empty if @last is all */
    char *title;
    int64_t number; /* of its pull request; 0 if none is known */
    MbPull *pull;   /* NULL without a forge, too */
    bool is_part;   /* the pull request brought more */
} MbPastChange;

/* @name is "#12" or a commit-ish, which means that commit alone. Without a forge, a number is looked for in the
 * subjects of all branches. Fails with MB_ERROR_CONFIG if there is no such change, or its extent is in doubt. */
MbPastChange *mb_change_find(MbProject *project, const char *name, GError **error);
void mb_past_change_free(MbPastChange *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbPastChange, mb_past_change_free)

static inline bool mb_change_is_rebased(const MbPastChange *change)
{
    return change->last->parent_count > 0 && !mb_oid_equal(change->before, change->last->parents[0]);
}
