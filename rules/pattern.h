/* PCRE2 patterns, with a limit on the work that one match may take. Texts are bytes, not UTF-8. */
#pragma once

#include "rules/error.h"

typedef struct MbPattern MbPattern;
typedef struct MbMatch MbMatch;

typedef enum {
    MB_PATTERN_SEARCH = 0,
    MB_PATTERN_WHOLE = 1 << 0, /* matches the whole text or not at all */
    MB_PATTERN_LINES = 1 << 1, /* ^ and $ match at each line, however it ends */
    MB_PATTERN_ANY_CASE = 1 << 2,
} MbPatternFlags;

/* Fails with MB_ERROR_CONFIG, naming the fault and its place. A pattern may be shared between threads. */
MbPattern *mb_pattern_new(const char *source, MbPatternFlags flags, GError **error);

/* A pattern for whole paths, from a @glob as in .gitignore: `*`, `?` and `**`; without a slash it matches at any depth,
 * and a directory covers all that is in it. Fails with MB_ERROR_CONFIG. */
MbPattern *mb_pattern_new_glob(const char *glob, GError **error);

/* Returns the source of such a pattern, for a caller that has its own idea of a valid @glob. A backslash quotes the
 * next character. */
char *mb_glob_translate(const char *glob, bool covers_beneath);

void mb_pattern_free(MbPattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbPattern, mb_pattern_free)

/* Lends one of our own patterns, compiled on first use into the static variable @cache. */
const MbPattern *mb_pattern_builtin(MbPattern **cache, const char *source, MbPatternFlags flags);

bool mb_pattern_has_group(const MbPattern *pattern, const char *name);
unsigned mb_pattern_count_groups(const MbPattern *pattern);

/* Returns the first match in @text, which must outlive it, or NULL. When the step limit ended the search, *error is
 * set as well (MB_ERROR_CONFIG); for our own patterns, pass NULL. */
MbMatch *mb_pattern_match(const MbPattern *pattern, const char *text, GError **error);
void mb_match_free(MbMatch *match);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbMatch, mb_match_free)

/* Whether one of our own patterns matches @text. */
bool mb_pattern_test(const MbPattern *pattern, const char *text);

/* Whether any of the MbPatterns in @patterns does. */
bool mb_patterns_test(const GPtrArray *patterns, const char *text);

/* Whether one of our own patterns, kept in @cache as by mb_pattern_builtin, is found in @text. */
bool mb_pattern_search(MbPattern **cache, const char *source, const char *text);

/* Returns a copy of the named group's text, or NULL if it took no part. Names may repeat across alternatives. */
char *mb_match_group(const MbMatch *match, const char *name);

/* Returns @text with every match of one of our own patterns replaced; $1 in @replacement is the first group. */
char *mb_pattern_replace(const MbPattern *pattern, const char *text, const char *replacement);

/* The same for a user's pattern. Fails with MB_ERROR_CONFIG at the step limit, or if the text grows by over 1 MiB. */
char *mb_pattern_substitute(const MbPattern *pattern, const char *text, const char *replacement, GError **error);
