/* The operator's settings: from a YAML file, if there is one, and from MERGEBOT_* variables, which win. */
#pragma once

#include "rules/cron.h"

typedef struct {
    char *listen;
    int request_timeout;    /* in seconds; 0 for the listener's default */
    char *status_listen;    /* NULL for none */
    bool status_is_default; /* nobody asked for that address, so it is no fault if it is taken */
    GStrv status_hosts;
    GStrv owners; /* OWNER or OWNER/NAME, in lower case */
    char *site;
    char *forge; /* NULL to find out */
    char *store; /* a path, or a URL that may hold a password: show mb_store_get_name instead */
    int workers;
    int lease;         /* in seconds */
    MbCron *reconcile; /* NULL: on start only */
    MbCron *sweep;     /* NULL: the server never sweeps */
    /* The registries' base URLs; NULL takes the settings of the account that runs the server. */
    char *pypi_url;
    char *npm_url;
    char *conda_url;
    char *maven_url;
    int audit_days;
    bool logs_json;

    /* Only with secrets. There is a token, or else an App. */
    GStrv secrets;
    char *token;
    char *app_id;
    char *app_key;
} MbServerSettings;

/* Reads @file or, for NULL, the one that MERGEBOT_SETTINGS names. @with_secrets also demands all that a server needs to
 * start. Fails with MB_ERROR_CONFIG. */
MbServerSettings *mb_server_settings_read(const char *file, bool with_secrets, GError **error);
void mb_server_settings_free(MbServerSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbServerSettings, mb_server_settings_free)

/* Whether the operator has listed the repository OWNER/NAME, or its owner. */
bool mb_server_serves(const MbServerSettings *settings, const char *repository);
