/* How a repository stood when the server last looked: for the next job, the status page and the metrics. It is stored
 * as JSON, which later releases read: add keys, and change none. */
#pragma once

#include "rules/objects.h"

typedef struct {
    char *name;
    char *state; /* open, frozen or closed */
} MbStandingLink;

typedef struct {
    char *source;
    char *target;
    char *status; /* up-to-date, backlog, waiting, proposed, conflict or failed */
    char *reason;
    MbOid source_tip;
    int64_t since; /* when it last fell behind; 0 if it is up to date */
    int64_t pull;  /* 0 for none */
    char *url;     /* of the pull request, as the forge gave it; may be NULL */
    bool was_reminded;
} MbStandingHop;

typedef struct {
    int64_t time;
    char *paused;     /* why the server does nothing there, as a sentence; or NULL */
    bool is_broken;   /* that reason is a fault in its configuration */
    bool has_rules;   /* there is something to sweep */
    bool awaits_ci;   /* a probe, or a pin that merges on green, is open */
    char *rests_at;   /* the refs with which a sync found nothing to do, and would again; or NULL */
    GPtrArray *links; /* of MbStandingLink, oldest first */
    GPtrArray *hops;  /* of MbStandingHop */
    /* A branch's name to the hex id of the tip that it had when the server first came, for as long as it keeps it.
     * NULL until the server has been free to act there. */
    GHashTable *backlog;
} MbStanding;

/* NULL, or a text that cannot be read, gives an empty standing. */
MbStanding *mb_standing_parse(const char *json);
char *mb_standing_format(const MbStanding *standing);
void mb_standing_free(MbStanding *standing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbStanding, mb_standing_free)

/* Returns the rests_at for refs that have this @digest. Another release may find something to do with them. */
char *mb_standing_describe_rest(const char *digest);

void mb_standing_add_link(MbStanding *standing, const char *name, const char *state);

/* Adds a copy of @hop, and lends it. */
MbStandingHop *mb_standing_add_hop(MbStanding *standing, const MbStandingHop *hop);

/* Lends the hop, or NULL. */
MbStandingHop *mb_standing_find_hop(const MbStanding *standing, const char *source, const char *target);
