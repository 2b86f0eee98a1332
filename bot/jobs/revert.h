/* Takes a change out of the live branches that hold it. */
#pragma once

#include "bot/jobs/project.h"
#include "bot/jobs/result.h"

typedef struct {
    const char *change; /* a commit-ish, or "#12" */
    const char *reason;
    const char *branch; /* the only one, or NULL */
    const char *asker;  /* a login, or NULL */
    bool may_land;      /* false: a proposal for a person to review; true: lands as far as the branch's rules allow */
    void (*on_result)(const MbResult *result, void *data); /* called for each result; may be NULL */
    void *data;
} MbRevertOptions;

/* Reverts on the oldest branch that holds the change, and on each that no forward merge would reach. Returns the
 * MbResults, oldest branch first: an error on one branch is a result too. Safe to repeat.
 * A refusal (an unknown change, a forward merge as a whole) is MB_ERROR_CONFIG, in words that are fit to show. They
 * quote subjects, so they are plain text and no Markdown. */
GPtrArray *mb_revert(MbProject *project, MbRevertOptions options, GError **error);
