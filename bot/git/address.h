/* Takes a remote's URL apart as git does, and keeps its credentials apart from the rest. */
#pragma once

#include "rules/error.h"

typedef enum {
    MB_ADDRESS_HTTP,
    MB_ADDRESS_SSH,
    MB_ADDRESS_LOCAL,
} MbAddressKind;

typedef struct {
    MbAddressKind kind;
    char *shown;    /* the URL without credentials; for HTTP, also the one to request */
    char *user;     /* or NULL. In an HTTP URL it may be a token */
    char *password; /* or NULL */
    char *host;     /* SSH only */
    int port;       /* SSH only; not positive if the URL gives none */
    char *path;     /* SSH: as the server wants it. Local: absolute */
} MbAddress;

/* Fails with MB_ERROR_CONFIG, in words that do not repeat @url. */
MbAddress *mb_address_parse(const char *url, GError **error);
void mb_address_free(MbAddress *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbAddress, mb_address_free)
