/* Finds the commits that gave a project its present line of versions, and the line before. */
#pragma once

#include "bot/git/repo.h"
#include "rules/release/lessons.h"

typedef struct {
    MbOid before; /* commits; none if there is no such bump */
    MbOid after;
    MbPastStep step;
} MbPastBump;

/* Stores the last bump in the history of @commit. It goes by the version that each tree declares. */
bool mb_past_bump_find(MbRepo *repo, MbOid commit, MbPastBump *bump, GError **error);
