/* What the gate remembers of one pull request. It is stored as JSON, which later releases read: add keys, and change
 * none. Without it, holds are read from the comments again, and a request to merge has to pass as a new one. */
#pragma once

#include "rules/gate/consent.h"

typedef struct {
    GHashTable *heard;  /* a key, which opens with its id, for each of the comments that have been dealt with */
    int64_t label_deed; /* the id of the last putting-on of the merge label that has been dealt with */
    int64_t refusals;   /* how many comments got a thumb down */
    GPtrArray *holders; /* logins */
    bool has_hold_label;
    MbWish wish;
    MbOid queued; /* the head that the bot put into the merge queue for that wish */
    MbSighting sighting;
    int64_t lags_since; /* when the record of pushes was first found behind the head; 0 while it is not */
    char *ending;       /* what became of the last wish, in Markdown; or NULL */
    bool has_comment;   /* the one that says what it waits for */
} MbGateMemory;

/* NULL, or a text that cannot be read, gives an empty memory. */
MbGateMemory *mb_gate_memory_parse(const char *json);
char *mb_gate_memory_format(const MbGateMemory *memory);
void mb_gate_memory_free(MbGateMemory *memory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbGateMemory, mb_gate_memory_free)

static inline bool mb_gate_memory_is_held(const MbGateMemory *memory)
{
    return memory->holders->len > 0 || memory->has_hold_label;
}
