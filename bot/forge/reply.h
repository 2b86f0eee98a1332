/* What a forge's API answered, and what that means for the person who runs the bot. */
#pragma once

#include <jansson.h>

#include "bot/sys/http.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum {
    MB_REPLY_FOUND_DONE = 0, /* the answer was lost, but the write took effect */
    MB_REPLY_OK = 200,
    MB_REPLY_NOT_MODIFIED = 304,
    MB_REPLY_UNAUTHORIZED = 401,
    MB_REPLY_FORBIDDEN = 403,
    MB_REPLY_NOT_FOUND = 404,
    MB_REPLY_NOT_ALLOWED = 405,
    MB_REPLY_CONFLICT = 409,
    MB_REPLY_INVALID = 422,
    MB_REPLY_TOO_MANY = 429,
    MB_REPLY_SERVER_ERROR = 500,
};

/* Its texts are free of the token. Only the status and the call are set for MB_REPLY_FOUND_DONE. */
typedef struct {
    int status;
    char *call;        /* "GET URL" */
    json_t *json;      /* NULL if the body is not JSON */
    char *message;     /* the forge's account of a fault, on one line; may be empty */
    char *permissions; /* those that the forge says the call needs; may be NULL */
    MbHttpReply *http;
} MbReply;

/* Takes @http, which is NULL for MB_REPLY_FOUND_DONE. */
MbReply *mb_reply_new(const char *call, MbHttpReply *http, const char *token);
void mb_reply_free(MbReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbReply, mb_reply_free)

bool mb_reply_is_success(const MbReply *reply);

/* Whether the message holds @words, in any case. */
bool mb_reply_says(const MbReply *reply, const char *words);

/* Returns the forge's message for a refusal, followed by what to do about it where that is known. */
char *mb_reply_explain(const MbReply *reply);

/* Passes a success; fails with MB_ERROR_FORGE on a refusal. For NULL, a call that failed, it leaves *error alone. */
bool mb_reply_check(const MbReply *reply, GError **error);

/* Fails with MB_ERROR_NETWORK, saying that the reply is not the @expected thing. */
bool mb_reply_fail_nonsense(const MbReply *reply, const char *expected, GError **error);

/* Returns @text without @token, short enough for a message and on one line. */
char *mb_reply_sanitize(const char *text, const char *token);

/* Lends the string at @key of @object, or NULL if there is none. */
static inline const char *mb_json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
