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

/* How rules bear on the bot's own branches, which it creates, forces and deletes. */
typedef enum {
    MB_COVER_NONE,
    MB_COVER_HINDERS, /* unless the bot may bypass them */
    MB_COVER_BLOCKS,  /* nobody may push */
} MbCover;

/* Adds a finding only if the rules are in the way of @head. */
void mb_hop_judge_head(const char *head, MbCover cover, GPtrArray *findings);
