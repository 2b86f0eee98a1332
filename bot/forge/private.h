/* What each kind of forge implements. The operations keep the contracts of their namesakes in forge.h. */
#pragma once

#include "bot/forge/forge.h"
#include "bot/forge/rest.h"

typedef struct {
    bool (*read_protection)(MbForge *forge, const char *branch, bool fresh, MbProtection *protection, GError **error);
    GPtrArray *(*find_pulls)(MbForge *forge, const char *head, const char *base, GError **error);
    GPtrArray *(*find_labelled)(MbForge *forge, const char *base, const char *label, int64_t since, GError **error);
    GPtrArray *(*list_pull_messages)(MbForge *forge, const MbPull *pull, GError **error);
    MbPull *(*await_verdict)(MbForge *forge, int64_t number, GError **error);
    bool (*add_labels)(MbForge *forge, const MbPull *pull, const GPtrArray *labels, GError **error);
    bool (*remove_label)(MbForge *forge, const MbPull *pull, const char *label, GError **error);
    /* Returns an array of all items of the list at @path. */
    json_t *(*list)(MbForge *forge, const char *path, GError **error);
    bool (*list_deeds)(MbForge *forge, const MbPull *pull, GPtrArray *deeds, GError **error);
    /* Leaves *number at 0 if there is none. */
    bool (*find_merged_number)(MbForge *forge, MbOid commit, int64_t *number, GError **error);
    MbReply *(*update_pull)(MbForge *forge, const MbPull *pull, GError **error);
    /* The three names are encoded for a path. */
    bool (*is_in_team)(MbForge *forge, const char *organisation, const char *team, const char *login, bool *is_member,
                       GError **error);
    /* NULL for a forge on which every token is a user's. */
    char *(*read_app_login)(MbForge *forge, GError **error);
    const char *method_settings[MB_METHOD_REBASE + 1]; /* the repository's field that allows each */
    bool numbers_its_timeline;                         /* comments and deeds take their ids from one sequence */
    /* Without a title in @words, the forge chooses them. */
    bool (*merge_pull)(MbForge *forge, const MbPull *pull, MbOid head, MbMethod method, MbWords words, MbAnswer *answer,
                       GError **error);
    /* NULL for a forge that has no merge queue. */
    bool (*enqueue_pull)(MbForge *forge, const MbPull *pull, MbOid head, MbAnswer *answer, GError **error);
    bool (*dequeue_pull)(MbForge *forge, const MbPull *pull, GError **error);
    /* Returns an array of a commit's statuses, in which the first of each context is its newest. */
    json_t *(*list_statuses)(MbForge *forge, MbOid commit, GError **error);
    /* Returns an array of the newest run of each check. NULL for a forge that has only statuses. */
    json_t *(*list_check_runs)(MbForge *forge, MbOid commit, GError **error);
    /* Returns an array of the open issues, in which pull requests may be too. */
    json_t *(*list_issues)(MbForge *forge, GError **error);
    const char *one_commit_query; /* makes a list of commits as short as it can be */
    bool drafts_by_title;         /* a prefix of the title is what makes a draft */
    /* NULL for a forge that notices every pushed merge by itself. */
    bool (*read_landing)(MbForge *forge, MbLanding *landing, GError **error);
    bool (*fast_forward_pull)(MbForge *forge, const MbPull *pull, MbFastForward move, MbAnswer *answer, GError **error);
    bool (*mark_merged)(MbForge *forge, const MbPull *pull, MbOid commit, bool *marked, GError **error);
} MbForgeOperations;

struct MbForge {
    MbForgeKind kind;
    const MbForgeOperations *operations;
    MbRest *rest;   /* owned */
    MbCache *cache; /* borrowed */
    char *self;     /* the bot's login, once it has been asked for */
};

MbForge *mb_github_new(const char *site, const char *name, const char *token, MbCache *cache);
MbForge *mb_gitea_new(const char *site, const char *name, const char *token, MbCache *cache);

/* Return empty arrays that own their MbPulls and MbComments. */
GPtrArray *mb_pulls_new(void);
GPtrArray *mb_comments_new(void);
