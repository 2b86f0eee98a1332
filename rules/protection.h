/* What a forge demands before a branch may move, and the way in that follows from it. */
#pragma once

#include "rules/config.h"

typedef enum {
    MB_RULE_PULL_REQUEST = 1 << 0,
    MB_RULE_CHECKS = 1 << 1,
    MB_RULE_MERGE_QUEUE = 1 << 2,
    MB_RULE_RESTRICTED = 1 << 3, /* only listed people may update it */
    MB_RULE_CODE_OWNERS = 1 << 4,
    MB_RULE_LINEAR_HISTORY = 1 << 5,
    MB_RULE_SIGNATURES = 1 << 6,
    MB_RULE_NO_MERGE_METHOD = 1 << 7, /* pull requests, or the queue, may only squash or rebase */
    MB_RULE_UNKNOWN = 1 << 8,         /* protected in ways that the token may not read, or that we do not know */
} MbRule;

#define MB_METHOD_BIT(method) (1U << (method))

/* Lends "merge", "squash" or "rebase", as both forges call them; or "auto". */
const char *mb_method_get_name(MbMethod method);

/* What a repository's settings say of merging pull requests. */
typedef struct {
    unsigned allowed;   /* MB_METHOD_BITs */
    MbMethod preferred; /* MB_METHOD_AUTO if they name none */
} MbMethods;

/* All zero is an unprotected branch. Rules against force pushes and deletion do not concern the bot. */
typedef struct {
    unsigned rules;   /* MbRule bits: all that are in force */
    unsigned binding; /* those of them that the bot has no right to bypass by pushing */
    unsigned approvals;
    unsigned banned_methods; /* MB_METHOD_BITs that a rule on pull requests leaves out */
    bool may_be_stale;       /* a protected branch's rules, as cached: one may have been added since */
    bool anyone_may_create;  /* rules by pattern also cover a branch that a writer has just made from anything */
    GStrv checks;            /* names of the required checks; may be NULL */
} MbProtection;

void mb_protection_clear(MbProtection *protection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbProtection, mb_protection_clear)

typedef enum {
    MB_WAY_PUSH,         /* push the merge at once */
    MB_WAY_CHECKED_PUSH, /* open a pull request, and push its head once that has passed */
    MB_WAY_MERGE_CALL,   /* open a pull request, and ask the forge to merge it once its rules are met */
    MB_WAY_QUEUE,
    MB_WAY_PERSON, /* only a person may merge it */
    MB_WAY_NONE,   /* the rules admit no merge commit of ours */
} MbWay;

/* Chooses how a merge from a branch protected as @source reaches one protected as @target. *reason gets a phrase:
 * what the pull request waits for or, where the bot has no way in, the rule and what to change. */
MbWay mb_protection_choose_way(const MbProtection *target, const MbProtection *source, MbBypass bypass, char **reason);

/* Returns a phrase for what the rules of @target ask of a pull request. */
char *mb_protection_describe_wait(const MbProtection *target);

/* Whether what is on @source has been through all that @target demands. */
bool mb_protection_is_as_strict(const MbProtection *source, const MbProtection *target);

/* Whether the way into @target depends on the source's protection at all. */
bool mb_protection_needs_source(const MbProtection *target, MbBypass bypass);

/* Returns what to change if a server's @refusal of a push names a rule that no pull request can meet, else NULL. */
const char *mb_protection_advise(const char *refusal);
