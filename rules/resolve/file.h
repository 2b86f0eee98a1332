/* Settles one text file that conflicts. Each function adds an MbHunk to @hunks for every decision. */
#pragma once

#include "rules/resolve/versions.h"

/* A stretch of a merged file: what merged cleanly, or else the three sides of a conflict. */
typedef struct {
    char *clean;
    char *base;
    char *target;
    char *source;
} MbChunk;

/* Returns an empty array of MbChunk, which owns its elements. */
GPtrArray *mb_chunks_new(void);

/* Returns the merged text, or NULL if some chunk is a conflict. */
char *mb_chunks_join_clean(const GPtrArray *chunks);

typedef struct {
    const char *path;
    MbTexts texts;
    bool is_new;             /* both sides added it: there is no base */
    const GPtrArray *chunks; /* its merge by lines */
    bool takes_union;        /* by configuration: keep both sides of each conflict */
} MbConflictedFile;

/* Returns the file, with conflict markers around any hunk that is unsettled; NULL if it is too long, or all that it
 * settled is void. */
char *mb_file_settle(const MbVersions *versions, const MbConflictedFile *file, GPtrArray *hunks);

/* One side deleted the file, and is "" in @texts. Returns whether it goes: the other only re-versioned it. */
bool mb_file_settle_deletion(const MbVersions *versions, const char *path, MbTexts texts, GPtrArray *hunks);
