/* The paths in which two sides differ from their base: all that a merge looks at. */
#pragma once

#include "bot/git/merge.h"

typedef enum {
    MB_SIDE_TARGET,
    MB_SIDE_SOURCE,
    MB_SIDES,
} MbSide;

static inline MbSide mb_side_other(MbSide side)
{
    return side == MB_SIDE_TARGET ? MB_SIDE_SOURCE : MB_SIDE_TARGET;
}

/* One file, link or submodule. Where a tree has a directory at its path, that version is absent. */
typedef struct {
    char *path;
    MbEntry base; /* following a rename moves these three versions to the new path */
    MbEntry sides[MB_SIDES];
    MbEntry before; /* what the target's tree has at this very path */
    MbEntry result;
    const char *clash; /* the reason, a static phrase; NULL unless it clashes */
    MbClashKind clash_kind;
} MbPathChange;

typedef struct {
    GPtrArray *list; /* of MbPathChange, in the order of git's trees */
    GHashTable *by_path;
    GHashTable *vanished[MB_SIDES]; /* the directories of the base that a side no longer has */
    /* The first reason why git might merge these otherwise, as a clause; or NULL. Only git's own word clears it. */
    char *risk;
} MbChanges;

/* Compares three trees or commits, entering only the directories that differ. @base may be none. Reads no blob. */
MbChanges *mb_changes_collect(MbRepo *repo, MbOid base, MbOid target, MbOid source, GError **error);
void mb_changes_free(MbChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbChanges, mb_changes_free)

/* Returns the change at @path; if there is none, a new one with no versions. */
MbPathChange *mb_changes_get(MbChanges *changes, const char *path);

void mb_changes_note_risk(MbChanges *changes, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Marks a clash, and leaves the target's version as the result. */
void mb_change_clash(MbPathChange *change, MbClashKind kind, const char *reason);

static inline bool mb_change_touches(const MbPathChange *change, MbSide side)
{
    return !mb_entry_equal(change->base, change->sides[side]);
}

static inline bool mb_change_adds(const MbPathChange *change, MbSide side)
{
    return change->base.mode == MB_MODE_ABSENT && change->sides[side].mode != MB_MODE_ABSENT;
}

static inline bool mb_change_deletes(const MbPathChange *change, MbSide side)
{
    return change->base.mode != MB_MODE_ABSENT && change->sides[side].mode == MB_MODE_ABSENT;
}

/* Whether both are files, both links or both submodules. */
static inline bool mb_entry_same_type(MbEntry a, MbEntry b)
{
    return a.mode == b.mode || (mb_entry_is_file(a) && mb_entry_is_file(b));
}
