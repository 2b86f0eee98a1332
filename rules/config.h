/* A repository's settings, as read from mergebot.yml. */
#pragma once

#include "rules/pattern.h"

typedef enum {
    MB_FLOW_DETECT, /* not configured: history decides */
    MB_FLOW_CHAIN,
    MB_FLOW_TO_LAST,
} MbFlow;

typedef enum {
    MB_STATE_OPEN,   /* gets merges */
    MB_STATE_FROZEN, /* gets proposals only */
    MB_STATE_CLOSED, /* gets nothing unasked */
} MbBranchState;

typedef enum {
    MB_VIA_PULL_REQUEST,
    MB_VIA_PUSH,
} MbVia;

/* When the bot uses a right to bypass the target's protection. */
typedef enum {
    MB_BYPASS_PROTECTED_SOURCE, /* only for a source that is as well protected */
    MB_BYPASS_NEVER,
    MB_BYPASS_ALWAYS,
} MbBypass;

typedef enum {
    MB_RESOLVE_CERTAIN, /* certain resolutions land */
    MB_RESOLVE_PROPOSE, /* none lands */
    MB_RESOLVE_OFF,
} MbResolve;

typedef enum {
    MB_STALE_PROPOSE,
    MB_STALE_OFF,
} MbStale;

/* The status that tells a pull request how it will forward. */
typedef enum {
    MB_PREVIEW_INFORM, /* always a success, so that it blocks nothing */
    MB_PREVIEW_FAIL,
    MB_PREVIEW_OFF,
} MbPreview;

/* What becomes of a conflict in one path. */
typedef enum {
    MB_PATH_AUTO,
    MB_PATH_TARGET,
    MB_PATH_SOURCE,
    MB_PATH_UNION,
    MB_PATH_NEVER,
} MbPathRule;

/* Who merges the pull requests of a sweep. */
typedef enum {
    MB_COMPAT_MERGE_NEVER,
    MB_COMPAT_MERGE_GREEN,
} MbCompatMerge;

typedef enum {
    MB_SWITCH_ON,
    MB_SWITCH_OFF,
} MbSwitch;

typedef enum {
    MB_METHOD_AUTO, /* what the repository allows, and does */
    MB_METHOD_MERGE,
    MB_METHOD_SQUASH,
    MB_METHOD_REBASE,
} MbMethod;

typedef enum {
    MB_SIGN_OFF_AUTO, /* where the project's commits are signed off */
    MB_SIGN_OFF_ALWAYS,
    MB_SIGN_OFF_NEVER,
} MbSignOff;

/* What becomes of a change that has turned a version branch red. */
typedef enum {
    MB_CULPRIT_PROPOSE,
    MB_CULPRIT_REVERT,
    MB_CULPRIT_OFF,
} MbCulprit;

/* A heading of the release notes. */
typedef struct {
    char *heading;
    GPtrArray *names; /* the labels and commit types that lead there */
} MbNotesHeading;

/* Arrays and tables are never NULL: they are empty where the file is silent. */
typedef struct {
    char *file; /* where it was read from; NULL for the defaults */
    struct {
        MbPattern *pattern; /* matches whole names and has a group `version`; NULL for the usual schemes */
        GPtrArray *list;    /* names, oldest first; replaces the pattern and the order by number */
        char *last;         /* NULL: history decides; "": the newest version branch flows nowhere */
        MbFlow flow;
        GPtrArray *skip;    /* names */
        GHashTable *states; /* name to MbBranchState, as GINT_TO_POINTER: use g_hash_table_lookup_extended */
    } branches;
    struct {
        MbVia via;
        MbBypass bypass;
        MbResolve resolve;
        MbStale stale;
        MbPreview preview;
        int64_t remind_after; /* seconds; 0 for never */
        GPtrArray *paths;     /* ask mb_config_path_rule */
        GPtrArray *labels;    /* put on each pull request that has to wait or needs a person */
        /* Templates (see rules/template.h), never NULL. */
        char *title;
        char *body;
        char *comment; /* once landed; "" for no comment */
        char *message; /* of the merge commit */
        struct {
            char *label;        /* NULL or "": the forge is not asked */
            MbPattern *subject; /* of release commits; NULL for none */
        } release_only;
    } forward;
    struct {
        char *constraints;   /* the path of the file for packages that no manifest names, or NULL */
        GHashTable *aliases; /* a name to a GPtrArray of its other names */
        GPtrArray *ignore;   /* MbPatterns of paths */
        MbCompatMerge merge;
        unsigned limit;   /* of open pull requests; at least 1 */
        char *dashboard;  /* the title; "" for no such issue */
        GPtrArray *rules; /* of MbPinRule (rules/compat/rule.h) */
    } compat;
    struct {
        MbSwitch commands;      /* in comments */
        char *label;            /* asks for a merge; "" for none */
        GPtrArray *hold_labels; /* names */
        unsigned approvals;     /* the least; a branch's rules may ask for more */
        GPtrArray *checks;      /* names that must have passed, beside those that a branch's rules name */
        MbMethod method;
    } gate;
    struct {
        MbSwitch logs;             /* whether the server reads those of failed runs */
        unsigned reruns;           /* of one run */
        GPtrArray *infrastructure; /* more MbPatterns, each found in a line of a log */
    } triage;
    struct {
        MbSignOff sign_off;
        MbCulprit culprit;
        int64_t within;   /* seconds: how old a culprit may be, to be reverted unasked */
        unsigned per_day; /* of such reverts */
    } revert;
    struct {
        MbSwitch detect;           /* whether a bump looks for the version itself, beside following the rules */
        GPtrArray *rewrite;        /* see rules/release/rewrite.h */
        GPtrArray *ignore;         /* MbPatterns of paths that no bump touches */
        char *tag;                 /* a template with {version}; NULL: as the past tags */
        char *changelog;           /* a path; NULL: find it; "": write none */
        GPtrArray *blocker_labels; /* names */
        GPtrArray *sections;       /* of MbNotesHeading, in order */
    } release;
} MbConfig;

MbConfig *mb_config_new_default(void);

/* Fails with MB_ERROR_CONFIG and a message that opens with "FILE:LINE:COLUMN: ". */
MbConfig *mb_config_parse(const char *file, GBytes *text, GError **error);

void mb_config_free(MbConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbConfig, mb_config_free)

/* The last entry of forward.paths that matches @path decides. */
MbPathRule mb_config_path_rule(const MbConfig *config, const char *path);

#define MB_CONFIG_SIZE_LIMIT (256 * 1024)
