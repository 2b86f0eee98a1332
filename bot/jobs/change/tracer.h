/* What tracing knows of a change whatever the tip, worked out once: which commits bring it, and which trees have it.
 * For trace.c alone. */
#pragma once

#include "bot/jobs/change/since.h"
#include "bot/jobs/change/trace.h"

typedef enum {
    MB_BRINGS_NOTHING,
    MB_BRINGS_ALL,
    MB_BRINGS_PART,     /* a copy of one of its commits, or a squash that it shares with others */
    MB_BRINGS_OWN_PART, /* one of its own commits */
} MbBrings;

/* What one commit means for the change. */
typedef struct {
    bool is_read;
    MbBrings brings;
    char *title;    /* only of a revert */
    GStrv reverted; /* the ids that a revert names; NULL for any other commit */
} MbReading;

struct MbTracer {
    MbRepo *repo;
    const MbPastChange *change;
    MbSince *since;
    MbReading *readings; /* by the commits' places */
    GPtrArray *files;    /* that the change touches */
    GStrv origins;       /* what the change was cherry-picked from */
    char *title;         /* as its commit has it */
    GHashTable *copies;  /* a commit's id to whether it makes the same edits */
    GHashTable *partial; /* "SUBJECT UNDOER" to whether that revert left something */
    GHashTable *edits;   /* "BEFORE..AFTER" to its MbEdits */
    GHashTable *merged;  /* "BEFORE..AFTER TREE" to whether a whole merge found that step in the tree */
};

/* Lends the reading of the commit at @place, which has a parent. */
const MbReading *mb_tracer_read(MbTracer *tracer, guint place, GError **error);

bool mb_tracer_is_copy(MbTracer *tracer, const MbCommit *commit, bool *is_copy, GError **error);

/* Stores whether @undoer was not git's revert of @subject, and undoing that still alters something, then and now. */
bool mb_tracer_is_partly_left(MbTracer *tracer, const MbCommit *subject, const MbCommit *undoer, const MbCommit *now,
                              bool *is_left, GError **error);

typedef struct {
    MbOid before;
    MbOid after;
} MbStep;

/* Stores whether making @step on @commit would alter nothing. Without @follows_renames, false where that takes them. */
bool mb_tracer_has_step(MbTracer *tracer, MbStep step, const MbCommit *commit, bool follows_renames, bool *has,
                        GError **error);
