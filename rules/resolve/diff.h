/* Compares short sequences of lines or words. Whole files are libgit2's work; this is for what lies inside a hunk. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the lines of @text, each with its line end. */
GPtrArray *mb_split_lines(const char *text);

/* Counts the line ends in @text. */
unsigned mb_count_lines(const char *text);

/* Returns a set that borrows @lines. */
GHashTable *mb_lines_as_set(const GPtrArray *lines);

/* A stretch of borrowed strings. */
typedef struct {
    char **items;
    guint count;
} MbSpan;

static inline MbSpan mb_span_of(const GPtrArray *strings)
{
    return (MbSpan){ (char **)strings->pdata, strings->len };
}

static inline MbSpan mb_span_slice(MbSpan span, guint start, guint end)
{
    return (MbSpan){ end > start ? span.items + start : NULL, end - start };
}

bool mb_span_equal(MbSpan a, MbSpan b);
char *mb_span_join(MbSpan span);

typedef struct {
    guint start;
    guint end;
} MbExtent;

/* A stretch of the base, and what each side has in its place. */
typedef struct {
    MbExtent base;
    MbExtent target;
    MbExtent source;
    bool target_changed;
    bool source_changed;
} MbRegion;

/* Returns the MbRegions that cover all three, in order. Edits of both sides share a region where they overlap or insert
 * at the same place; with @touching also where they are neighbours, as in git. Past a few million comparisons, all
 * between the common start and end counts as one edit. */
GArray *mb_diff3(MbSpan base, MbSpan target, MbSpan source, bool touching);
