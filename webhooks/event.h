/* A delivery, reduced to the few facts that say where to look. Nothing in it is a URL, and nothing in it is trusted
 * beyond that: git and the forge are read again before anything is done. */
#pragma once

#include "rules/error.h"
#include "rules/objects.h"

typedef enum {
    MB_EVENT_OTHER, /* a ping, or anything unknown */
    MB_EVENT_PUSH,  /* a branch was created, moved or deleted */
    MB_EVENT_TAG,   /* the same for a tag */
    MB_EVENT_PULL,  /* something happened to a pull request */
    MB_EVENT_REVIEW,
    MB_EVENT_COMMAND,      /* a comment on a pull request has a line that looks like one */
    MB_EVENT_CHECKS,       /* a status was set, or a check or workflow run has finished */
    MB_EVENT_REPOSITORIES, /* the App was installed, removed or suspended; repositories came, went or were renamed */
} MbEventKind;

typedef enum {
    MB_ACTION_OTHER,
    MB_ACTION_OPENED,   /* also reopened, and ready for review */
    MB_ACTION_UPDATED,  /* its head moved, or its base was changed */
    MB_ACTION_CLOSED,   /* merged or not */
    MB_ACTION_LABELLED, /* a label was put on; on Gitea, or taken off */
} MbPullAction;

typedef struct {
    MbEventKind kind;
    char *name;           /* as the header has it, or "other" where that is no plain word */
    char *delivery;       /* its id: short, and of harmless characters. A hash of the body if the header gives none. */
    char *repository;     /* a valid OWNER/NAME; NULL if it names none */
    int64_t installation; /* 0 for a repository's own webhook */

    /* A push: the branch. A pull request or a review: its head branch. A valid branch name, or NULL. */
    char *branch;
    bool is_deleted;
    bool is_forced;
    bool is_sealed; /* the pushed tip's message ends in the bot's seal (rules/marker.h) */

    int64_t pull;
    MbPullAction action;
    char *base; /* a valid branch name, or NULL */

    MbOid commit;    /* the one that was checked; may be none */
    bool has_failed; /* that check */

    GPtrArray *added;   /* valid OWNER/NAMEs; never NULL */
    GPtrArray *removed; /* likewise: also deleted and archived ones, and a former name */
    bool removes_all;   /* the installation is gone or suspended */
} MbEvent;

void mb_event_free(MbEvent *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbEvent, mb_event_free)
