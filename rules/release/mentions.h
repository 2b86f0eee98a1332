/* Finds the versions and refs in a file, each with the name of what it belongs to. */
#pragma once

#include "rules/resolve/tokens.h"

typedef struct {
    const MbToken *token; /* its start counts from the line's */
    size_t start;         /* in the file */
    unsigned line;        /* from 1 */
    char *subject;        /* whose it is, as mb_name_fold spells it; "" if nothing says */
    char *shape;          /* equal for the same place in lines that differ only in their versions and refs */
    GPtrArray *tokens;    /* of its line, which keep @token alive */
} MbMention;

typedef struct {
    const char *const *needles; /* read only the lines that hold one of these; ends in NULL. NULL reads all. */
    const char *source_branch;  /* names to find, as mb_tokens_scan takes them */
    const char *target_branch;
    guint limit; /* stop after the line that passes this many; 0 for none */
} MbMentionSearch;

/* Returns the MbMentions of @text, in order. */
GPtrArray *mb_mentions_find(const char *text, MbMentionSearch search);

/* Whether @text holds one of the NULL-terminated @needles. */
bool mb_mentions_may_hold(const char *text, const char *const *needles);

/* Returns what a ref that follows @lead belongs to: a repository (owner/name), a variable, or "" if it is alone on its
 * line. NULL where a word is no ref, as in `int main` or a list of branches. */
char *mb_ref_find_subject(const char *lead);

/* Returns @name in lower case, with one dash for each run of dashes, dots and underscores inside it. */
char *mb_name_fold(const char *name);
