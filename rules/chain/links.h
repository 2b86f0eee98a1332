/* Which branches are the version branches, and in what order. */
#pragma once

#include "rules/chain/chain.h"

typedef struct {
    const GPtrArray *branches;  /* of MbRef */
    const GPtrArray *releases;  /* of MbRelease */
    const char *default_branch; /* may be NULL */
    const char *named;          /* the branch that a command names, which branches.skip does not hide; or NULL */
} MbRefFacts;

/* Lends the branch called @name, or NULL. @name may be NULL. */
const MbRef *mb_refs_find(const GPtrArray *refs, const char *name);

bool mb_config_skips(const MbConfig *config, const char *branch);

/* Starts a chain with the version branches and a configured last link. Fails with MB_ERROR_CONFIG if the
 * configuration names a branch that does not exist, or cannot order those that it matches. */
MbChain *mb_chain_from_names(const MbConfig *config, const MbRefFacts *facts, GError **error);
