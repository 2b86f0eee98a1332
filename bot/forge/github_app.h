/* Signs in as a GitHub App, and gets tokens from its installations. Any thread may call. */
#pragma once

#include "rules/error.h"

typedef struct MbGithubApp MbGithubApp;

/* What an installation lets the App do. All zero where there is none, or it is suspended. */
typedef struct {
    int64_t installation;
    char *token;
    int64_t expiry; /* on the monotonic clock */
} MbGrant;

void mb_grant_clear(MbGrant *grant);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbGrant, mb_grant_clear)

/* Asks nothing yet. @id is the App's id or its client id. Fails with MB_ERROR_CONFIG. */
MbGithubApp *mb_github_app_new(const char *site, const char *id, const char *pem, GError **error);
void mb_github_app_free(MbGithubApp *app);

/* Gets a new token for the repository @name alone. @hint is the installation to try first, or 0. */
bool mb_github_app_grant_repo(MbGithubApp *app, const char *name, int64_t hint, MbGrant *grant, GError **error);

/* Gets a new token that can list @owner's repositories and read their code, and can write nothing. */
bool mb_github_app_grant_reading(MbGithubApp *app, const char *owner, MbGrant *grant, GError **error);
