/* Tells whether a tree has the edits of a change, from the files that it touches and without a whole merge. */
#pragma once

#include "bot/git/repo.h"

typedef struct MbEdits MbEdits;

typedef enum {
    MB_EDITS_LACKING, /* merging them into the tree would alter it, or clash */
    MB_EDITS_THERE,
    MB_EDITS_UNTOLD, /* that depends on renames, or on files that are no text: only a merge can tell */
} MbEditsVerdict;

/* The edits that lead from @before to @after, each a tree or a commit. Borrows @repo. */
MbEdits *mb_edits_new(MbRepo *repo, MbOid before, MbOid after, GError **error);
void mb_edits_free(MbEdits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbEdits, mb_edits_free)

/* Writes nothing. Each version of a file is read once, however many trees have it. */
bool mb_edits_judge(MbEdits *edits, MbOid treeish, MbEditsVerdict *verdict, GError **error);
