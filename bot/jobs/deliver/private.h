/* One delivery, as the files that carry it out share it. */
#pragma once

#include "bot/jobs/deliver.h"

typedef struct {
    MbProject *project;
    MbProposal *proposal;
    const MbChange *change;
    MbResult *result;
    MbWay way;
    char *way_reason;
    bool is_formality; /* the rules ask for a pull request, and nothing of it */
    bool bypasses;     /* the way leads past rules of the target's */
} MbDelivery;

/* way.c */

bool mb_delivery_fail_impossible(const MbDelivery *d, const char *why, GError **error);

/* Sets the way and what goes with it. With @fresh, the rules are read past any cache. */
bool mb_delivery_choose_way(MbDelivery *d, bool fresh, GError **error);

/* head.c */

/* Sets the result to MB_STATUS_AGAIN, since @branch has moved. */
bool mb_delivery_start_over(MbDelivery *d, const char *branch);

/* Checks never start on a head that says `[skip ci]`, so only a clean merge that lands at once may say it. */
char *mb_delivery_words(const MbDelivery *d, const char *text, MbStage stage);

/* Stores whether @head merges cleanly into @target, to @tree. */
bool mb_delivery_gives_tree(MbRepo *repo, MbOid target, MbOid head, MbOid tree, bool *gives, GError **error);

/* Commits the change on the target's tip, with @merged, if set, as the second parent. */
bool mb_delivery_write_commit(MbDelivery *d, MbOid merged, const char *message, MbOid *commit, GError **error);

/* Stores the commit that the head should have. With @may_lag, that may stand on an older tip of the target. */
bool mb_delivery_choose_head(MbDelivery *d, MbStage stage, bool may_lag, MbOid *head, GError **error);

/* Puts the head and the pull request in place. Stores false in *published if the head moved under us. */
bool mb_delivery_publish(MbDelivery *d, MbStage stage, bool may_lag, bool *published, GError **error);

/* land.c */

/* Stores true in *refused, and sets no result, where a pull request may still get through. */
bool mb_delivery_push_target(MbDelivery *d, MbOid commit, bool *refused, GError **error);

bool mb_delivery_read_landing(const MbDelivery *d, MbLanding *landing, GError **error);

/* Opens the pull request, and lands it if its checks and reviews allow that by now. */
bool mb_delivery_land_when_allowed(MbDelivery *d, bool may_lag, GError **error);

/* As mb_delivery_push_target, with a pull request for the record unless forward.via says push. */
bool mb_delivery_land_now(MbDelivery *d, bool *refused, GError **error);
