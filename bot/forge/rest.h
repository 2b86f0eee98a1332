/* Calls to a forge's REST API, with retries, rate limits, redirects and pages dealt with.
 * The token goes to the API's own origin alone. */
#pragma once

#include "bot/forge/reply.h"

typedef struct MbRest MbRest;

/* Stores in *done whether a write whose answer was lost took effect. */
typedef bool MbRestLook(void *context, bool *done, GError **error);

typedef struct {
    const char *method;
    const char *path;   /* encoded, below the repository: "/pulls/1", or "" for the repository itself */
    const char *url;    /* instead of a path: a whole URL of the API */
    const json_t *body; /* may be NULL */
    MbRestLook *look;   /* NULL where sending it twice does no harm */
    void *context;
    MbHttpSink *sink; /* for a file; the forge may send us to another site for it, which gets no token */
    GBytes *file;     /* to upload, instead of a body */
} MbRestCall;

/* @api is the API's root and @name is OWNER/NAME; without a @name, paths are below the root.
 * @headers, which end in NULL, go with every call. */
MbRest *mb_rest_new(const char *api, const char *name, const char *token, const char *const *headers);

/* Returns a client for the repository @name, with the API and the token of @rest. */
MbRest *mb_rest_new_beside(const MbRest *rest, const char *name);
void mb_rest_free(MbRest *rest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbRest, mb_rest_free)

const char *mb_rest_get_api(const MbRest *rest);

/* The repository's OWNER/NAME. A call that meets a rename changes it, which ends the loan. */
const char *mb_rest_get_name(const MbRest *rest);

/* As their namesakes in forge.h. */
void mb_rest_keep_name(MbRest *rest);
const char *mb_rest_get_new_name(const MbRest *rest);
void mb_rest_recall_replies(MbRest *rest);

/* Raises the limit on lists, for a reader that keeps little of each page. */
void mb_rest_take_long_lists(MbRest *rest);

/* A hash of the API, the repository and the token: what was learnt with one token may not hold for another. */
const char *mb_rest_get_identity(const MbRest *rest);

/* Puts @holder in the token's place in the identity, for tokens that change while their rights do not. */
void mb_rest_set_holder(MbRest *rest, const char *holder);

/* Returns the final reply, be it a success or a refusal (4xx). If the call's look found the write done, its status is
 * MB_REPLY_FOUND_DONE. Fails with MB_ERROR_NETWORK, MB_ERROR_RATE_LIMIT or MB_ERROR_FORGE. */
MbReply *mb_rest_send(MbRest *rest, const MbRestCall *call, GError **error);
MbReply *mb_rest_get(MbRest *rest, const char *path, GError **error);

typedef struct {
    int page_size; /* as asked for; the rest starts as 0 */
    int pages;
    size_t bytes;
    size_t parsed_bytes;
} MbListTally;

/* Counts a @page that is not the last. Fails with MB_ERROR_FORGE if the list is too long to read on. */
bool mb_rest_tally_page(const MbRest *rest, const MbReply *page, MbListTally *tally, GError **error);

typedef bool MbRestPageReader(void *context, const MbReply *page, GError **error);

/* Hands each page of a list to @reader. The reply is the refusal of the first page, or else the last page. */
MbReply *mb_rest_read_pages(MbRest *rest, const char *path, MbRestPageReader *reader, void *context, GError **error);

/* Gets every page of a list: the reply is a refusal, or its JSON is the array of all items. */
MbReply *mb_rest_get_all(MbRest *rest, const char *path, GError **error);

/* Returns @text as a JSON string; bytes that are not UTF-8 become U+FFFD. */
json_t *mb_rest_text(const char *text);

/* Returns @text encoded as one part of a path or a query. */
char *mb_rest_escape(const char *text);
