/* Reads, opens and edits pull requests, where GitHub and Gitea do it alike. */
#include "bot/forge/common.h"
#include "bot/sys/pause.h"
#include "rules/text.h"

enum {
    TITLE_LIMIT = 255, /* characters; counted in bytes here, which is never more */
    NEW_HEAD_RETRIES = 3,
};

char *mb_common_author(const json_t *json)
{
    const char *login = mb_json_get_text(json_object_get(json, "user"), "login");
    return g_strdup(login ? login : "ghost"); /* GitHub's name for a deleted account */
}

/* Once the branch is deleted, Gitea keeps its name in the label alone. */
static const char *branch_of(const json_t *side)
{
    const char *ref = mb_json_get_text(side, "ref");
    return ref && g_str_has_prefix(ref, "refs/pull/") ? mb_json_get_text(side, "label") : ref;
}

/* Is 0 for the head of a deleted fork. */
static json_int_t repository_id(const json_t *pull, const char *side)
{
    return json_integer_value(json_object_get(json_object_get(json_object_get(pull, side), "repo"), "id"));
}

int64_t mb_common_time(const json_t *json, const char *key)
{
    const char *text = mb_json_get_text(json, key);
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    return time ? g_date_time_to_unix(time) : 0;
}

static GPtrArray *label_names(const json_t *labels)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const char *name = mb_json_get_text(json_array_get(labels, i), "name");
        if (name)
            g_ptr_array_add(names, g_strdup(name));
    }
    return names;
}

MbPull *mb_common_parse_pull(const MbReply *reply, const json_t *json, GError **error)
{
    const json_t *head = json_object_get(json, "head");
    const char *body = mb_json_get_text(json, "body");
    g_autoptr(MbPull) pull = g_new(MbPull, 1);
    *pull = (MbPull){
        .number = json_integer_value(json_object_get(json, "number")),
        .is_draft = json_is_true(json_object_get(json, "draft")),
        .is_from_fork = !repository_id(json, "head") || repository_id(json, "head") != repository_id(json, "base"),
        .head_repository = g_strdup(mb_json_get_text(json_object_get(head, "repo"), "full_name")),
        .labels = label_names(json_object_get(json, "labels")),
        .node_id = g_strdup(mb_json_get_text(json, "node_id")),
        .url = g_strdup(mb_json_get_text(json, "html_url")),
        .title = g_strdup(mb_json_get_text(json, "title")),
        .body = g_strdup(body ? body : ""),
        .author = mb_common_author(json),
        .head = g_strdup(branch_of(head)),
        .base = g_strdup(mb_json_get_text(json_object_get(json, "base"), "ref")),
        .head_commit = mb_oid_parse(mb_json_get_text(head, "sha")),
    };
    const char *state = mb_json_get_text(json, "state");
    bool is_closed = g_strcmp0(state, "closed") == 0;
    if (pull->number <= 0 || !pull->url || !pull->title || !pull->head || !pull->base ||
        !mb_oid_is_set(pull->head_commit) || (!is_closed && g_strcmp0(state, "open") != 0)) {
        mb_reply_fail_nonsense(reply, "a pull request", error);
        return NULL;
    }
    if (is_closed)
        pull->state = mb_json_get_text(json, "merged_at") ? MB_PULL_MERGED : MB_PULL_CLOSED;
    return g_steal_pointer(&pull);
}

bool mb_common_pick_pulls(const MbReply *reply, const char *head, const char *base, GPtrArray *pulls, GError **error)
{
    for (size_t i = 0; i < json_array_size(reply->json); i++) {
        const json_t *item = json_array_get(reply->json, i);
        g_autoptr(MbPull) pull = mb_common_parse_pull(reply, item, error);
        if (!pull)
            return false;
        if (!repository_id(item, "base"))
            return mb_reply_fail_nonsense(reply, "a list of this repository's pull requests", error);
        if (!pull->is_from_fork && g_str_equal(pull->head, head) && g_str_equal(pull->base, base))
            g_ptr_array_add(pulls, g_steal_pointer(&pull));
    }
    return true;
}

bool mb_common_has_label(const json_t *labels, const char *label)
{
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const char *name = mb_json_get_text(json_array_get(labels, i), "name");
        if (name && g_ascii_strcasecmp(name, label) == 0)
            return true;
    }
    return false;
}

GPtrArray *mb_common_parse_messages(const MbReply *reply, GError **error)
{
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(reply->json); i++) {
        const json_t *item = json_array_get(reply->json, i);
        const char *message = mb_json_get_text(json_object_get(item, "commit"), "message");
        if (!message) {
            mb_reply_fail_nonsense(reply, "a list of commits", error);
            return NULL;
        }
        if (json_array_size(json_object_get(item, "parents")) < 2)
            g_ptr_array_add(messages, g_strdup(message));
    }
    return g_steal_pointer(&messages);
}

/* Gitea tells the number only as the length of their list. */
static bool count_commits(MbForge *forge, MbPull *pull, GError **error)
{
    g_autofree char *path =
        g_strdup_printf("/pulls/%" PRId64 "/commits?%s", pull->number, forge->operations->one_commit_query);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (!mb_reply_check(reply, error))
        return false;
    const char *total = mb_http_get_header(reply->http, "x-total-count");
    pull->commit_count = total ? g_ascii_strtoll(total, NULL, 10) : 0;
    return true;
}

MbPull *mb_common_read_pull(MbForge *forge, int64_t number, MbReply **source, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64, number);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    g_autoptr(MbPull) pull = mb_reply_check(reply, error) ? mb_common_parse_pull(reply, reply->json, error) : NULL;
    if (!pull)
        return NULL;
    pull->comment_count = json_integer_value(json_object_get(reply->json, "comments"));
    pull->commit_count = json_integer_value(json_object_get(reply->json, "commits"));
    if (pull->state == MB_PULL_MERGED) /* before that, the field names a throwaway test merge */
        pull->merge_commit = mb_oid_parse(mb_json_get_text(reply->json, "merge_commit_sha"));
    if (source)
        *source = g_steal_pointer(&reply);
    else if (pull->state == MB_PULL_MERGED && forge->operations->omits_commit_count &&
             !count_commits(forge, pull, error))
        return NULL;
    return g_steal_pointer(&pull);
}

static GPtrArray *list_pulls(MbForge *forge, const char *path, GError **error)
{
    g_autoptr(MbReply) list = mb_reply_new("the request for the open pull requests", NULL, "");
    list->json = forge->operations->list(forge, path, error);
    if (!list->json)
        return NULL;
    g_autoptr(GPtrArray) pulls = mb_pulls_new();
    for (size_t i = 0; i < json_array_size(list->json); i++) {
        MbPull *pull = mb_common_parse_pull(list, json_array_get(list->json, i), error);
        if (!pull)
            return NULL;
        g_ptr_array_add(pulls, pull);
    }
    return g_steal_pointer(&pulls);
}

GPtrArray *mb_forge_list_open_pulls(MbForge *forge, GError **error)
{
    return list_pulls(forge, "/pulls?state=open", error);
}

GPtrArray *mb_forge_list_open_pulls_into(MbForge *forge, const char *base, GError **error)
{
    g_autofree char *name = mb_rest_escape(base);
    g_autofree char *path = g_strdup_printf("/pulls?state=open&%s=%s", forge->operations->base_filter, name);
    GPtrArray *pulls = list_pulls(forge, path, error);
    for (guint i = pulls ? pulls->len : 0; i > 0; i--) /* an older Gitea ignores the filter */
        if (!g_str_equal(((const MbPull *)pulls->pdata[i - 1])->base, base))
            g_ptr_array_remove_index(pulls, i - 1);
    return pulls;
}

bool mb_forge_find_merged_pull(MbForge *forge, MbOid commit, MbPull **pull, GError **error)
{
    int64_t number = 0;
    g_autoptr(MbPull) found = NULL;
    if (!forge->operations->find_merged_number(forge, commit, &number, error) ||
        (number > 0 && !(found = mb_forge_get_pull(forge, number, false, error))))
        return false;
    *pull = found && found->state == MB_PULL_MERGED ? g_steal_pointer(&found) : NULL;
    return true;
}

bool mb_forge_update_pull(MbForge *forge, const MbPull *pull, MbAnswer *answer, GError **error)
{
    g_autoptr(MbReply) reply = forge->operations->update_pull(forge, pull, error);
    if (!reply)
        return false;
    if (reply->status != MB_REPLY_INVALID && reply->status != MB_REPLY_CONFLICT &&
        reply->status != MB_REPLY_FORBIDDEN) {
        *answer = (MbAnswer){ .kind = MB_ANSWER_DONE };
        return mb_reply_check(reply, error);
    }
    *answer = (MbAnswer){ MB_ANSWER_IMPOSSIBLE, .reason = mb_reply_explain(reply) };
    if (mb_reply_says(reply, "expected head"))
        answer->kind = MB_ANSWER_MOVED;
    else if (mb_reply_says(reply, "no new commits"))
        answer->kind = MB_ANSWER_NOT_YET;
    return true;
}

bool mb_forge_read_methods(MbForge *forge, MbMethods *methods, GError **error)
{
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, "", error);
    if (!mb_reply_check(reply, error))
        return false;
    *methods = (MbMethods){ 0 };
    for (MbMethod method = MB_METHOD_MERGE; method <= MB_METHOD_REBASE; method++) {
        if (!json_is_false(json_object_get(reply->json, forge->operations->method_settings[method])))
            methods->allowed |= MB_METHOD_BIT(method);
        if (g_strcmp0(mb_json_get_text(reply->json, "default_merge_style"), mb_method_get_name(method)) == 0)
            methods->preferred = method;
    }
    return true;
}

static json_t *pack_words(MbWords words)
{
    g_autofree char *line = g_strdelimit(g_utf8_make_valid(words.title, -1), "\r\n", ' ');
    g_autofree char *title = mb_text_shorten(line, TITLE_LIMIT);
    return json_pack("{s:s, s:o}", "title", title, "body", mb_rest_text(words.body));
}

typedef struct {
    MbForge *forge;
    const char *head;
    const char *base;
    MbPull *found;
} Opening;

static bool look_for_pull(void *context, bool *done, GError **error)
{
    Opening *opening = context;
    g_autoptr(GPtrArray) pulls = mb_forge_find_pulls(opening->forge, opening->head, opening->base, error);
    if (!pulls)
        return false;
    for (guint i = 0; i < pulls->len && !opening->found; i++) {
        const MbPull *pull = pulls->pdata[i];
        if (pull->state == MB_PULL_OPEN)
            opening->found = g_ptr_array_steal_index(pulls, i);
    }
    *done = opening->found != NULL;
    return true;
}

/* For a moment after a push, GitHub may not know the head, or know only its former commit. */
static bool may_lag_behind_push(const MbReply *reply)
{
    return mb_reply_says(reply, "head is invalid") || mb_reply_says(reply, "no commits between");
}

MbPull *mb_forge_open_pull(MbForge *forge, const char *head, const char *base, MbWords words, GError **error)
{
    g_autoptr(json_t) body = pack_words(words);
    json_object_set_new(body, "head", mb_rest_text(head));
    json_object_set_new(body, "base", mb_rest_text(base));
    Opening opening = { forge, head, base, NULL };
    MbRestCall call = { .method = "POST", .path = "/pulls", .body = body, .look = look_for_pull, .context = &opening };
    for (int attempt = 0;; attempt++) {
        g_autoptr(MbReply) reply = mb_rest_send(forge->rest, &call, error);
        if (!reply || opening.found)
            return opening.found;
        bool exists = (reply->status == MB_REPLY_INVALID || reply->status == MB_REPLY_CONFLICT) &&
                      mb_reply_says(reply, "already exists");
        bool is_early = reply->status == MB_REPLY_INVALID && may_lag_behind_push(reply);
        bool found = false;
        if (exists && (!look_for_pull(&opening, &found, error) || found))
            return opening.found;
        if ((!exists && !is_early) || attempt == NEW_HEAD_RETRIES)
            return mb_reply_check(reply, error) ? mb_common_parse_pull(reply, reply->json, error) : NULL;
        mb_pause_before_retry(attempt);
    }
}

static bool patch_pull(MbForge *forge, const MbPull *pull, const json_t *body, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64, pull->number);
    g_autoptr(MbReply) reply =
        mb_rest_send(forge->rest, &(MbRestCall){ .method = "PATCH", .path = path, .body = body }, error);
    g_autoptr(MbPull) edited = mb_reply_check(reply, error) ? mb_common_parse_pull(reply, reply->json, error) : NULL;
    return edited != NULL;
}

bool mb_forge_edit_pull(MbForge *forge, const MbPull *pull, MbWords words, GError **error)
{
    g_autoptr(json_t) body = pack_words(words);
    if (pull->is_draft && forge->operations->drafts_by_title) /* a new title would undo a person's hold */
        json_object_del(body, "title");
    return patch_pull(forge, pull, body, error);
}

bool mb_forge_close_pull(MbForge *forge, const MbPull *pull, const char *body, GError **error)
{
    g_autoptr(json_t) change = json_pack("{s:s, s:o}", "state", "closed", "body", mb_rest_text(body));
    return patch_pull(forge, pull, change, error);
}

MbReply *mb_common_post_labels(MbForge *forge, const MbPull *pull, const GPtrArray *labels, GError **error)
{
    json_t *names = json_array();
    for (guint i = 0; i < labels->len; i++)
        json_array_append_new(names, mb_rest_text(labels->pdata[i]));
    g_autoptr(json_t) body = json_pack("{s:o}", "labels", names);
    g_autofree char *path = g_strdup_printf("/issues/%" PRId64 "/labels", pull->number);
    g_autoptr(MbReply) reply =
        mb_rest_send(forge->rest, &(MbRestCall){ .method = "POST", .path = path, .body = body }, error);
    bool ok = mb_reply_check(reply, error) &&
              (json_is_array(reply->json) || mb_reply_fail_nonsense(reply, "a list of labels", error));
    return ok ? g_steal_pointer(&reply) : NULL;
}
