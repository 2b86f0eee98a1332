/* Takes the changes that are meant for the source alone out of what a forward merges. */
#pragma once

#include "bot/git/repo.h"
#include "rules/config.h"
#include "rules/resolve/hunk.h"

/* One forward, as git and the forge show it. */
typedef struct {
    MbRepo *repo;
    const MbConfig *config;
    MbTip target;
    MbTip source;
    GHashTable *labelled; /* the ids, in hex, of commits whose pull request is labelled release-only; or NULL */
} MbForwardFacts;

typedef struct {
    MbOid commit;          /* what to merge: the source's tip, or a throwaway child of it without those changes */
    MbCertainty certainty; /* unsettled if one of them cannot be taken out */
    GPtrArray *notes;      /* a sentence for each commit, to say that it was left out */
    GPtrArray *requests;   /* the same for a person who merges by hand, and so has to leave it out */
    char *doubt;           /* why it is unsettled, as a sentence */
} MbTrimmed;

/* Reads no file unless a commit is marked. Writes objects, and moves no branch. */
MbTrimmed *mb_release_only_trim(const MbForwardFacts *facts, GError **error);
void mb_trimmed_free(MbTrimmed *trimmed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbTrimmed, mb_trimmed_free)

/* Whether a forward merge among the MbCommits in @commits says that it left all of @id out. */
bool mb_release_only_is_left_out(const GPtrArray *commits, MbOid id);
