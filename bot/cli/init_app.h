/* `mergebot init --app`: registers a GitHub App, and stores what the server needs to sign in as it. */
#pragma once

#include "bot/cli/command.h"

/* --org, --webhook-url, --secrets-dir and --name, as rows for the options of `init`. */
#define MB_INIT_APP_OPTIONS                                                                                            \
    { "org",                                                                                                           \
      0,                                                                                                               \
      0,                                                                                                               \
      G_OPTION_ARG_STRING,                                                                                             \
      &mb_init_app_options.organisation,                                                                               \
      "With --app: the organisation that owns the App (default: you)",                                                 \
      "ORG" },                                                                                                         \
        { "webhook-url",                                                                                               \
          0,                                                                                                           \
          0,                                                                                                           \
          G_OPTION_ARG_STRING,                                                                                         \
          &mb_init_app_options.webhook_url,                                                                            \
          "With --app: the public address of the server",                                                              \
          "URL" },                                                                                                     \
        { "secrets-dir",                                                                                               \
          0,                                                                                                           \
          0,                                                                                                           \
          G_OPTION_ARG_FILENAME,                                                                                       \
          &mb_init_app_options.directory,                                                                              \
          "With --app: where the secrets go (default: ~/.config/mergebot)",                                            \
          "DIR" },                                                                                                     \
    {                                                                                                                  \
        "name", 0, 0, G_OPTION_ARG_STRING, &mb_init_app_options.name,                                                  \
            "With --app: the App's name (default: mergebot-ORG)", "NAME"                                               \
    }

typedef struct {
    char *organisation;
    char *webhook_url;
    char *directory;
    char *name;
} MbInitAppOptions;

extern MbInitAppOptions mb_init_app_options;

/* Whether any of those options was given: without --app, that is a mistake. */
bool mb_init_app_has_options(void);

/* Needs no repository. Waits for a person to confirm the App in a browser. */
MbExit mb_init_app(MbInvocation *invocation, GError **error);
