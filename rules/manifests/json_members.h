/* Finds where the members of a JSON object stand, which jansson does not tell. */
#pragma once

#include "rules/error.h"

typedef struct {
    char *key;
    char *string; /* the value if it is a string, else NULL */
    size_t start; /* the key's opening quote */
    size_t value_start;
    size_t end;
} MbJsonMember;

/* Stores the place of the brace that opens @text. Fails with MB_ERROR_CONFIG, as "line 3: …", unless it is a JSON
 * object. */
bool mb_json_find_root(const char *text, size_t *root, GError **error);

/* Returns the MbJsonMembers of the value at byte @start of a @text that has passed mb_json_find_root: none if it is not
 * an object. */
GPtrArray *mb_json_list_members(const char *text, size_t start);

/* Lends the member with @key that counts, which is the last, or NULL. */
const MbJsonMember *mb_json_get_member(const GPtrArray *members, const char *key);
