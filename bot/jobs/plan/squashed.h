/* Recognises a forward that was squashed or rebased: its content arrived in the target, and its ancestry did not. */
#pragma once

#include "bot/jobs/plan/release_only.h"

typedef struct {
    MbOid carried; /* the newest commit of the source whose content has arrived; none if nothing shows one */
    MbOid carrier; /* the commit of the target with which it arrived */
    MbOid target;  /* what to merge into: the target's tip, or a throwaway child of it and of @carried */
    MbCertainty certainty;
    bool is_copy; /* the commits were copied one by one, as a cherry-pick does too */
} MbSquash;

/* Reads no file unless a message of the target names this forward or repeats one of the source's. */
bool mb_squash_find(const MbForwardFacts *facts, MbSquash *squash, GError **error);
