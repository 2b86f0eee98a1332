/* Comments on pull requests, which GitHub and Gitea handle alike. */
#include "bot/forge/common.h"

static int64_t id_of(const json_t *comment)
{
    return json_integer_value(json_object_get(comment, "id"));
}

GPtrArray *mb_forge_list_comments(MbForge *forge, const MbPull *pull, GError **error)
{
    g_autofree char *path = g_strdup_printf("/issues/%" PRId64 "/comments?per_page=100", pull->number);
    g_autoptr(MbReply) reply = mb_rest_get_all(forge->rest, path, error);
    if (!mb_reply_check(reply, error))
        return NULL;
    g_autoptr(GPtrArray) comments = mb_comments_new();
    for (size_t i = 0; i < json_array_size(reply->json); i++) {
        const json_t *item = json_array_get(reply->json, i);
        if (id_of(item) <= 0) {
            mb_reply_fail_nonsense(reply, "a list of comments", error);
            return NULL;
        }
        const char *body = mb_json_get_text(item, "body");
        MbComment *comment = g_new(MbComment, 1);
        int64_t time = mb_common_time(item, "created_at");
        *comment = (MbComment){ .id = id_of(item),
                                .author = mb_common_author(item),
                                .body = g_strdup(body ? body : ""),
                                .time = time,
                                .order = forge->operations->numbers_its_timeline ? id_of(item) : time,
                                .is_edited = mb_common_time(item, "updated_at") != time };
        g_ptr_array_add(comments, comment);
    }
    return g_steal_pointer(&comments);
}

typedef struct {
    MbForge *forge;
    const MbPull *pull;
    const char *body;
} Posting;

/* The forge may trim the white space around a comment. */
static bool look_for_comment(void *context, bool *done, GError **error)
{
    const Posting *posting = context;
    g_autofree char *body = g_strstrip(g_utf8_make_valid(posting->body, -1));
    g_autoptr(GPtrArray) comments = mb_forge_list_comments(posting->forge, posting->pull, error);
    if (!comments)
        return false;
    *done = false;
    for (guint i = 0; i < comments->len && !*done; i++) {
        MbComment *comment = comments->pdata[i];
        *done = g_str_equal(g_strstrip(comment->body), body);
    }
    return true;
}

bool mb_forge_add_comment(MbForge *forge, const MbPull *pull, const char *body, GError **error)
{
    g_autofree char *path = g_strdup_printf("/issues/%" PRId64 "/comments", pull->number);
    g_autoptr(json_t) json = json_pack("{s:o}", "body", mb_rest_text(body));
    Posting posting = { forge, pull, body };
    MbRestCall call = { .method = "POST", .path = path, .body = json, .look = look_for_comment, .context = &posting };
    g_autoptr(MbReply) reply = mb_rest_send(forge->rest, &call, error);
    if (!mb_reply_check(reply, error))
        return false;
    return reply->status == MB_REPLY_FOUND_DONE || id_of(reply->json) > 0 ||
           mb_reply_fail_nonsense(reply, "a comment", error);
}

bool mb_forge_edit_comment(MbForge *forge, int64_t id, const char *body, GError **error)
{
    g_autofree char *path = g_strdup_printf("/issues/comments/%" PRId64, id);
    g_autoptr(json_t) json = json_pack("{s:o}", "body", mb_rest_text(body));
    g_autoptr(MbReply) reply =
        mb_rest_send(forge->rest, &(MbRestCall){ .method = "PATCH", .path = path, .body = json }, error);
    return mb_reply_check(reply, error);
}

bool mb_forge_react(MbForge *forge, int64_t comment, bool agrees, GError **error)
{
    g_autofree char *path = g_strdup_printf("/issues/comments/%" PRId64 "/reactions", comment);
    g_autoptr(json_t) json = json_pack("{s:s}", "content", agrees ? "+1" : "-1");
    g_autoptr(MbReply) reply =
        mb_rest_send(forge->rest, &(MbRestCall){ .method = "POST", .path = path, .body = json }, error);
    return reply != NULL;
}

bool mb_common_delete(MbForge *forge, const char *path, GError **error)
{
    g_autoptr(MbReply) reply = mb_rest_send(forge->rest, &(MbRestCall){ .method = "DELETE", .path = path }, error);
    return (reply && reply->status == MB_REPLY_NOT_FOUND) || mb_reply_check(reply, error);
}

bool mb_forge_delete_comment(MbForge *forge, int64_t id, GError **error)
{
    g_autofree char *path = g_strdup_printf("/issues/comments/%" PRId64, id);
    return mb_common_delete(forge, path, error);
}
