/* Reads the structure of a changelog: releases hold subsections, which hold entries; links may follow. */
#pragma once

#include "rules/resolve/diff.h"

#define MB_UNRELEASED "unreleased" /* the key of a section for changes that have no version yet */

/* A release, subsection, entry or link. It borrows its lines, which follow each other in this order. */
typedef struct MbPart {
    MbSpan head; /* empty for an entry, a link, and what stands before the first heading */
    MbSpan lead; /* blank lines */
    MbSpan body;
    MbSpan gap; /* blank lines */

    char *key;                     /* the same for the same part on each side; "" before the first heading */
    bool pending;                  /* its heading says that it is still to be released */
    bool renamed;                  /* its key is the one that it had in the base, not the one in its heading */
    bool last;                     /* nothing follows, so its gap says nothing about spacing */
    const struct MbPart *previous; /* NULL for the first */
} MbPart;

/* How release headings are marked. Only equality means anything. */
typedef guint8 MbHeadingStyle;

/* Whether few enough comments and fences are left open. Each is searched far ahead for its end. */
bool mb_outline_is_readable(MbSpan lines);

/* Returns the style of most release headings in the @count @texts, or 0 if they have none. */
MbHeadingStyle mb_outline_find_style(const MbSpan *texts, guint count);

/* Cuts the link definitions off the end of *lines, and returns them. */
MbSpan mb_outline_cut_links(MbSpan *lines);
/* Cuts the blank lines off the end of *lines, and returns them. */
MbSpan mb_outline_cut_gap(MbSpan *lines);

/* Each returns MbParts, which the array owns. Only entries can share a key. */
GPtrArray *mb_outline_releases(MbSpan lines, MbHeadingStyle style);
GPtrArray *mb_outline_subsections(MbSpan body);
GPtrArray *mb_outline_entries(MbSpan body);
GPtrArray *mb_outline_links(MbSpan lines);

/* Whether @line opens an item of a list or a row of a table. */
bool mb_outline_is_item(const char *line);
/* Whether @line only stands in for entries: "Nothing yet". */
bool mb_outline_is_filler(const char *line);
/* Whether @line closes a stanza of debian/changelog. */
bool mb_outline_is_signature(const char *line);
/* Whether the line @at says something: it is no subheading, filler or bare markup. */
bool mb_outline_is_text(MbSpan lines, guint at);
/* Whether @body has nothing but subheadings and filler. */
bool mb_outline_is_placeholder(MbSpan body);

/* Orders the keys of releases or links, oldest first. It is 0 unless both name a release. */
int mb_outline_compare(const char *a, const char *b);
