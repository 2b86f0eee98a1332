/* The commits that a change did not build on, read once for many tips. */
#pragma once

#include "bot/git/repo.h"

typedef struct MbSince MbSince;

/* Reads the commits of the MbOids in @tips, but for @before and its ancestors. */
MbSince *mb_since_read(MbRepo *repo, const GArray *tips, MbOid before, GError **error);
void mb_since_free(MbSince *since);

/* Lends all the MbCommits, parents first. */
const GPtrArray *mb_since_get_commits(const MbSince *since);

/* Returns the places in that list, as ascending guints, of @tip and its ancestors. */
GArray *mb_since_list_places(const MbSince *since, MbOid tip);

/* Whether @commit is among them, and is @tip or an ancestor of it. */
bool mb_since_contains(const MbSince *since, MbOid tip, MbOid commit);

/* Lends the oldest of @tip and its first parents that contains @commit, or NULL. */
const MbCommit *mb_since_find_arrival(const MbSince *since, MbOid tip, MbOid commit);
