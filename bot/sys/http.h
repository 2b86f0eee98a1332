/* One HTTP request, and its reply in memory. Nothing is retried and no redirect is followed. */
#pragma once

#include <stdio.h>

#include "rules/error.h"

/* Keeps connections open between requests. For one thread at a time. */
typedef struct MbHttp MbHttp;

/* Is handed the body of a 200 reply as it arrives. Set the first three. */
typedef struct {
    void (*take)(void *context, const char *bytes, size_t size);
    void *context;
    size_t limit;
    size_t taken; /* a repeated request goes on from here */
    bool is_cut;  /* the body went on past the limit */
} MbHttpSink;

typedef struct {
    const char *method;
    const char *url;
    const char *const *headers; /* "Name: value", ending in NULL */
    const char *body;           /* may be NULL */
    size_t size_limit;          /* of the reply's body, once decompressed */
    bool unrepeatable;          /* it must not reach the server twice */
    MbHttpSink *sink;           /* may be NULL */
    GBytes *upload;             /* instead of a body, any bytes, which may take longer; may be NULL */
} MbHttpRequest;

typedef struct {
    int status;
    GHashTable *headers;
    GString *body;
} MbHttpReply;

MbHttp *mb_http_new(void);
void mb_http_free(MbHttp *http);

/* Any status is a reply. Fails with MB_ERROR_NETWORK if none came whole within mb_network_timeout(), and with
 * MB_ERROR_FORGE if it is too large, which asking again does not cure. */
MbHttpReply *mb_http_send(MbHttp *http, const MbHttpRequest *request, GError **error);

/* The same for a body too large to hold: it goes into @file, and may take longer as long as bytes keep coming. */
MbHttpReply *mb_http_download(MbHttp *http, const MbHttpRequest *request, FILE *file, GError **error);
void mb_http_reply_free(MbHttpReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbHttpReply, mb_http_reply_free)

/* Lends the header with the lower-case @name, or NULL. The values of a repeated header are joined by commas. */
const char *mb_http_get_header(const MbHttpReply *reply, const char *name);

/* Returns the time in a header such as Date, in seconds since the epoch, or -1. */
gint64 mb_http_header_time(const MbHttpReply *reply, const char *name);

/* Returns @reference made absolute against @base, or NULL if it leads to another scheme, host, port or user. */
char *mb_http_resolve_on_origin(const char *base, const char *reference);
