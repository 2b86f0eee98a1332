/* One place at which a merge conflicted, and what became of it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* In rising order of doubt: a whole is as sure as the MAX of its parts. */
typedef enum {
    MB_CERTAIN,   /* lands, as soon as the target's rules allow */
    MB_LIKELY,    /* is proposed to a person */
    MB_UNSETTLED, /* needs a person's edit */
} MbCertainty;

/* Its texts are whole lines, in the file's own bytes. They are NULL where the file as a whole was settled. */
typedef struct {
    char *path;
    unsigned line; /* in the result, from 1; 0 for the file as a whole */
    MbCertainty certainty;
    char *rule;         /* a phrase: what settled it, or why nothing could */
    bool is_past_limit; /* the rule names a limit on size, which is all that left it unsettled */
    char *base;
    char *target;
    char *source;
    char *result; /* NULL if unsettled */
} MbHunk;

/* Returns an empty array of MbHunk, which owns its elements. */
GPtrArray *mb_hunks_new(void);

/* Adds a hunk without texts, and lends it. */
MbHunk *mb_hunks_add(GPtrArray *hunks, const char *path, unsigned line, MbCertainty certainty, const char *rule);

MbCertainty mb_hunks_certainty(const GPtrArray *hunks);

/* The three versions of a text. None is NULL. */
typedef struct {
    const char *base;
    const char *target;
    const char *source;
} MbTexts;
