/* A hunk's result as it is being written, and the steps that write it where at most one side made a real edit. Each
 * decides, version by version, whose stands. Runs that are called alike have the same masks. */
#pragma once

#include "rules/resolve/pieces.h"

typedef struct {
    const MbVersions *versions;
    const char *path;
    GString *text;
    MbCertainty certainty;
    const char *rule;    /* the first of the least sure that were applied; NULL while there is none */
    bool drops_release;  /* the source went to another release of its line, and the target's version stays */
    bool follows_rename; /* the source has changed a line that names an artifact */
} MbDraft;

typedef struct {
    MbRun base;
    MbRun target;
    MbRun source;
} MbRuns;

void mb_draft_note(MbDraft *draft, MbCertainty certainty, const char *rule);

/* All three are alike. */
void mb_draft_keep(MbDraft *draft, MbRuns runs);

/* The target and the source are alike: they made the same edit. */
void mb_draft_take_both(MbDraft *draft, MbRuns runs);

/* The source and the base are alike. */
void mb_draft_take_target(MbDraft *draft, MbRuns runs);

/* The target and the base are alike. */
void mb_draft_take_source(MbDraft *draft, MbRuns runs);
