/* Reads and writes commits, and follows their ancestry. */
#pragma once

#include "bot/git/repo.h"

MbCommit *mb_commit_read(MbRepo *repo, MbOid id, GError **error);

/* Returns the commit that @name stands for, as `git rev-parse` reads it; none if there is none, or several. */
MbOid mb_commit_find(MbRepo *repo, const char *name);

/* Writes a commit by @author, who is its committer too. @parents ends at the first that is none. Moves no branch. */
bool mb_commit_write(MbRepo *repo, MbOid tree, const MbOid parents[2], const MbPerson *author, const char *message,
                     MbOid *id, GError **error);

/* Writes a commit that only serves to work out a merge. The same arguments give the same commit. */
bool mb_commit_write_throwaway(MbRepo *repo, MbOid treeish, const MbOid parents[2], MbOid *id, GError **error);

/* Stores whether @commit is @tip or one of its ancestors. False if the repository lacks either. */
bool mb_history_contains(MbRepo *repo, MbOid tip, MbOid commit, bool *contains, GError **error);

/* Returns the best common ancestors as MbOids: none for unrelated histories. */
GArray *mb_history_merge_bases(MbRepo *repo, MbOid a, MbOid b, GError **error);

typedef struct {
    MbOid tip;
    MbOid hidden[2];    /* these and their ancestors are left out; none hides nothing */
    bool first_parent;  /* follow first parents only */
    bool parents_first; /* list each commit after its parents, instead of newest first */
    size_t limit;       /* stop after this many; 0 for all */
} MbRange;

/* Returns the MbCommits in @range, newest first. */
GPtrArray *mb_history_list(MbRepo *repo, MbRange range, GError **error);

/* The same from each of the MbOids in @tips, in the place of range.tip. */
GPtrArray *mb_history_list_many(MbRepo *repo, const GArray *tips, MbRange range, GError **error);

/* Returns the MbCommits of all branches, each once. */
GPtrArray *mb_history_list_all(MbRepo *repo, GError **error);
