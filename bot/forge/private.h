/* What each kind of forge implements. The operations keep the contracts of their namesakes in forge.h. */
#pragma once

#include "bot/forge/forge.h"
#include "bot/forge/rest.h"
#include "bot/forge/runs.h"
#include "rules/doctor/access.h"
#include "rules/doctor/hop.h"

/* How a forge's workflow runs differ from one another's. */
typedef struct {
    /* Fills in what runs.c does not: the workflow, the name, the times, and whose branch it is. */
    void (*complete_run)(MbRun *run, const json_t *json);
    json_t *(*list_jobs)(MbForge *forge, const char *path, GError **error);
    const char *page_query;
    bool lists_by_workflow;
    bool lists_for_owners_only;
    bool counts_attempts_by_job;
    bool can_rerun;
} MbRunDialect;

typedef struct MbForgeOperations {
    /* --- The site --- */
    bool (*is_own_site)(const char *site); /* by its address alone; may be NULL */
    const char *probe_path;                /* below the site; answers without a token */
    bool (*is_own_reply)(const MbReply *reply);
    /* As mb_rest_new, for the API of the forge at @site. */
    MbRest *(*connect)(const char *site, const char *name, const char *token);
    /* Adds the MbHostedRepos of @owner that a plain token can write to. @rest has no repository. */
    bool (*list_repos)(MbRest *rest, const char *owner, GPtrArray *repos, GError **error);

    /* --- Rights --- */
    /* Adds what only this forge tells of a plain token. @repo is the reply for the repository. */
    void (*read_token)(MbForge *forge, const MbReply *repo, MbAccess *access);
    MbCover (*read_cover)(MbForge *forge, const char *head);
    const char *hidden_rights; /* what to tell if a person's right is forbidden to the bot; may be NULL */
    bool (*read_protection)(MbForge *forge, const char *branch, bool fresh, MbProtection *protection, GError **error);

    /* --- Pull requests, checks and issues --- */
    const char *base_filter; /* the parameter that limits a list to one base */
    bool omits_commit_count; /* a pull request does not say how many commits it has */
    GPtrArray *(*list_merged)(MbForge *forge, int64_t since, GError **error);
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
    const MbRunDialect *runs;

    /* --- Releases --- */
    bool takes_in_tags_late;       /* in the background, and then publishes any draft that it finds for the tag */
    bool latest_is_last_published; /* and cannot be chosen */
    bool nests_assets;             /* an asset's path is below its release's */
    /* Returns the root for uploads, given the API's. NULL where they are one. */
    char *(*find_upload_root)(const char *api);
} MbForgeOperations;

struct MbForge {
    MbForgeKind kind;
    const MbForgeOperations *operations; /* the kind's */
    char *site;
    MbRest *rest;   /* owned */
    MbCache *cache; /* borrowed */
    char *self;     /* the bot's login, once it has been asked for */
};

/* Return empty arrays that own their MbPulls and MbComments. */
GPtrArray *mb_pulls_new(void);
GPtrArray *mb_comments_new(void);
