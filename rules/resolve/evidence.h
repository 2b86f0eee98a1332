/* What rules/resolve/versions has learnt, for the files beside it that apply it. */
#pragma once

#include "rules/resolve/tokens.h"
#include "rules/resolve/versions.h"

/* The target replaced @from by @to after the same name. */
typedef struct {
    char *path;
    char *key;
    char *link;
    char *from;
    char *to;
    bool is_branch;
    bool in_bump;
} MbStep;

struct MbVersions {
    char *source_branch; /* NULL where the name is itself a spelling of the version, as 1.2.x is */
    char *target_branch;
    MbNumber source;
    MbNumber target;
    char *source_plain;  /* 26.2 */
    char *source_padded; /* 26.02 */
    bool target_is_declared;
    bool is_calendar;
    GPtrArray *steps; /* of MbStep */

    /* Once concluded, these lend the steps. A line break parts the pieces of a name. */
    GHashTable
        *by_key; /* KEY: an array of those of the project's version and its companions; of alike ones the first */
    GHashTable *by_place; /* KEY PATH: an array of all those in one file */
    GHashTable *by_shape; /* LINK FROM: the first that leads to the target's line; LINK FROM PATH: the last in a file */
    GHashTable *by_result; /* TO: one that leads there, from the bump if there is such a one */
};

#define MB_FOUND_TOKEN_LIMIT 20000

/* Returns the MbTokens of @text that mb_versions_mask hides, up to that limit. With @all, other numbers too: they are
 * of neither side. */
GPtrArray *mb_versions_find_tokens(const MbVersions *versions, const char *text, bool all);

/* Whether the evidence shows @token to be the project's version and not a chance likeness. */
bool mb_versions_vouch_for(const MbVersions *versions, const MbToken *token);

/* Whether the source's number is one that few dependencies will have too: 25.10, but not 1.2. */
bool mb_versions_are_distinctive(const MbVersions *versions);

/* As mb_versions_carry, for one token. Stores NULL in *text where it stays as it is. */
MbCarry mb_versions_carry_token(const MbVersions *versions, const char *path, const MbToken *token, char **text);

/* What stands for @token in a mask. */
const char *mb_token_get_placeholder(const MbToken *token);
