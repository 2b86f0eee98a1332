/* The marks by which the bot knows its own pull requests, comments and commits again. Forges have no idempotency
 * keys. These formats are read by later releases: add to them, and change nothing. */
#pragma once

#include "rules/objects.h"

/* Every marker opens so. */
#define MB_MARKER_OPENING "<!-- mergebot:"

/* Ends the one comment that tells how a pull request ended. */
#define MB_OUTCOME_MARKER "<!-- mergebot:outcome -->"

#define MB_REMINDER_MARKER "<!-- mergebot:reminder -->"

/* Ends the one comment that says what a pull request waits for. */
#define MB_GATE_MARKER "<!-- mergebot:gate -->"

/* Ends the reply to the comment whose id it is formatted with. */
#define MB_REPLY_MARKER "<!-- mergebot:reply to=%" G_GINT64_FORMAT " -->"

typedef enum {
    MB_STAGE_UNMARKED,
    MB_STAGE_LANDING,   /* to be pushed at once */
    MB_STAGE_WAITING,   /* the bot merges it when the branch's rules allow */
    MB_STAGE_CONFLICT,  /* the same, once a person has repaired it */
    MB_STAGE_PROPOSED,  /* only a person merges it */
    MB_STAGE_WITHDRAWN, /* the bot closed it */
} MbStage;

/* What the bot last knew of a pull request, kept at the end of its body. */
typedef struct {
    MbStage stage;
    MbOid source;  /* the source's tip */
    MbOid head;    /* the head, if all of it is the bot's doing */
    MbOid dropped; /* a former tip of the source that people's commits build on, and that the source has lost */
} MbMarker;

MbMarker mb_marker_read(const char *body);

/* Returns @body up to any marker in it, cut to what a forge takes; then @marker; then whatever people wrote below the
 * marker of the @former body. */
char *mb_marker_write(const char *body, MbMarker marker, const char *former);

/* Returns @message, which ends in a trailer, with one more that names the commit's @tree. */
char *mb_seal_message(const char *message, MbOid tree);

/* Whether the commit is as the bot made it: amending it breaks the seal. Anyone can forge one, so it only ever
 * allows the bot to replace a commit, never to land it. */
bool mb_seal_is_intact(const MbCommit *commit);

/* Whether @message ends in a seal, intact or not. Forges may drop the line break after it. */
bool mb_seal_is_present(const char *message);
