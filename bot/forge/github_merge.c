/* Asks GitHub to merge a pull request, at once or through the queue. */
#include "bot/forge/github.h"
#include "bot/sys/pause.h"

enum {
    BUSY_RETRIES = 3
};

/* GitHub's wording is no contract, so a refusal that no row knows is one to try again later. The first match counts. */
static const struct {
    const char *words;
    MbAnswerKind kind;
    const char *advice;
} refusals[] = {
    { "refusing to allow", MB_ANSWER_IMPOSSIBLE, "give the token the `workflows` permission" },
    { "merge commits are not allowed", MB_ANSWER_IMPOSSIBLE, "turn on 'Allow merge commits' in the settings" },
    { "must not contain merge commits", MB_ANSWER_IMPOSSIBLE,
      "turn off 'Require linear history' for the branch, or let the bot bypass it" },
    { "merge method", MB_ANSWER_IMPOSSIBLE, "add 'Merge' to the merge methods that the branch's rules allow" },
    { "verified signatures", MB_ANSWER_IMPOSSIBLE, "let the bot bypass 'Require signed commits' for the branch" },
    { "not authorized to push", MB_ANSWER_IMPOSSIBLE, "add the bot to those who may push to the branch" },
    { "cannot update this protected ref", MB_ANSWER_IMPOSSIBLE, "let the bot bypass 'Restrict updates'" },
    { "status check", MB_ANSWER_NOT_YET, NULL },
    { "branch was modified", MB_ANSWER_MOVED, NULL },
    { "expected head", MB_ANSWER_MOVED, NULL },
    { "not mergeable", MB_ANSWER_MOVED, NULL },
    { "conflict", MB_ANSWER_MOVED, NULL },
    { "closed", MB_ANSWER_MOVED, NULL },
    { "already merged", MB_ANSWER_MOVED, NULL },
};

static MbAnswer read_refusal(const MbReply *reply, MbAnswerKind otherwise)
{
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        if (mb_reply_says(reply, refusals[i].words)) /* without advice, the list of texts to join ends early */
            return (MbAnswer){ refusals[i].kind, .reason = g_strjoin(" - ", reply->message, refusals[i].advice, NULL) };
    }
    return (MbAnswer){ otherwise, .reason = mb_reply_explain(reply) };
}

typedef struct {
    MbForge *forge;
    int64_t number;
    MbOid head;
    MbOid commit; /* once it is found merged */
} Merging;

static bool look_for_merge(void *context, bool *done, GError **error)
{
    Merging *merging = context;
    g_autoptr(MbPull) pull = mb_forge_get_pull(merging->forge, merging->number, false, error);
    if (!pull)
        return false;
    if (mb_oid_equal(pull->head_commit, merging->head))
        merging->commit = pull->merge_commit;
    *done = mb_oid_is_set(merging->commit);
    return true;
}

static bool is_busy(const MbReply *reply)
{
    return reply->status == MB_REPLY_NOT_ALLOWED &&
           (mb_reply_says(reply, "base branch was modified") || mb_reply_says(reply, "merge already in progress"));
}

static bool read_merge_refusal(const MbReply *reply, Merging *merging, MbAnswer *answer, GError **error)
{
    g_auto(MbAnswer) refusal = { 0 };
    if (reply->status == MB_REPLY_CONFLICT)
        refusal = read_refusal(reply, MB_ANSWER_MOVED);
    else if (reply->status == MB_REPLY_NOT_ALLOWED)
        refusal = read_refusal(reply, MB_ANSWER_NOT_YET);
    else if (reply->status == MB_REPLY_FORBIDDEN)
        refusal = read_refusal(reply, MB_ANSWER_IMPOSSIBLE);
    else
        return mb_reply_check(reply, error);

    bool merged = false; /* "not mergeable" is also the answer for one that is merged already */
    if (refusal.kind == MB_ANSWER_MOVED && !look_for_merge(merging, &merged, error))
        return false;
    *answer = merged ? (MbAnswer){ MB_ANSWER_DONE, .commit = merging->commit }
                     : (MbAnswer){ refusal.kind, .reason = g_steal_pointer(&refusal.reason) };
    return true;
}

bool mb_github_merge_pull(MbForge *forge, const MbPull *pull, MbOid head, MbMethod method, MbWords words,
                          MbAnswer *answer, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64 "/merge", pull->number);
    g_autoptr(json_t) body = json_pack("{s:s, s:s}", "sha", head.hex, "merge_method", mb_method_get_name(method));
    if (words.title) {
        json_object_set_new(body, "commit_title", mb_rest_text(words.title));
        json_object_set_new(body, "commit_message", mb_rest_text(words.body));
    }
    Merging merging = { forge, pull->number, head, { { 0 } } };
    MbRestCall call = { .method = "PUT", .path = path, .body = body, .look = look_for_merge, .context = &merging };
    g_autoptr(MbReply) reply = mb_rest_send(forge->rest, &call, error);
    for (int attempt = 0; reply && is_busy(reply) && attempt < BUSY_RETRIES; attempt++) {
        mb_pause_before_retry(attempt);
        mb_reply_free(reply);
        reply = mb_rest_send(forge->rest, &call, error);
    }
    if (!reply)
        return false;
    if (!mb_reply_is_success(reply))
        return read_merge_refusal(reply, &merging, answer, error);
    if (json_is_true(json_object_get(reply->json, "merged")))
        merging.commit = mb_oid_parse(mb_json_get_text(reply->json, "sha"));
    if (!mb_oid_is_set(merging.commit))
        return mb_reply_fail_nonsense(reply, "a merge commit", error);
    *answer = (MbAnswer){ MB_ANSWER_DONE, .commit = merging.commit };
    return true;
}

/* Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql. */
static char *graphql_url(const MbForge *forge)
{
    const char *api = mb_rest_get_api(forge->rest);
    size_t length = strlen(api) - (g_str_has_suffix(api, "/v3") ? strlen("/v3") : 0);
    return g_strdup_printf("%.*s/graphql", (int)length, api);
}

MbReply *mb_github_ask_graphql(MbForge *forge, const char *query, json_t *variables, GError **error)
{
    g_autofree char *url = graphql_url(forge);
    g_autoptr(json_t) body = json_pack("{s:s, s:o}", "query", query, "variables", variables);
    g_autoptr(MbReply) reply =
        mb_rest_send(forge->rest, &(MbRestCall){ .method = "POST", .url = url, .body = body }, error);
    return mb_reply_check(reply, error) ? g_steal_pointer(&reply) : NULL;
}

bool mb_github_dequeue_pull(MbForge *forge, const MbPull *pull, GError **error)
{
    const char *query = "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }";
    g_autoptr(MbReply) reply = mb_github_ask_graphql(forge, query, json_pack("{s:s?}", "id", pull->node_id), error);
    if (!reply)
        return false;
    const char *type = mb_json_get_text(json_array_get(json_object_get(reply->json, "errors"), 0), "type");
    return !*reply->message || g_strcmp0(type, "UNPROCESSABLE") == 0 ||
           mb_fail(error, MB_ERROR_FORGE, "cannot take pull request #%" PRId64 " out of the queue: %s", pull->number,
                   reply->message);
}

bool mb_github_enqueue_pull(MbForge *forge, const MbPull *pull, MbOid head, MbAnswer *answer, GError **error)
{
    if (!pull->node_id)
        return mb_fail(error, MB_ERROR_FORGE,
                       "cannot queue pull request #%" PRId64 ": the forge gave no node_id for it", pull->number);
    const char *query = "mutation($id: ID!, $head: GitObjectID!) { enqueuePullRequest(input: "
                        "{pullRequestId: $id, expectedHeadOid: $head}) { mergeQueueEntry { id } } }";
    g_autoptr(MbReply) reply =
        mb_github_ask_graphql(forge, query, json_pack("{s:s, s:s}", "id", pull->node_id, "head", head.hex), error);
    if (!reply)
        return false;

    const json_t *result = json_object_get(json_object_get(reply->json, "data"), "enqueuePullRequest");
    const char *type = mb_json_get_text(json_array_get(json_object_get(reply->json, "errors"), 0), "type");
    bool was_queued = mb_reply_says(reply, "already in the") || mb_reply_says(reply, "already queued");
    if (json_is_object(json_object_get(result, "mergeQueueEntry")) || was_queued)
        *answer = (MbAnswer){ .kind = MB_ANSWER_DONE };
    else if (g_strcmp0(type, "UNPROCESSABLE") == 0)
        *answer = read_refusal(reply, MB_ANSWER_NOT_YET);
    else if (g_strcmp0(type, "FORBIDDEN") == 0 || g_strcmp0(type, "INSUFFICIENT_SCOPES") == 0)
        *answer = read_refusal(reply, MB_ANSWER_IMPOSSIBLE);
    else if (*reply->message)
        return mb_fail(error, MB_ERROR_FORGE, "cannot queue pull request #%" PRId64 ": %s", pull->number,
                       reply->message);
    else
        return mb_reply_fail_nonsense(reply, "an entry of the merge queue", error);
    return true;
}
