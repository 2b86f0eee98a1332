/* Whether a forge lets the bot do its work in one repository. */
#pragma once

#include "rules/doctor/checkup.h"

typedef enum {
    MB_FACT_HIDDEN, /* the forge does not tell */
    MB_FACT_NO,
    MB_FACT_YES,
} MbFact;

/* A repository's webhook whose address ends in /webhook. */
typedef struct {
    int64_t id;
    bool is_active;
    GStrv events;
    int last_status; /* of the latest delivery; 0 if the forge does not tell */
} MbHookFacts;

typedef struct {
    bool is_gitea;
    bool is_app;
    char *login;  /* NULL if the token is no user's, or may not ask */
    GStrv scopes; /* a token's; an installation's permissions as "contents:write". NULL if hidden */
    GStrv events; /* an installation's */
    bool knows_time;
    int64_t skew; /* seconds that the forge's clock is ahead */
    bool is_public;
    bool is_archived;
    MbFact may_push;
    MbFact is_admin;
    MbFact has_pulls;
    MbFact allows_merge_commits;
    bool notices_landing; /* a pull request can end as merged by the bot's own commit */
    MbFact lists_runs;    /* asked on Gitea alone */
    GArray *hooks;        /* of MbHookFacts; NULL if hidden */
} MbAccess;

void mb_access_clear(MbAccess *access);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbAccess, mb_access_clear)

/* Adds findings on the credentials and their permissions. @has_workflows: a live branch has .github/workflows. */
void mb_access_judge_rights(const MbAccess *access, bool has_workflows, GPtrArray *findings);

void mb_access_judge_clock(const MbAccess *access, GPtrArray *findings);
void mb_access_judge_merging(const MbAccess *access, GPtrArray *findings);

/* Without @has_server, a webhook that is missing or hidden is no finding. */
void mb_access_judge_events(const MbAccess *access, bool has_server, GPtrArray *findings);
