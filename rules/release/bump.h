/* Rewrites a project's version in one file, where the evidence shows that it is the project's. */
#pragma once

#include "rules/release/lessons.h"

/* A line that still holds the old version after a bump. */
typedef struct {
    char *path;
    unsigned line; /* from 1 */
    char *text;    /* without its indent, and shortened if long: one line of UTF-8 */
    const char *why;
} MbLeft;

/* Returns an empty array of MbLeft, which owns its elements. */
GPtrArray *mb_left_new(void);

typedef struct {
    const char *from; /* whole versions, each opening with two numbers */
    const char *to;
    const char *old_branch; /* both NULL to leave refs alone */
    const char *new_branch;
    GHashTable *names; /* of the project's packages: see rules/release/own.h */
    const MbLessons *lessons;
} MbBumpPlan;

/* Returns texts of which a file must hold one to be of any concern. */
GStrv mb_bump_list_needles(const MbBumpPlan *plan);

/* Returns @text in the new version, and adds to @left each line in which a match stays. Given a reason in @hold, it
 * changes nothing and lists every match with that. */
char *mb_bump_text(const MbBumpPlan *plan, const char *path, const char *text, const char *hold, GPtrArray *left);
