/* Which packages a log's failures point at, and how firmly. */
#pragma once

#include "rules/triage/findings.h"
#include "rules/versions/scheme.h"

typedef enum {
    MB_CLUE_NAMED,   /* the error says that one of its modules or objects lacks something */
    MB_CLUE_RAISED,  /* the error was raised in it */
    MB_CLUE_CROSSED, /* it lies between the project's code and the error */
} MbClueKind;

typedef struct {
    MbClueKind kind;
    bool is_npm;
    GStrv packages;           /* the names under which the module may be published, likeliest first */
    const MbFailure *failure; /* borrowed */
} MbClue;

/* Returns the MbClues, firmest first. */
GPtrArray *mb_clues_find(const MbFindings *findings);

bool mb_clue_points_at(const MbClue *clue, MbScheme scheme, const char *name);
