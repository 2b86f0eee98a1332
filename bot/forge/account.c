/* The server's standing with one forge. */
#include "bot/forge/account.h"

#include <string.h>

#include "bot/forge/github.h"
#include "bot/forge/grants.h"
#include "bot/git/digest.h"

struct MbAccount {
    char *site;
    MbForgeKind kind; /* as configured; if unknown, each use finds it out */
    char *token;      /* or else: */
    MbGithubApp *app; /* with its */
    MbGrants *grants;
};

MbAccount *mb_account_new(const MbAccountSettings *settings, GError **error)
{
    MbForgeKind kind;
    if (!mb_forge_kind_parse(settings->kind, &kind, error))
        return NULL;
    MbGithubApp *app = NULL;
    if (settings->app_id) {
        if (kind && !kind->has_apps) {
            mb_fail(error, MB_ERROR_CONFIG, "only GitHub has Apps; unset MERGEBOT_APP_ID and give a token");
            return NULL;
        }
        app = mb_github_app_new(settings->site, settings->app_id, settings->app_key, error);
        if (!app)
            return NULL;
    }
    MbAccount *account = g_new(MbAccount, 1);
    *account = (MbAccount){
        .site = g_strdup(settings->site),
        .kind = app ? &mb_github : kind,
        .token = app ? NULL : g_strdup(settings->token),
        .app = app,
        .grants = app ? mb_grants_new() : NULL,
    };
    return account;
}

void mb_account_free(MbAccount *account)
{
    if (!account)
        return;
    g_free(account->site);
    g_free(account->token);
    mb_github_app_free(account->app);
    mb_grants_free(account->grants);
    g_free(account);
}

/* @name is a repository's or, for a token that reads all of theirs, an owner's. */
static bool find_grant(MbAccount *account, const char *name, int64_t hint, MbGrant *grant, GError **error)
{
    if (!account->app) {
        grant->token = g_strdup(account->token);
        return true;
    }
    if (mb_grants_find(account->grants, name, grant))
        return true;
    if (strchr(name, '/') ? !mb_github_app_grant_repo(account->app, name, hint, grant, error)
                          : !mb_github_app_grant_reading(account->app, name, grant, error))
        return false;
    if (grant->token)
        mb_grants_keep(account->grants, name, grant);
    return true;
}

static char *url_of(const MbAccount *account, const char *name)
{
    return g_strdup_printf("%s/%s.git", account->site, name);
}

void mb_account_await_turn(MbAccount *account, const char *name)
{
    g_auto(MbGrant) grant = { 0 };
    if (account->app && !mb_grants_find(account->grants, name, &grant))
        mb_grants_await_turn(account->grants);
}

bool mb_account_find_place(MbAccount *account, const char *name, int64_t installation, MbPlace *place, bool *is_ours,
                           GError **error)
{
    g_auto(MbGrant) grant = { 0 };
    if (!find_grant(account, name, installation, &grant, error))
        return false;
    *is_ours = grant.token != NULL;
    if (*is_ours)
        *place = (MbPlace){
            .url = url_of(account, name),
            .remote_name = g_strdup("origin"),
            .site = g_strdup(account->site),
            .kind = account->kind,
            .name = g_strdup(name),
            .token = g_steal_pointer(&grant.token),
            .installation = grant.installation,
        };
    return true;
}

void mb_account_drop_token(MbAccount *account, const char *name)
{
    if (account->app)
        mb_grants_drop(account->grants, name);
}

char *mb_account_glance(MbAccount *account, const char *name, const char *scope, int64_t installation, GError **error)
{
    g_auto(MbGrant) grant = { 0 };
    mb_account_await_turn(account, scope);
    if (!find_grant(account, scope, installation, &grant, error))
        return NULL;
    if (!grant.token) {
        mb_fail(error, MB_ERROR_FORGE, "the App is not installed on %s", scope);
        return NULL;
    }
    g_autofree char *url = url_of(account, name);
    char *digest = mb_digest_of_server(url, grant.token, error);
    if (!digest && g_error_matches(*error, MB_ERROR, MB_ERROR_FORGE))
        mb_account_drop_token(account, scope);
    return digest;
}

static void free_hosted_repo(void *data)
{
    MbHostedRepo *repo = data;
    g_free(repo->name);
    g_free(repo);
}

static bool list_repos(MbAccount *account, const char *owner, GPtrArray *repos, GError **error)
{
    MbForgeKind kind = account->kind;
    g_auto(MbGrant) grant = { 0 };
    if (!mb_forge_kind_find(account->site, &kind, error) || !find_grant(account, owner, 0, &grant, error))
        return false;
    if (!grant.token)
        return true;
    g_autoptr(MbRest) rest = kind->operations->connect(account->site, NULL, grant.token);
    mb_rest_set_holder(rest, owner);
    mb_rest_recall_replies(rest);
    mb_rest_take_long_lists(rest);
    return account->app ? mb_github_list_installed(rest, owner, grant.installation, repos, error)
                        : kind->operations->list_repos(rest, owner, repos, error);
}

GPtrArray *mb_account_list_repos(MbAccount *account, const char *owner, GError **error)
{
    g_autoptr(GPtrArray) repos = g_ptr_array_new_with_free_func(free_hosted_repo);
    g_autoptr(GError) fault = NULL;
    if (list_repos(account, owner, repos, &fault))
        return g_steal_pointer(&repos);
    if (!account->app || fault->code != MB_ERROR_FORGE) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    /* The token ends with its installation, and the App may have another by now, or none. */
    mb_account_drop_token(account, owner);
    g_ptr_array_set_size(repos, 0);
    return list_repos(account, owner, repos, error) ? g_steal_pointer(&repos) : NULL;
}
