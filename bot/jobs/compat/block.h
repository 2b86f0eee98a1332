/* Blocks releases on the live branches, or lifts a block: one proposal for each branch that needs one. */
#pragma once

#include "bot/jobs/compat/pins.h"

typedef struct {
    const char *branch;                                    /* the only one to act on, or NULL */
    void (*on_result)(const MbResult *result, void *data); /* may be NULL */
    void *data;
} MbBlockOptions;

/* Each returns an MbResult for each branch, oldest first; a branch that fails does not stop the others. Both are safe
 * to repeat, and read no registry. The rule is recorded or removed in the default branch's proposal. */
GPtrArray *mb_block(MbProject *project, const MbPinRule *asked, MbBlockOptions options, GError **error);

/* The same on one @branch, for a block that nobody has asked for: it leaves an open proposal as it is, and opens none
 * past compat.limit. */
MbResult *mb_block_unasked(MbProject *project, const MbPinRule *rule, const char *branch, GError **error);

/* @what is a package, for all its blocks, or the requirement of one. Fails with MB_ERROR_CONFIG if none is known. */
GPtrArray *mb_unblock(MbProject *project, const char *what, MbBlockOptions options, GError **error);
