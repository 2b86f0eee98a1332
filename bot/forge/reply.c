/* What a forge's API answered, and what that means for the person who runs the bot. */
#include "bot/forge/reply.h"

#include <string.h>

#include "rules/text.h"

enum {
    MESSAGE_LIMIT = 1000,
    SHORTEST_SECRET = 8, /* anything shorter is no real token, and hiding it would garble ordinary words */
};

char *mb_reply_sanitize(const char *text, const char *token)
{
    g_autoptr(GString) safe = g_string_new(text);
    if (strlen(token) >= SHORTEST_SECRET)
        g_string_replace(safe, token, "[token]", 0);
    g_auto(GStrv) words = g_strsplit_set(safe->str, " \t\r\n", MESSAGE_LIMIT);
    g_autoptr(GString) joined = g_string_new(NULL);
    for (char **word = words; *word; word++)
        g_string_append_printf(joined, "%s%s", **word && joined->len ? " " : "", *word);
    g_autofree char *line = mb_text_line(joined->str);
    return mb_text_shorten(line, MESSAGE_LIMIT);
}

/* An item of `errors` is a text, an object with a message, or an object with only a field and a code. */
static char *gather_messages(const json_t *json)
{
    GString *out = g_string_new(mb_json_get_text(json, "message"));
    const json_t *errors = json_object_get(json, "errors");
    for (size_t i = 0; i < json_array_size(errors); i++) {
        const json_t *item = json_array_get(errors, i);
        const char *text = json_is_string(item) ? json_string_value(item) : mb_json_get_text(item, "message");
        const char *field = mb_json_get_text(item, "field");
        const char *code = mb_json_get_text(item, "code");
        const char *separator = out->len ? ": " : "";
        if (text)
            g_string_append_printf(out, "%s%s", separator, text);
        else if (field && code)
            g_string_append_printf(out, "%s%s is %s", separator, field, code);
    }
    return g_string_free(out, false);
}

MbReply *mb_reply_new(const char *call, MbHttpReply *http, const char *token)
{
    MbReply *reply = g_new0(MbReply, 1);
    reply->call = g_strdup(call);
    if (!http)
        return reply;
    reply->http = http;
    reply->status = http->status;
    reply->json = json_loadb(http->body->str, http->body->len, JSON_ALLOW_NUL, NULL);
    g_autofree char *message = gather_messages(reply->json);
    reply->message = mb_reply_sanitize(message, token);
    const char *permissions = mb_http_get_header(http, "x-accepted-github-permissions");
    if (permissions && *permissions)
        reply->permissions = mb_reply_sanitize(permissions, token);
    return reply;
}

void mb_reply_free(MbReply *reply)
{
    if (!reply)
        return;
    g_free(reply->call);
    json_decref(reply->json);
    g_free(reply->message);
    g_free(reply->permissions);
    mb_http_reply_free(reply->http);
    g_free(reply);
}

bool mb_reply_is_success(const MbReply *reply)
{
    return reply->status == MB_REPLY_FOUND_DONE || reply->status / 100 == 2;
}

bool mb_reply_says(const MbReply *reply, const char *words)
{
    return reply->message && strcasestr(reply->message, words);
}

static char *advise(const MbReply *reply)
{
    if (reply->status == MB_REPLY_UNAUTHORIZED)
        return g_strdup("the token is wrong or has expired: put a valid one in GH_TOKEN or in the token file");
    if (mb_reply_says(reply, "Actions is not permitted"))
        return g_strdup("turn on 'Allow GitHub Actions to create and approve pull requests' under Settings, Actions, "
                        "General, or use another token");
    if (reply->status == MB_REPLY_FORBIDDEN && reply->permissions)
        return g_strdup_printf("give the token the permission %s", reply->permissions);
    if (mb_reply_says(reply, "not accessible by"))
        return g_strdup("give the token write access to the repository's contents and pull requests");
    if (reply->status == MB_REPLY_NOT_FOUND)
        return g_strdup("check the name, and that the token has access: a private repository looks missing without it");
    return NULL;
}

char *mb_reply_explain(const MbReply *reply)
{
    const char *message = *reply->message ? reply->message : "no reason given";
    g_autofree char *advice = advise(reply);
    return advice ? g_strdup_printf("%s; %s", message, advice) : g_strdup(message);
}

bool mb_reply_check(const MbReply *reply, GError **error)
{
    if (!reply)
        return false;
    if (mb_reply_is_success(reply))
        return true;
    g_autofree char *explanation = mb_reply_explain(reply);
    return mb_fail(error, MB_ERROR_FORGE, "%s was refused with status %d: %s", reply->call, reply->status, explanation);
}

bool mb_reply_fail_nonsense(const MbReply *reply, const char *expected, GError **error)
{
    return mb_fail(error, MB_ERROR_NETWORK,
                   "the reply to %s is not %s; check the forge's address, and any proxy on the way to it", reply->call,
                   expected);
}
