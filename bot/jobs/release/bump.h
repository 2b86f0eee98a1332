/* Rewrites the project's version, and the refs to its own branch, throughout a tree. */
#pragma once

#include "bot/git/repo.h"
#include "rules/config.h"
#include "rules/release/bump.h"
#include "rules/release/spelling.h"

typedef struct {
    MbOid commit;     /* whose tree is rewritten, and whose history teaches */
    const char *from; /* whole versions, as the project declares them; they may be equal */
    const char *to;
    /* How refs to the project's own branch read before and should read after: main, release/25.12. Both NULL leaves
     * refs alone. */
    const char *old_branch;
    const char *new_branch;
} MbBumpQuery;

typedef struct {
    MbOid tree;
    GPtrArray *paths; /* that changed */
    GPtrArray *left;  /* of MbLeft, by path and line */
} MbBump;

/* Writes the new tree and moves no branch. Fails with MB_ERROR_CONFIG if a version is none, or a rule of
 * release.rewrite cannot be applied. */
MbBump *mb_bump(MbRepo *repo, const MbConfig *config, MbBumpQuery query, GError **error);
void mb_bump_free(MbBump *bump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbBump, mb_bump_free)
