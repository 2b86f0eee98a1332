/* Works out what rules make of one branch's tree, and offers the result. It writes objects, and only mb_pins_offer
 * moves a branch. */
#pragma once

#include "bot/jobs/compat/manifests.h"
#include "bot/jobs/deliver/proposal.h"
#include "bot/jobs/result.h"
#include "rules/compat/rule.h"

/* The steps run in the order of the fields. Each array is borrowed, and may be NULL. */
typedef struct {
    MbTip branch;
    /* MbBans. What mergebot's own commits put in for them is taken out, back to the bytes in the branch's history. */
    const GPtrArray *lift;
    /* MbPinRules that stay in force: they are imposed again, but only on the files that lifting has changed. */
    const GPtrArray *keep;
    MbRangeEditor *edit; /* an edit of the caller's own, such as moving an exact pin; or NULL */
    void *edit_data;
    /* MbPinRules. One without a ban, one for other branches, and one whose `when` does not hold here are passed over.
     */
    const GPtrArray *impose;
} MbPinRequest;

typedef struct {
    char *path;
    unsigned line; /* 0 for the file as a whole */
    char *text;    /* a phrase, in plain text that may quote the repository */
} MbPinNote;

/* Each array holds MbPinNotes. */
typedef struct {
    MbOid tip; /* the commit that it builds on */
    MbOid tree;
    bool has_changed;     /* it is not the branch's tree */
    bool is_obstructed;   /* some rule met obstacles, and no line that keeps its releases out or can be made to */
    GPtrArray *edits;     /* what changed */
    GPtrArray *clashes;   /* lines that a rule would leave nothing to install; such a rule is imposed nowhere */
    GPtrArray *obstacles; /* lines that may admit a banned release and cannot be edited; the others are */
    GPtrArray *locks;     /* lock files that hold a banned release or go stale, with their command */
    GPtrArray *remarks;   /* what else a reviewer should know */
} MbPins;

MbPins *mb_pins_work_out(MbManifests *manifests, MbPinRequest request, GError **error);
void mb_pins_free(MbPins *pins);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbPins, mb_pins_free)

/* Returns an empty array of MbPinNote, which owns its elements. */
GPtrArray *mb_pin_notes_new(void);
void mb_pin_notes_add(GPtrArray *notes, const char *path, unsigned line, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Also edits the configuration file in @pins' tree, as mb_record_edit does. Meant for the default branch. */
bool mb_pins_record(MbPins *pins, MbRepo *repo, const MbPinRule *before, const MbPinRule *after, GError **error);

/* Returns the commit on the first-parent line of @tip that recorded @rule; NULL without an error if none did. */
MbCommit *mb_pins_find_recording(MbRepo *repo, MbOid tip, const MbPinRule *rule, GError **error);

/* Returns the branches that get pins as MbRefs, oldest first: the chain's links that are not closed and the default
 * branch; or just @only, if that is given. Adds the names of the frozen ones to the set @frozen, which may be NULL. */
GPtrArray *mb_pins_list_branches(MbProject *project, const char *only, GHashTable *frozen, GError **error);

/* Observes the head `mergebot/KIND/TOPIC--TARGET`. @topic may be any text, or NULL. With @expects_none, the forge is
 * asked only if the head exists. */
MbProposal *mb_pins_observe(MbProject *project, const char *kind, const char *topic, MbTip target, bool expects_none,
                            GError **error);

/* A pull request about pins or, without a forge, a branch that has yet to be merged. */
typedef struct {
    char *head;
    char *target;
    MbOid tip;
} MbOpenPin;

/* Returns the MbOpenPins, which count against compat.limit. */
GPtrArray *mb_pins_list_open(MbProject *project, GError **error);

/* Sets @result for a change that compat.limit keeps back. Returns true. */
bool mb_pins_wait_for_room(const MbProject *project, MbResult *result);

/* Plain texts: they are escaped here. */
typedef struct {
    const char *verb;       /* the title is `VERB SUBJECT on TARGET [mergebot]` */
    const char *subject;    /* a requirement, or a few words */
    const char *opening;    /* a sentence or two for the body, or NULL */
    const GPtrArray *rules; /* MbPinRules whose reasons and links the body gives, or NULL */
    bool may_land;          /* once the target's rules allow; else only a person merges it */
} MbPinWords;

/* Sets @result. With a change: as mb_deliver does, MB_STATUS_AGAIN included, and the report in the body. Without:
 * withdraws the proposal, and is up to date; or a conflict, if it has clashes or is obstructed. */
bool mb_pins_offer(MbProposal *proposal, const MbPins *pins, MbPinWords words, MbResult *result, GError **error);
