/* The merge gate: obeys the commands in a pull request's comments, and merges it once it lacks nothing.
 *
 * 1. Comments, rights and reviews are read from the forge at each look. A delivery says only where to look.
 * 2. A comment is dealt with once. A look that is killed may repeat the last one, which is safe.
 * 3. The merge call names the head that was judged, and is made only when the forge says that the branch's rules are
 *    met: for a bot that may bypass them, it would go through regardless. */
#pragma once

#include "bot/jobs/gate/memory.h"
#include "bot/jobs/project.h"
#include "rules/chain/chain.h"

typedef struct {
    /* Stores the memory. Given a @head, the pull request waits there for something and has to be looked at again. */
    bool (*save)(void *data, const MbGateMemory *memory, MbOid head, GError **error);
    void (*record)(void *data, const char *what, const char *outcome, const char *reason, const char *url);
    void *data;
} MbGateHooks;

typedef struct {
    bool has_changed; /* under the look, so that another is due at once */
    bool wants_sync;  /* the chain may have something to do now */
} MbGateOutcome;

/* The project needs its configuration, and can write no lasting object afterwards. */
bool mb_gate_look(MbProject *project, const MbChain *chain, int64_t number, MbGateMemory *memory, MbGateHooks hooks,
                  MbGateOutcome *outcome, GError **error);
