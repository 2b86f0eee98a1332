/* Decides what a pull request still lacks before it may be merged, and by which method. In doubt, it lacks something.
 * Each function that takes @lacks adds a sentence in Markdown to it for each thing that is missing. */
#pragma once

#include "rules/ci.h"
#include "rules/gate/owners.h"
#include "rules/gate/record.h"
#include "rules/protection.h"

typedef struct {
    const char *author;
    const GPtrArray *reviews;
    const GPtrArray *writers; /* the logins of those reviewers who have write access */
    const GPtrArray *current; /* in hex, the head and each commit that only the bot's updates separate from it */
    int64_t retargeted;       /* when the base was last changed, or 0 */
    unsigned needed;
} MbReviewFacts;

/* Returns the logins whose approval counts, borrowed from the reviews. */
GPtrArray *mb_verdict_on_reviews(const MbReviewFacts *facts, GPtrArray *lacks);

/* @needs are MbOwnerNeeds. @approving holds each "@user" who approves, and each "@org/team" that one of them is in. */
void mb_verdict_on_owners(const GPtrArray *needs, const GPtrArray *approving, GPtrArray *lacks);

typedef struct {
    GHashTable *checks;        /* the head's: names to MbCi */
    const GPtrArray *required; /* names */
    GHashTable *usual;         /* those of the base's tip, where nothing names a required check; else NULL */
} MbCheckFacts;

void mb_verdict_on_checks(const MbCheckFacts *facts, GPtrArray *lacks);

typedef struct {
    MbMethod asked;  /* in the command or, failing that, in the configuration */
    bool is_forward; /* it carries an older version branch's commits */
    MbMethods settings;
    const MbProtection *rules;
    const GPtrArray *history; /* the base's recent first-parent MbCommits */
} MbMethodFacts;

MbMethod mb_verdict_on_method(const MbMethodFacts *facts, GPtrArray *lacks);
