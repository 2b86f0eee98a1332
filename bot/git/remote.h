/* Where the real branches live, and the local repository through which we see them: a cached bare mirror or, for a
 * repository that is its own remote, itself. Either way the branches are its refs/heads, and the tags its refs/tags. */
#pragma once

#include "bot/git/repo.h"

typedef struct MbRemote MbRemote;

/* Takes over @repo, whose local branches are read and moved in place. */
MbRemote *mb_remote_new_in_place(MbRepo *repo);

/* Opens the mirror of @url (HTTP, SSH or a local path) at @directory, making it if need be. Waits until no other
 * process has it, and keeps it until freed. @token, which may be NULL, goes to the host of an HTTP @url alone. */
MbRemote *mb_remote_new_mirrored(const char *url, const char *token, const char *directory, GError **error);

void mb_remote_free(MbRemote *remote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRemote, mb_remote_free)

/* The same handle for as long as @remote lives. */
MbRepo *mb_remote_get_repo(MbRemote *remote);

/* Brings the branches and tags up to date: rewound and deleted ones too. Retries passing faults. */
bool mb_remote_fetch(MbRemote *remote, GError **error);

/* Fetches the objects of @ref, a full name outside the branches and tags, unless @commit is there already. Keeps no
 * ref. Fails with MB_ERROR_NETWORK if that does not bring @commit. */
bool mb_remote_fetch_commit(MbRemote *remote, const char *ref, MbOid commit, GError **error);

/* Call it with the error that ended a job. If damage may be the cause, the next run checks the whole mirror. */
void mb_remote_note_failure(MbRemote *remote, const GError *error);

/* Returns the default branch's name as of the last fetch, or NULL if it cannot be told. */
char *mb_remote_default_branch(MbRemote *remote);

typedef enum {
    MB_PUSH_DONE,    /* the branch is at the wanted commit, whoever put it there */
    MB_PUSH_MOVED,   /* it was not where we expected: fetch and look again */
    MB_PUSH_REFUSED, /* by a rule or a hook, or because it is checked out */
} MbPushOutcome;

typedef struct {
    MbPushOutcome outcome;
    char *reason; /* if refused: the server's verdict and its messages, or our own explanation */
} MbPush;

void mb_push_clear(MbPush *push);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbPush, mb_push_clear)

/* Stores the outcome of a push to @branch as far as it can be told without trying: refused if the branch is checked out
 * on this machine, else done. */
void mb_remote_foresee_push(MbRemote *remote, const char *branch, MbPush *push);

#define MB_BOT_BRANCH_PREFIX "mergebot/"

/* Moves @branch from @expected to @wanted by compare-and-swap; none for @expected creates it, none for @wanted deletes
 * it. Outside MB_BOT_BRANCH_PREFIX, a move that would lose history is an error. Once done, the local repository shows
 * the move. Retries passing faults, and looks first when an answer was lost. */
bool mb_remote_push(MbRemote *remote, const char *branch, MbOid expected, MbOid wanted, MbPush *push, GError **error);
