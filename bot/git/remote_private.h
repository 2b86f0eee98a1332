/* What the files behind remote.h share. */
#pragma once

#include "bot/git/mirror.h"
#include "bot/git/remote.h"
#include "bot/git/transport.h"

struct MbRemote {
    MbRepo *repo;
    /* The rest is unset for a repository that is its own remote. */
    MbAddress *address;
    MbMirror *mirror;
    MbTransport *transport; /* NULL for a local path on a machine without git */
    char *default_branch;
    bool has_fetched;
};

/* One request to move a branch, as mb_remote_push() describes it, or to create a tag. */
typedef struct {
    const char *name;
    const char *ref; /* its full name */
    MbOid expected;
    MbOid wanted;
    bool is_tag;
} MbMove;

/* fetch.c: brings the mirror's refs and the default branch up to date. */
bool mb_fetch_into_mirror(MbRemote *remote, GError **error);

/* push.c: moves a branch on the server, and leaves the mirror's as it is. */
bool mb_push_to_server(MbRemote *remote, const MbMove *move, MbPush *push, GError **error);

/* in_place.c: opens the repository at @path itself, never one that merely surrounds it. */
MbRepo *mb_in_place_open(const char *path, GError **error);

/* in_place.c: moves a branch of a repository on this machine, which has the objects. */
bool mb_in_place_move(MbRepo *repo, const MbMove *move, MbPush *push, GError **error);

/* in_place.c: the same for the repository at @path, which first gets the objects from @source. */
bool mb_in_place_push(MbRepo *source, const char *path, const MbMove *move, MbPush *push, GError **error);

/* in_place.c: returns why one of @repo's work trees needs @branch to stay where it is, or NULL. */
char *mb_in_place_explain_checkout(MbRepo *repo, const char *branch);

char *mb_in_place_default_branch(MbRepo *repo);
