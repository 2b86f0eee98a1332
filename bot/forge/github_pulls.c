/* Finds, opens and edits pull requests on GitHub. */
#include "bot/forge/github.h"
#include "bot/sys/pause.h"
#include "rules/text.h"

enum {
    TITLE_LIMIT = 256, /* characters; counted in bytes here, which is never more */
    NEW_HEAD_RETRIES = 3,
    PAGE_SIZE = 100,
    PAGE_LIMIT = 100,
};

static MbReadiness readiness_of(const json_t *json)
{
    static const struct {
        const char *state;
        MbReadiness readiness;
    } states[] = {
        { "clean", MB_READINESS_READY },     { "has_hooks", MB_READINESS_READY }, { "unstable", MB_READINESS_READY },
        { "blocked", MB_READINESS_BLOCKED }, { "behind", MB_READINESS_BEHIND },   { "draft", MB_READINESS_DRAFT },
        { "dirty", MB_READINESS_CONFLICT },
    };
    if (json_is_false(json_object_get(json, "mergeable")))
        return MB_READINESS_CONFLICT;
    if (json_is_true(json_object_get(json, "draft")))
        return MB_READINESS_DRAFT;
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        if (g_strcmp0(mb_json_get_text(json, "mergeable_state"), states[i].state) == 0)
            return states[i].readiness;
    }
    return MB_READINESS_UNKNOWN;
}

static MbPull *parse_pull(const MbReply *reply, const json_t *json, GError **error)
{
    const json_t *head = json_object_get(json, "head");
    const char *body = mb_json_get_text(json, "body");
    g_autoptr(MbPull) pull = g_new(MbPull, 1);
    *pull = (MbPull){
        .number = json_integer_value(json_object_get(json, "number")),
        .is_draft = json_is_true(json_object_get(json, "draft")),
        .node_id = g_strdup(mb_json_get_text(json, "node_id")),
        .url = g_strdup(mb_json_get_text(json, "html_url")),
        .title = g_strdup(mb_json_get_text(json, "title")),
        .body = g_strdup(body ? body : ""),
        .author = mb_github_author(json),
        .head = g_strdup(mb_json_get_text(head, "ref")),
        .base = g_strdup(mb_json_get_text(json_object_get(json, "base"), "ref")),
        .head_commit = mb_oid_parse(mb_json_get_text(head, "sha")),
    };
    const char *state = mb_json_get_text(json, "state");
    bool is_closed = g_strcmp0(state, "closed") == 0;
    if (pull->number <= 0 || !pull->node_id || !pull->url || !pull->title || !pull->head || !pull->base ||
        !mb_oid_is_set(pull->head_commit) || (!is_closed && g_strcmp0(state, "open") != 0)) {
        mb_reply_fail_nonsense(reply, "a pull request", error);
        return NULL;
    }
    if (is_closed)
        pull->state = mb_json_get_text(json, "merged_at") ? MB_PULL_MERGED : MB_PULL_CLOSED;
    return g_steal_pointer(&pull);
}

/* Is 0 for the head of a deleted fork. */
static json_int_t repository_id(const json_t *pull, const char *side)
{
    return json_integer_value(json_object_get(json_object_get(json_object_get(pull, side), "repo"), "id"));
}

/* GitHub ignores a head filter that lacks the owner, and finds nothing under a former owner. */
static MbReply *query_pulls(MbRest *rest, const char *head, const char *base, GError **error)
{
    g_autofree char *name = g_strdup(mb_rest_get_name(rest));
    g_autofree char *label = g_strdup_printf("%.*s:%s", (int)strcspn(name, "/"), name, head);
    g_autofree char *head_part = mb_rest_escape(label);
    g_autofree char *base_part = mb_rest_escape(base);
    g_autofree char *path = g_strdup_printf("/pulls?state=all&head=%s&base=%s", head_part, base_part);
    return mb_rest_get(rest, path, error);
}

GPtrArray *mb_github_find_pulls(MbForge *forge, const char *head, const char *base, GError **error)
{
    g_autofree char *name = g_strdup(mb_rest_get_name(forge->rest));
    g_autoptr(MbReply) reply = query_pulls(forge->rest, head, base, error);
    if (reply && !g_str_equal(name, mb_rest_get_name(forge->rest))) {
        mb_reply_free(reply);
        reply = query_pulls(forge->rest, head, base, error);
    }
    if (!reply || !mb_reply_check(reply, error))
        return NULL;
    if (!json_is_array(reply->json)) {
        mb_reply_fail_nonsense(reply, "a list of pull requests", error);
        return NULL;
    }
    g_autoptr(GPtrArray) pulls = mb_pulls_new();
    for (size_t i = 0; i < json_array_size(reply->json); i++) {
        const json_t *item = json_array_get(reply->json, i);
        g_autoptr(MbPull) pull = parse_pull(reply, item, error);
        if (!pull)
            return NULL;
        if (!repository_id(item, "base")) {
            mb_reply_fail_nonsense(reply, "a list of this repository's pull requests", error);
            return NULL;
        }
        bool is_from_here = repository_id(item, "head") == repository_id(item, "base");
        if (is_from_here && g_str_equal(pull->head, head) && g_str_equal(pull->base, base))
            g_ptr_array_add(pulls, g_steal_pointer(&pull));
    }
    return g_steal_pointer(&pulls);
}

static bool has_label(const json_t *pull, const char *label)
{
    const json_t *labels = json_object_get(pull, "labels");
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const char *name = mb_json_get_text(json_array_get(labels, i), "name");
        if (name && g_ascii_strcasecmp(name, label) == 0)
            return true;
    }
    return false;
}

static bool changed_before(const json_t *pull, int64_t time)
{
    const char *text = mb_json_get_text(pull, "updated_at");
    g_autoptr(GDateTime) updated = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    return updated && g_date_time_to_unix(updated) < time;
}

/* The search API could filter by label, but it lags behind a merge, and a forward follows one at once. */
GPtrArray *mb_github_find_labelled(MbForge *forge, const char *base, const char *label, int64_t since, GError **error)
{
    g_autoptr(GPtrArray) pulls = mb_pulls_new();
    g_autofree char *base_part = mb_rest_escape(base);
    for (int page = 1; page <= PAGE_LIMIT; page++) {
        g_autofree char *path = g_strdup_printf(
            "/pulls?state=closed&base=%s&sort=updated&direction=desc&per_page=%d&page=%d", base_part, PAGE_SIZE, page);
        g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
        if (!mb_reply_check(reply, error) ||
            (!json_is_array(reply->json) && !mb_reply_fail_nonsense(reply, "a list of pull requests", error)))
            return NULL;
        size_t count = json_array_size(reply->json);
        for (size_t i = 0; i < count; i++) {
            const json_t *item = json_array_get(reply->json, i);
            if (!mb_json_get_text(item, "merged_at") || !has_label(item, label))
                continue;
            MbPull *pull = parse_pull(reply, item, error);
            if (!pull)
                return NULL;
            pull->merge_commit = mb_oid_parse(mb_json_get_text(item, "merge_commit_sha"));
            g_ptr_array_add(pulls, pull);
        }
        if (count < PAGE_SIZE || changed_before(json_array_get(reply->json, count - 1), since))
            return g_steal_pointer(&pulls);
    }
    mb_fail(error, MB_ERROR_FORGE, "'%s' has more than %d pull requests to search for the label; merge it once by hand",
            base, PAGE_LIMIT * PAGE_SIZE);
    return NULL;
}

GPtrArray *mb_github_list_pull_messages(MbForge *forge, const MbPull *pull, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64 "/commits", pull->number);
    g_autoptr(MbReply) reply = mb_rest_get_all(forge->rest, path, error);
    if (!mb_reply_check(reply, error))
        return NULL;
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

MbPull *mb_github_get_pull(MbForge *forge, int64_t number, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64, number);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    MbPull *pull = mb_reply_check(reply, error) ? parse_pull(reply, reply->json, error) : NULL;
    if (!pull)
        return NULL;
    pull->comment_count = json_integer_value(json_object_get(reply->json, "comments"));
    if (pull->state == MB_PULL_OPEN)
        pull->readiness = readiness_of(reply->json);
    if (pull->state == MB_PULL_MERGED) /* before that, the field names a throwaway test merge */
        pull->merge_commit = mb_oid_parse(mb_json_get_text(reply->json, "merge_commit_sha"));
    return pull;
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
    g_autoptr(GPtrArray) pulls = mb_github_find_pulls(opening->forge, opening->head, opening->base, error);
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

MbPull *mb_github_open_pull(MbForge *forge, const char *head, const char *base, MbWords words, GError **error)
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
        bool exists = reply->status == MB_REPLY_INVALID && mb_reply_says(reply, "already exists");
        bool is_early = reply->status == MB_REPLY_INVALID && may_lag_behind_push(reply);
        bool found = false;
        if (exists && (!look_for_pull(&opening, &found, error) || found))
            return opening.found;
        if ((!exists && !is_early) || attempt == NEW_HEAD_RETRIES)
            return mb_reply_check(reply, error) ? parse_pull(reply, reply->json, error) : NULL;
        mb_pause_before_retry(attempt);
    }
}

static bool patch_pull(MbForge *forge, const MbPull *pull, const json_t *body, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64, pull->number);
    g_autoptr(MbReply) reply =
        mb_rest_send(forge->rest, &(MbRestCall){ .method = "PATCH", .path = path, .body = body }, error);
    g_autoptr(MbPull) edited = mb_reply_check(reply, error) ? parse_pull(reply, reply->json, error) : NULL;
    return edited != NULL;
}

bool mb_github_edit_pull(MbForge *forge, const MbPull *pull, MbWords words, GError **error)
{
    g_autoptr(json_t) body = pack_words(words);
    return patch_pull(forge, pull, body, error);
}

bool mb_github_close_pull(MbForge *forge, const MbPull *pull, const char *body, GError **error)
{
    g_autoptr(json_t) change = json_pack("{s:s, s:o}", "state", "closed", "body", mb_rest_text(body));
    return patch_pull(forge, pull, change, error);
}

bool mb_github_add_labels(MbForge *forge, const MbPull *pull, const GPtrArray *labels, GError **error)
{
    json_t *names = json_array();
    for (guint i = 0; i < labels->len; i++)
        json_array_append_new(names, mb_rest_text(labels->pdata[i]));
    g_autoptr(json_t) body = json_pack("{s:o}", "labels", names);
    g_autofree char *path = g_strdup_printf("/issues/%" PRId64 "/labels", pull->number);
    g_autoptr(MbReply) reply =
        mb_rest_send(forge->rest, &(MbRestCall){ .method = "POST", .path = path, .body = body }, error);
    return mb_reply_check(reply, error) &&
           (json_is_array(reply->json) || mb_reply_fail_nonsense(reply, "a list of labels", error));
}
