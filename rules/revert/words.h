/* Puts a revert into words. What it quotes closes no issue, skips no CI and mentions nobody, also once a forge has
 * copied the pull request's title or description into a commit. Each function returns a new string. */
#pragma once

#include "rules/objects.h"

#define MB_REVERT_PREFIX "mergebot/revert/"

/* In the description of a revert that is meant for its branch alone: a squash may drop the commit's trailer. */
#define MB_REVERT_STAYS_MARKER "<!-- mergebot:release-only -->"

typedef struct {
    const char *title; /* of the change */
    int64_t number;    /* of its pull request, or 0 */
    bool is_part;      /* of that pull request */
    MbOid commit;      /* the one that was asked for */
    const char *reason;
    const char *asker;   /* may be NULL */
    const char *release; /* the first that holds the change, or NULL */

    const char *branch;
    const GArray *undone; /* the MbOids that brought the change to that branch, newest first */
    bool stays;           /* the newer branches keep the change */
    const char *signer;   /* "Name <address>", or NULL for no sign-off */
} MbRevertWords;

char *mb_revert_write_title(const MbRevertWords *words);

/* @details, which may be empty, is plain text that is safe in a commit. Ends in the trailers, if there are any. */
char *mb_revert_write_message(const MbRevertWords *words, const char *details);

/* The pull request's description. @details, which may be empty, is Markdown. */
char *mb_revert_write_body(const MbRevertWords *words, const char *details);

/* For the original pull request: @news, a sentence in Markdown, with the reason and any warning. */
char *mb_revert_write_notice(const MbRevertWords *words, const char *news);

/* How a person makes the revert by hand. */
typedef struct {
    MbOid before; /* the change leads from this commit to that one */
    MbOid after;
    bool is_plain; /* @before is the only parent of @after */
    MbOid tip;
    const char *remote; /* NULL where the repository is its own */
    const char *push_to;
    MbOid replaced; /* a commit of the bot's that is there now, or none */
} MbRevertByHand;

char *mb_revert_write_commands(const MbRevertWords *words, MbRevertByHand how);
