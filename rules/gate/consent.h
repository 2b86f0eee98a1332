/* Decides whether a request to merge covers a pull request's present head. */
#pragma once

#include "rules/config.h"
#include "rules/gate/record.h"

/* A request to merge, by comment or by label. */
typedef struct {
    char *asker;     /* NULL if there is no request */
    int64_t comment; /* its id; 0 for a label */
    int64_t order;   /* as an MbDeed's */
    MbMethod method;
    /* What it was last found to cover. Unset until it has been accepted. */
    MbOid head;
    char *base;
} MbWish;

void mb_wish_clear(MbWish *wish);

/* The bot's own evidence, for where the forge hides pushes: it saw @head before anything later than @order was said. */
typedef struct {
    MbOid head;
    int64_t order;
} MbSighting;

typedef struct {
    MbOid head;
    const char *base;
    const GPtrArray *deeds;
    const GPtrArray *writers; /* the logins of those pushers who have write access; never the bot's */
    const GPtrArray *updates; /* in hex, the commits by which the bot merged the base in and did nothing else */
    MbSighting sighting;
} MbConsentFacts;

/* Returns why @wish does not cover the head, as a phrase in Markdown; NULL if it does.
 *
 * A request is accepted only for a head that was there before it. From then on it survives pushes by people with
 * write access. The bot's own updates never count against it. */
char *mb_consent_find_flaw(const MbWish *wish, const MbConsentFacts *facts);
