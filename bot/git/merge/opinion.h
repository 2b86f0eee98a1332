/* What `git merge-tree` makes of a merge. */
#pragma once

#include "bot/git/merge/changes.h"
#include "bot/git/merge/sandbox.h"

/* A path that git leaves unmerged. */
typedef struct {
    MbEntry base;
    MbEntry sides[MB_SIDES];
    MbClashKind kind;
    const char *reason; /* a static phrase */
} MbUnmerged;

typedef struct {
    MbOid tree; /* in the sandbox, with conflict markers */
    bool clean;
    GHashTable *unmerged; /* MbUnmerged by path */
} MbOpinion;

void mb_opinion_free(MbOpinion *opinion);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbOpinion, mb_opinion_free)

/* Fails with MB_ERROR_CONFIG if git 2.38 or newer is not installed, and with another code if it gave no answer. */
MbOpinion *mb_opinion_ask(MbSandbox *sandbox, MbOid target, MbOid source, GError **error);
