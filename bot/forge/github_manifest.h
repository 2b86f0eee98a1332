/* GitHub's manifest flow: the App that mergebot asks for, and the credentials that it gets for it. */
#pragma once

#include "bot/forge/reply.h"

typedef struct {
    char *id;
    char *slug;
    char *owner;
    char *page; /* the App's address on the site, for people */
    char *key;
    char *webhook_secret; /* NULL if GitHub made none */
} MbNewApp;

void mb_new_app_free(MbNewApp *app);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbNewApp, mb_new_app_free)

/* Returns the manifest of a private App, without a redirect_url. The texts are UTF-8. */
json_t *mb_github_manifest_new(const char *name, const char *webhook_url);

/* Returns where a browser posts the manifest. Without an @organisation, the App is the signed-in person's. */
char *mb_github_manifest_form_url(const char *site, const char *organisation, const char *state);

/* Trades the @code from GitHub's redirect for the credentials. That works once, so it is not retried; no message holds
 * the code. */
MbNewApp *mb_github_manifest_convert(const char *site, const char *code, GError **error);
