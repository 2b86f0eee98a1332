/* A change's `mergebot/…` branch together with its pull request, from the first push to the last comment.
 *
 * 1. A head that holds a person's commit only ever grows. If its pull request has ended without those commits
 *    reaching the target, the branch is left to its owner and the next name is used: NAME--2, NAME--3.
 * 2. Each step can be repeated, and whatever a killed run left undone is finished by the next.
 * 3. In a dry run, nothing is written. Without a forge there is a branch and no pull request. */
#pragma once

#include "bot/jobs/project.h"
#include "rules/marker.h"

typedef struct {
    MbProject *project;
    char *target;
    char *comment; /* for a pull request whose head has landed */
    char *head;
    char *hold; /* why only a person may merge people's commits on it, as a phrase; or NULL */

    MbPull *pull;      /* the open one, or NULL */
    MbPull *declined;  /* the one that a person closed at the source's present tip, or NULL */
    MbPull *inherited; /* an open one that is not the bot's, and carries the same forward; or NULL */
    MbMarker marker;   /* of the open one */

    MbOid target_tip;
    MbOid head_tip;  /* none if there is no such branch */
    MbOid dropped;   /* as in MbMarker */
    bool has_people; /* the head holds commits that are neither the bot's, the source's nor the target's */
    bool has_asked;  /* the forge, for the head's pull requests */
    bool has_sought; /* for an inherited one */
    bool is_new;     /* this run opened the open one */
} MbProposal;

typedef struct {
    const char *head; /* the usual name */
    const char *target;
    MbOid target_tip;
    MbOid source_tip;
    const char *comment;
    bool expects_none; /* ask the forge only if the branch exists */
} MbProposalQuery;

/* Looks at the branch and its pull requests, and finishes the last of them if it has landed in the meantime. */
MbProposal *mb_proposal_observe(MbProject *project, MbProposalQuery query, GError **error);
void mb_proposal_free(MbProposal *proposal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbProposal, mb_proposal_free)

/* Asks the forge after all, where the query expected no pull request and one turns out to be needed. */
bool mb_proposal_ask(MbProposal *proposal, MbOid source_tip, GError **error);

/* Moves the head to @commit. Stores false in *moved if someone else moved it first. */
bool mb_proposal_move_head(MbProposal *proposal, MbOid commit, bool *moved, GError **error);

/* Opens the pull request, or brings its words up to date. */
bool mb_proposal_publish(MbProposal *proposal, MbWords words, MbStage stage, MbOid source_tip, GError **error);

/* After the head has landed and the target is at @target_tip: comments, and deletes the head. */
bool mb_proposal_finish(MbProposal *proposal, MbOid target_tip, GError **error);

/* The change has arrived by another route: closes the pull request with @note, and deletes a head of the bot's. */
bool mb_proposal_withdraw(MbProposal *proposal, const char *note, GError **error);
