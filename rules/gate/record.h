/* What the forge has recorded of a pull request: who reviewed, pushed and labelled, and in what order. */
#pragma once

#include "rules/objects.h"

typedef enum {
    MB_RIGHT_NONE, /* readers and triagers too */
    MB_RIGHT_WRITE,
    MB_RIGHT_ADMIN,
} MbRight;

typedef enum {
    MB_REVIEW_APPROVES,
    MB_REVIEW_OBJECTS,
    MB_REVIEW_DISMISSED,
} MbStance;

typedef struct {
    char *author;
    MbStance stance;
    MbOid commit; /* may be none */
    int64_t time;
} MbReview;

typedef enum {
    MB_DEED_PUSH,
    MB_DEED_LABEL, /* one was put on */
    MB_DEED_RETARGET,
} MbDeedKind;

typedef struct {
    MbDeedKind kind;
    int64_t id;
    /* Its place among the pull request's deeds and comments, by the forge's own count or clock and never by a commit's
     * date. Of two with the same, either may have come first. */
    int64_t order;
    int64_t time;
    char *actor;
    char *label;
    MbOid commit; /* the head after a push; none if the forge does not say */
} MbDeed;

/* Each returns an empty array that owns its elements. */
GPtrArray *mb_reviews_new(void);
GPtrArray *mb_deeds_new(void);

/* Lends the last MbDeed of that @kind, or NULL. Given a @label, only one that put it on counts. */
const MbDeed *mb_deeds_find_last(const GPtrArray *deeds, MbDeedKind kind, const char *label);

/* Whether the last recorded push is the one that brought @head. */
bool mb_deeds_explain(const GPtrArray *deeds, MbOid head);

/* Whether pushes are recorded, and the last of them is not the one that brought @head. */
bool mb_deeds_lag(const GPtrArray *deeds, MbOid head);

/* Lends the one of @names that is @name in any case, as forges compare logins and labels; or NULL. */
const char *mb_names_find(const GPtrArray *names, const char *name);
