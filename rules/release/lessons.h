/* What a project's earlier bumps show about the places where a version stands. */
#pragma once

#include "rules/release/mentions.h"

typedef struct MbLessons MbLessons;

MbLessons *mb_lessons_new(void);
void mb_lessons_free(MbLessons *lessons);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbLessons, mb_lessons_free)

typedef struct {
    MbNumber from; /* the lines that it left and opened */
    MbNumber to;
    bool is_last; /* the one before the last only confirms companions and shows spellings */
} MbPastStep;

/* Takes in one file as it was before and after a bump. The last bump's changes come before the earlier one's. */
void mb_lessons_learn(MbLessons *lessons, MbPastStep bump, const char *path, const char *before, const char *after);

/* Takes in one file of the earlier version branch @sibling: where that names itself, and where still @trunk. */
void mb_lessons_learn_refs(MbLessons *lessons, const char *path, const char *text, const char *sibling,
                           const char *trunk);

typedef enum {
    MB_SCOPE_LINE, /* this very line of this file */
    MB_SCOPE_FILE, /* the same name and operator in this file */
    MB_SCOPE_TREE, /* or in any */
} MbScope;

typedef struct {
    bool stepped;    /* it went from the project's old version to the new */
    bool kept;       /* it had the project's old version, and was left */
    bool unrelated;  /* it had some other number */
    bool unsuffixed; /* it stepped to a version without a suffix */
    bool padded;     /* it was spelt 06 */
    bool unpadded;   /* or 6 */
} MbLesson;

/* All false where nothing is known. */
MbLesson mb_lessons_ask(const MbLessons *lessons, MbScope scope, const char *path, const MbMention *mention);

/* How many bumps in a row, up to two, have raised another package's minor number by one, to where @mention has it. */
unsigned mb_lessons_count_companion_steps(const MbLessons *lessons, const MbMention *mention);

/* Lends the lines (0.46) at which such packages stand, as texts. */
const GPtrArray *mb_lessons_get_companion_lines(const MbLessons *lessons);
