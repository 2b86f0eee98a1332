/* What the files of the revert job share. */
#pragma once

#include "bot/jobs/change/trace.h"
#include "bot/jobs/revert.h"
#include "rules/chain/chain.h"

/* One request to revert. */
typedef struct {
    MbProject *project;
    MbRevertOptions options;
    MbPastChange *change;
    MbChain *chain;
    char *name;    /* of the change, for people: "#12", or a short id */
    char *release; /* the first that holds it, or NULL */
} MbRevert;

/* A branch that has, or had, the change. */
typedef struct MbRevertBranch {
    char *name;
    MbOid tip;
    bool is_frozen;
    MbTrace *trace;
    const struct MbRevertBranch *feeder; /* the branch whose forward merge will take the change out of this one */
    const MbResult *result;              /* once it has one */
} MbRevertBranch;

/* Fails with MB_ERROR_CONFIG, and lists the commits in it, if the change is a forward merge. */
bool mb_revert_refuse_forward(const MbRevert *revert, GError **error);

/* Returns the MbRevertBranches to act on, oldest first. Fails with MB_ERROR_CONFIG if there is none. */
GPtrArray *mb_revert_list_branches(const MbRevert *revert, GError **error);

/* Proposes or lands the revert on one branch, or clears up where the change is gone, and sets @result. */
bool mb_revert_offer(const MbRevert *revert, MbRevertBranch *branch, MbResult *result, GError **error);
