/* The server's standing with one forge: a plain token, or a GitHub App with its installations. Any thread may call. */
#pragma once

#include "bot/forge/place.h"

typedef struct MbAccount MbAccount;

typedef struct {
    const char *site;
    const char *kind;  /* a forge's name; NULL to find out */
    const char *token; /* or else: */
    const char *app_id;
    const char *app_key; /* PEM */
} MbAccountSettings;

/* Asks the forge nothing yet. A key that cannot sign fails with MB_ERROR_CONFIG. */
MbAccount *mb_account_new(const MbAccountSettings *settings, GError **error);
void mb_account_free(MbAccount *account);

/* Fills in how to reach the repository @name. An App's token is for that repository alone, and lasts for a job.
 * @installation is where it was last seen, or 0. Stores false in *is_ours if the App is not installed there. */
bool mb_account_find_place(MbAccount *account, const char *name, int64_t installation, MbPlace *place, bool *is_ours,
                           GError **error);

/* For work that can wait: if @name has no token at hand, sleeps until the forge's limit leaves room for another. */
void mb_account_await_turn(MbAccount *account, const char *name);

/* Returns the digest of the refs that the repository @name has now, as in bot/git/digest.h. An App asks with a token
 * for @scope: the name, or else its owner, whose one token reads all their repositories. @error is not NULL. */
char *mb_account_glance(MbAccount *account, const char *name, const char *scope, int64_t installation, GError **error);

/* Has the next job on @name get a new token. For after the forge has refused anything (MB_ERROR_FORGE): a token can be
 * revoked, and keeps the permissions that it began with. */
void mb_account_drop_token(MbAccount *account, const char *name);

typedef struct {
    char *name;
    int64_t installation;
} MbHostedRepo;

/* Returns the MbHostedRepos of @owner that the account can write to, archived ones aside. */
GPtrArray *mb_account_list_repos(MbAccount *account, const char *owner, GError **error);
