/* One look at a pull request, as the gate's parts share it. */
#pragma once

#include "bot/jobs/gate/gate.h"
#include "bot/jobs/gate/hold.h"
#include "bot/jobs/gate/update.h"

typedef struct {
    MbProject *project;
    const MbChain *chain;
    MbGateMemory *memory;
    MbGateHooks hooks;
    MbGateOutcome outcome;
    GHashTable *rights; /* logins to MbRight, as far as they have been asked for */

    MbPull *pull;
    GPtrArray *comments; /* read after the pull request */
    GPtrArray *deeds;    /* NULL until they are needed */
    GPtrArray *updates;  /* as in MbConsentFacts, as far as they lead up to the head or follow the wish */
    GPtrArray *current;  /* as in MbReviewFacts */
} MbLook;

/* look.c */
void mb_look_clear(MbLook *look);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbLook, mb_look_clear)

/* Reads the pull request and its comments, afresh. */
bool mb_look_read(MbLook *look, int64_t number, GError **error);
bool mb_look_read_right(MbLook *look, const char *login, MbRight *right, GError **error);

/* Adds a copy of @login to @writers if that is what it is. */
bool mb_look_note_writer(MbLook *look, const char *login, GPtrArray *writers, GError **error);

/* Lends the sentence why this is no pull request for the gate to merge, or NULL. */
const char *mb_look_explain_unmergeable(const MbPull *pull);
bool mb_look_save(const MbLook *look, GError **error);

/* Drops the wish, and takes over @ending, which says why. */
bool mb_look_end_wish(MbLook *look, char *ending, GError **error);
bool mb_look_leave_queue(MbLook *look, GError **error);

/* commands.c */

/* Deals with each comment that has not been. Stores whether there was any. */
bool mb_look_hear(MbLook *look, bool *has_heard, GError **error);

/* Whether one of @comments has a command and has not been dealt with. */
bool mb_look_has_unheard(const MbLook *look, const GPtrArray *comments);

/* wish.c */

/* Takes up the merge label, and ends a wish that no longer holds. Where one is left, the head has been fetched and
 * look->current is set. */
bool mb_look_review_wish(MbLook *look, GError **error);

/* lacks.c */

/* Adds to @lacks what stands in the way of merging, as far as the bot can see by itself. Stores the method, and the
 * base's rules. */
bool mb_look_find_lacks(MbLook *look, GPtrArray *lacks, MbMethod *method, MbProtection *rules, GError **error);
