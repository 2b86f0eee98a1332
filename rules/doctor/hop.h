/* What a branch's protection means for the merges that are to reach it. */
#pragma once

#include "rules/doctor/checkup.h"
#include "rules/protection.h"

typedef struct {
    const char *name; /* "SOURCE to TARGET" */
    const MbProtection *source;
    const MbProtection *target;
    bool hides_rules; /* the forge tells the bot only a part of any rule */
} MbHopFacts;

void mb_hop_judge(MbHopFacts hop, MbBypass bypass, GPtrArray *findings);
