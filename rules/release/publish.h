/* Which version a branch releases next, and the record of that in a commit's or a tag's message. Later releases of
 * mergebot read the record: add to it, and change nothing. */
#pragma once

#include "rules/error.h"
#include "rules/release/tag.h"

/* Whether @text, which may be NULL, is a version that can be released: 1.2.x-dev only names a line. */
bool mb_version_is_whole(const char *text);

/* One release of one branch. */
typedef struct {
    char *version; /* as the tree spells it */
    char *tag;
    char *branch;
    GPtrArray *forced; /* what --force overrode, a line each; empty if it was not given */
} MbEdition;

MbEdition *mb_edition_new(const char *version, const char *tag, const char *branch);
void mb_edition_free(MbEdition *edition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbEdition, mb_edition_free)

typedef struct {
    const char *branch;
    MbNumber line;        /* in its name; or unknown */
    const char *declared; /* by its tree; or NULL */
    const char *wanted;   /* by the user; or NULL */
} MbEditionFacts;

/* Without a wanted version: the declared one less its development suffix or, if the line has got that far, its next
 * patch. Fails with MB_ERROR_CONFIG for what is no version, none of the line's or a step back, and where
 * nothing tells. */
MbEdition *mb_edition_choose(MbEditionFacts facts, const MbTagStyle *style, GError **error);

/* Whether it is final, and no tag releases a higher version. */
bool mb_edition_is_newest(const MbEdition *edition, const MbTagStyle *style);

/* Adds @cause, any text, to what was overridden, unless it is there. */
void mb_edition_add_forced(MbEdition *edition, const char *cause);

/* Returns the message of its commit and of its tag, which ends in trailers. */
char *mb_edition_write(const MbEdition *edition);

/* Returns the edition that @message records for @branch or, if that is NULL, for any; or NULL. */
MbEdition *mb_edition_read(const char *message, const char *branch);

/* Returns @notes, in Markdown, and after them what was overridden, unless they say so already. */
char *mb_edition_describe(const MbEdition *edition, const char *notes);
