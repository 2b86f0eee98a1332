/* Merges two commits in memory, with git's result or none. */
#pragma once

#include "bot/git/repo.h"

typedef enum {
    MB_CLASH_CONTENT,   /* both sides changed a file, or added it, in ways that do not merge as text */
    MB_CLASH_BINARY,    /* the same, in a file that is binary or that .gitattributes keeps from merging */
    MB_CLASH_DELETED,   /* one side deleted what the other changed, and no rename is involved */
    MB_CLASH_SUBMODULE, /* both sides moved a submodule pointer */
    MB_CLASH_LAYOUT,    /* renames, directories, modes, links: all that no file's content can settle */
} MbClashKind;

typedef struct {
    char *path; /* in the merged tree */
    MbClashKind kind;
    char *reason; /* a phrase: "changed on both sides" */
    /* Except in a layout clash, the three versions, followed through renames. Absent where a side has none. */
    MbEntry base;
    MbEntry target;
    MbEntry source;
} MbClash;

/* A merge may land only if it has neither clashes nor a doubt. */
typedef struct {
    /* All that merged cleanly, with the target's version at each clash. None if there is a layout clash. */
    MbOid tree;
    GPtrArray *clashes; /* of MbClash, by path */
    /* Why even the part that merged cleanly cannot be trusted to be git's, as a sentence; or NULL. */
    char *doubt;
} MbMerge;

/* Merges @source into @target. Writes objects, and moves no branch. Unrelated histories fail with MB_ERROR_CONFIG. */
MbMerge *mb_merge_commits(MbRepo *repo, MbOid target, MbOid source, GError **error);

/* The same, of the change from @base to @source, whatever the history says. Each of the three is a tree or a commit. */
MbMerge *mb_merge_against(MbRepo *repo, MbOid base, MbOid target, MbOid source, GError **error);
void mb_merge_free(MbMerge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbMerge, mb_merge_free)

static inline bool mb_merge_is_clean(const MbMerge *merge)
{
    return merge->clashes->len == 0 && !merge->doubt;
}
