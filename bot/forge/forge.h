/* The one interface to a forge, for one repository. A plain git remote has no forge: no MbForge is made for it.
 *
 * Calls retry passing faults themselves. After a write whose answer was lost they look before they write again, so
 * each is safe to repeat. They fail with MB_ERROR_FORGE, MB_ERROR_NETWORK or MB_ERROR_RATE_LIMIT. */
#pragma once

#include "bot/forge/kind.h"
#include "bot/store/cache.h"
#include "rules/ci.h"
#include "rules/gate/record.h"
#include "rules/protection.h"

typedef struct MbForge MbForge;

typedef enum {
    MB_PULL_OPEN,
    MB_PULL_MERGED,
    MB_PULL_CLOSED, /* without being merged */
} MbPullState;

/* The forge's own verdict on an open pull request, whatever right the bot has to override it. */
typedef enum {
    MB_READINESS_UNKNOWN, /* not asked for, or still being worked out */
    MB_READINESS_READY,
    MB_READINESS_BLOCKED, /* by checks, reviews or another rule */
    MB_READINESS_BEHIND,  /* the head must contain the base first */
    MB_READINESS_DRAFT,
    MB_READINESS_CONFLICT,
} MbReadiness;

typedef struct {
    int64_t number;
    char *node_id; /* GitHub's alone */
    char *url;     /* for people */
    char *title;
    char *body; /* never NULL */
    char *author;
    char *head;
    char *base;
    MbOid head_commit;
    MbPullState state;
    bool is_draft;
    bool is_from_fork;
    char *head_repository; /* OWNER/NAME; NULL for a fork that is gone */
    GPtrArray *labels;     /* names */
    /* Only mb_forge_get_pull fills in the rest. */
    MbReadiness readiness;
    MbOid merge_commit; /* once merged */
    int64_t comment_count;
    int64_t commit_count; /* on Gitea, only once merged */
} MbPull;

void mb_pull_free(MbPull *pull);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbPull, mb_pull_free)

typedef struct {
    int64_t id;
    char *author;
    char *body;
    int64_t time;
    int64_t order; /* as an MbDeed's */
    bool is_edited;
} MbComment;

typedef struct {
    const char *title;
    const char *body;
} MbWords;

typedef enum {
    MB_ANSWER_DONE,
    MB_ANSWER_NOT_YET,    /* a rule is not met; a later try may succeed */
    MB_ANSWER_MOVED,      /* the head is not the expected one, or the pull request no longer merges: look again */
    MB_ANSWER_IMPOSSIBLE, /* a setting or a missing permission forbids it */
} MbAnswerKind;

/* What the forge said to a request to merge or to queue. A refusal is an answer, not an error. */
typedef struct {
    MbAnswerKind kind;
    MbOid commit; /* the merge commit, if a merge is done */
    char *reason; /* for a refusal: the forge's words, and for an impossible one what to change */
} MbAnswer;

void mb_answer_clear(MbAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbAnswer, mb_answer_clear)

/* A rate limit of the API or of git that lasts longer than @seconds fails the call at once; with 0, every one does.
 * It holds for the whole process: call it before threads start. */
void mb_rate_limit_set_patience(int seconds);

/* Asks nothing yet. @site is the web address ("https://github.com"), @name is OWNER/NAME. Borrows @cache. */
MbForge *mb_forge_new(MbForgeKind kind, const char *site, const char *name, const char *token, MbCache *cache);
void mb_forge_free(MbForge *forge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbForge, mb_forge_free)

MbForgeKind mb_forge_get_kind(const MbForge *forge);

/* Returns the repository's web address. */
char *mb_forge_describe_home(const MbForge *forge);

/* Says that the token is one of an App's @installation, so that what is cached outlives it. */
void mb_forge_set_installation(MbForge *forge, int64_t installation);

/* From now on, a call that meets a rename fails instead of following it; the second then lends the new OWNER/NAME. */
void mb_forge_keep_name(MbForge *forge);
const char *mb_forge_get_new_name(const MbForge *forge);

/* From now on, what was read before is asked for only if it has changed, which spares the rate limit. For the calls
 * that a timer repeats: it takes memory, up to a limit. */
void mb_forge_recall_replies(MbForge *forge);

/* Reads a branch's protection. One call checks that the cached rules still fit, unless @fresh asks for them anew. */
bool mb_forge_read_protection(MbForge *forge, const char *branch, bool fresh, MbProtection *protection, GError **error);

/* Returns the pull requests from this repository's branch @head into @base, newest first: at least the open
 * one, or else the latest. */
GPtrArray *mb_forge_find_pulls(MbForge *forge, const char *head, const char *base, GError **error);

/* Returns the merged pull requests into @base that have @label, each with its merge commit: at least those that have
 * changed since the time @since. */
GPtrArray *mb_forge_find_labelled(MbForge *forge, const char *base, const char *label, int64_t since, GError **error);

/* Returns all the open MbPulls. */
GPtrArray *mb_forge_list_open_pulls(MbForge *forge, GError **error);
GPtrArray *mb_forge_list_open_pulls_into(MbForge *forge, const char *base, GError **error);

/* Stores the merged pull request that brought @commit, as mb_forge_get_pull gives it; or NULL. Gitea finds it only by
 * its merge commit: the squashed one, or the last that was rebased. */
bool mb_forge_find_merged_pull(MbForge *forge, MbOid commit, MbPull **pull, GError **error);

/* Returns the messages of its commits that are no merges, oldest first. */
GPtrArray *mb_forge_list_pull_messages(MbForge *forge, const MbPull *pull, GError **error);

/* With @await_verdict, finds out an open pull request's readiness, and asks again a few times while it is unknown. */
MbPull *mb_forge_get_pull(MbForge *forge, int64_t number, bool await_verdict, GError **error);

/* Returns the new pull request, or the open one that these branches have already. */
MbPull *mb_forge_open_pull(MbForge *forge, const char *head, const char *base, MbWords words, GError **error);
bool mb_forge_edit_pull(MbForge *forge, const MbPull *pull, MbWords words, GError **error);

/* Closes it and replaces its body, in one write. */
bool mb_forge_close_pull(MbForge *forge, const MbPull *pull, const char *body, GError **error);
bool mb_forge_add_labels(MbForge *forge, const MbPull *pull, const GPtrArray *labels, GError **error);

/* A label that is off already counts as removed. */
bool mb_forge_remove_label(MbForge *forge, const MbPull *pull, const char *label, GError **error);

/* Merges the base into the head that @pull has, which must lack it. Done means that the forge has agreed to. */
bool mb_forge_update_pull(MbForge *forge, const MbPull *pull, MbAnswer *answer, GError **error);

/* Returns its MbReviews that take a stance, oldest first. */
GPtrArray *mb_forge_list_reviews(MbForge *forge, const MbPull *pull, GError **error);

/* Returns its MbDeeds; those of one kind come oldest first. Pushes are missing where the forge hides them. */
GPtrArray *mb_forge_list_deeds(MbForge *forge, const MbPull *pull, GError **error);

/* Reads which merge methods the repository's settings allow. */
bool mb_forge_read_methods(MbForge *forge, MbMethods *methods, GError **error);

/* Merges by @method and in the forge's own words, if the head is still the one that @pull has. */
bool mb_forge_merge_pull_by(MbForge *forge, const MbPull *pull, MbMethod method, MbAnswer *answer, GError **error);

/* Merges with a merge commit, if the head is still @head. @words are the commit's subject and the rest. */
bool mb_forge_merge_pull(MbForge *forge, const MbPull *pull, MbOid head, MbWords words, MbAnswer *answer,
                         GError **error);

/* How a pull request can come to count as merged when the bot has written the merge commit itself. */
typedef struct {
    bool notices_pushes;   /* by itself, a moment after the push */
    bool can_mark_merged;  /* after the push, by mb_forge_mark_merged */
    bool can_fast_forward; /* instead of a push, by mb_forge_fast_forward_pull */
    bool can_merge;        /* or else with a commit of the forge's own, by mb_forge_merge_pull */
} MbLanding;

bool mb_forge_read_landing(MbForge *forge, MbLanding *landing, GError **error);

typedef struct {
    MbOid from;    /* the base's tip */
    MbOid to;      /* the head, which descends from it */
    bool bypasses; /* the bot has decided to use its right to bypass the base's rules */
} MbFastForward;

/* Merges by moving the base to the head, with no new commit. */
bool mb_forge_fast_forward_pull(MbForge *forge, const MbPull *pull, MbFastForward move, MbAnswer *answer,
                                GError **error);

/* Tells the forge that @commit, which is on the base already, has merged it. Stores false in *marked if it refuses. */
bool mb_forge_mark_merged(MbForge *forge, const MbPull *pull, MbOid commit, bool *marked, GError **error);

/* Puts it in the merge queue. Being there already counts as done. */
bool mb_forge_enqueue_pull(MbForge *forge, const MbPull *pull, MbOid head, MbAnswer *answer, GError **error);

/* Takes it out of the merge queue, if it is there. */
bool mb_forge_dequeue_pull(MbForge *forge, const MbPull *pull, GError **error);

typedef enum {
    MB_MARK_SUCCESS,
    MB_MARK_FAILURE,
} MbMark;

/* Sets a commit's status for @context, unless it says just that already. @description is cut to what fits. */
bool mb_forge_set_status(MbForge *forge, MbOid commit, const char *context, MbMark mark, const char *description,
                         GError **error);

/* Returns the statuses and check runs of @commit: each name to its MbCi. The bot's own statuses are no CI. */
GHashTable *mb_forge_read_checks(MbForge *forge, MbOid commit, GError **error);

/* Keeps one open issue whose body is @marker and then @words' body: opens it, edits it if its text differs, and closes
 * its duplicates. A stranger's issue is never taken for it. Without @may_open, none is opened. Stores its address for
 * people, or NULL. */
bool mb_forge_keep_issue(MbForge *forge, const char *marker, MbWords words, bool may_open, char **url, GError **error);

/* Stores the login of the commit's author, or NULL if the forge knows none. */
bool mb_forge_find_author(MbForge *forge, MbOid commit, char **login, GError **error);

/* Returns all its MbComments, oldest first. */
GPtrArray *mb_forge_list_comments(MbForge *forge, const MbPull *pull, GError **error);
bool mb_forge_add_comment(MbForge *forge, const MbPull *pull, const char *body, GError **error);

/* A comment that is gone already counts as deleted. */
bool mb_forge_delete_comment(MbForge *forge, int64_t id, GError **error);

bool mb_forge_edit_comment(MbForge *forge, int64_t id, const char *body, GError **error);

/* Puts a thumb up or down on a comment. That the forge will not have it is no error. */
bool mb_forge_react(MbForge *forge, int64_t comment, bool agrees, GError **error);

/* Lends the login under which the bot acts. */
const char *mb_forge_get_self(MbForge *forge, GError **error);

/* Reads what @login may do in the repository. Fails with MB_ERROR_CONFIG if the bot lacks the right to ask. */
bool mb_forge_read_right(MbForge *forge, const char *login, MbRight *right, GError **error);

/* @team is ORGANISATION/TEAM. One that the bot may not see has no members. */
bool mb_forge_is_in_team(MbForge *forge, const char *team, const char *login, bool *is_member, GError **error);
