/* Merges three lists of a changelog's parts, whatever their level. */
#pragma once

#include "rules/resolve/hunk.h"
#include "rules/resolve/outline.h"

/* How sure a piece of the merge is, and the rule that was least sure. */
typedef struct {
    MbCertainty certainty;
    const char *rule;
} MbRuling;

/* Keeps the first rule of the greatest doubt. */
void mb_ruling_note(MbRuling *ruling, MbCertainty certainty, const char *rule);

/* One part on each side; NULL where a side lacks it. */
typedef struct {
    const MbPart *base;
    const MbPart *target;
    const MbPart *source;
} MbSides;

/* Returns MbSides for each key that the target or the source has, in an order that keeps both of theirs. Parts that
 * compete for a place go by release, else the target's first. Returns NULL if the two orders disagree. */
GArray *mb_parts_match(const GPtrArray *base, const GPtrArray *target, const GPtrArray *source);

/* Returns a table that lends @parts by their keys. */
GHashTable *mb_parts_index(const GPtrArray *parts);

/* Returns the text of @part without its gap; "" for NULL. */
char *mb_part_text(const MbPart *part);

/* Whether both have the same text, or both are NULL. */
bool mb_part_equal(const MbPart *a, const MbPart *b);

/* If at most one side changed the part, or both alike, stores the outcome (NULL: removed) and returns true. */
bool mb_sides_pick(MbSides match, const MbPart **outcome);

/* Returns the source's lines if the target's are the base's, else the target's. */
MbSpan mb_span_pick(MbSpan base, MbSpan target, MbSpan source);

/* Joins merged parts, spaced as they were on their sides. Start with only `text` set. */
typedef struct {
    GString *text;
    MbSides previous;
} MbJoiner;

/* Appends @text, which is what became of @match, unless it is empty. */
void mb_joiner_add(MbJoiner *joiner, MbSides match, const char *text);
