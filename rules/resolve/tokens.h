/* Finds what looks like a version in a text, with the words that lead up to it. */
#pragma once

#include "rules/chain/number.h"

typedef enum {
    MB_TOKEN_NUMBER,    /* 25.10, 25.10.0-SNAPSHOT, 25.10.00a0; a wildcard after it is ordinary text */
    MB_TOKEN_BRANCH,    /* the whole name of the source or the target */
    MB_TOKEN_YEARS,     /* 2019-2025, in a copyright line */
    MB_TOKEN_COMPANION, /* a number that steps with the project's; only rules/resolve/versions can tell */
} MbTokenKind;

typedef enum {
    MB_OF_NEITHER,
    MB_OF_SOURCE,
    MB_OF_TARGET,
} MbTokenOwner;

typedef struct {
    MbTokenKind kind;
    MbTokenOwner owner;
    size_t start;
    char *text;
    MbNumber number;
    char *key;  /* the name before it, in lower case: `rmm` in `rmm==25.10.*`. Empty for a branch. */
    char *link; /* what stands between the two, white space aside: `==` */
    char *lead; /* the line up to it, or the last of that, without the indent */
    char *tail; /* what is glued to its end: `-hotfix1`, `+local` */
} MbToken;

/* Returns the MbTokens of @text in order. Branch names are looked for as given; either may be NULL. */
GPtrArray *mb_tokens_scan(const char *text, const char *source_branch, const char *target_branch);

/* Called with the tokens so far, after each new one, which it may change or remove. Returns whether to go on. */
typedef bool MbTokenSieve(GPtrArray *tokens, const void *data);

/* As mb_tokens_scan, without ever holding those that @sieve removes. */
GPtrArray *mb_tokens_sift(const char *text, const char *source_branch, const char *target_branch, MbTokenSieve *sieve,
                          const void *data);

/* Returns an empty array of MbToken, which owns its elements. */
GPtrArray *mb_tokens_new(void);

/* Returns @token's text with the numbers of @line in front. Stores false in *exact if a patch number had to be reset.
 * The second number keeps its style (6 or 06); where that does not show, @padded decides. */
char *mb_token_respell(const MbToken *token, MbNumber line, bool padded, bool *exact);

/* Whether its key names nothing: `<version>` stands before every dependency's number as well as the project's. */
bool mb_token_is_nameless(const MbToken *token);

/* Whether it says when something happened or will: "since 25.10". */
bool mb_token_is_dated(const MbToken *token);

/* Whether @version goes on after its numbers, as one that is still in the making does: 1.2.0-SNAPSHOT. */
bool mb_token_has_qualifier(const char *version);

/* Whether the second number in @text has a leading zero. */
bool mb_token_is_padded(const char *text);
