/* Asks Gitea to merge a pull request, to fast-forward to its head, or to mark it as merged. */
#include "bot/forge/gitea.h"
#include "bot/sys/pause.h"

/* Gitea's wording is no contract, so a refusal that no row knows is one to try again later. */
static const struct {
    const char *words;
    const char *advice;
} impossible[] = {
    { "not allowed to merge", "add the bot to the branch's merge allowlist" },
    { "merge style", "allow merge commits in the repository's settings" },
    { "sign", "let Gitea sign merges, or turn off 'Require Signed Commits' for the branch" },
};

bool mb_gitea_read_landing(MbForge *forge, MbLanding *landing, GError **error)
{
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, "", error);
    if (!mb_reply_check(reply, error))
        return false;
    if (!json_is_boolean(json_object_get(reply->json, "allow_merge_commits")))
        return mb_reply_fail_nonsense(reply, "a repository", error);
    *landing = (MbLanding){
        .notices_pushes = json_is_true(json_object_get(reply->json, "autodetect_manual_merge")),
        .can_mark_merged = json_is_true(json_object_get(reply->json, "allow_manual_merge")),
        .can_fast_forward = json_is_true(json_object_get(reply->json, "allow_fast_forward_only_merge")),
        .can_merge = json_is_true(json_object_get(reply->json, "allow_merge_commits")),
    };
    return true;
}

typedef struct {
    MbForge *forge;
    const MbPull *pull;
    MbOid base_tip; /* none where any will do */
    MbOid head;     /* likewise */
    MbOid commit;   /* once it is found merged */
} Merging;

static bool differs(MbOid expected, MbOid found)
{
    return mb_oid_is_set(expected) && !mb_oid_equal(expected, found);
}

/* It has ended once it is no longer what we asked to merge. A base that has moved makes a fast-forward fail with status
 * 500, which no retry mends. */
static bool look_for_end(void *context, bool *done, GError **error)
{
    Merging *merging = context;
    g_autoptr(MbReply) reply = NULL;
    g_autoptr(MbPull) pull = mb_common_read_pull(merging->forge, merging->pull->number, &reply, error);
    if (!pull)
        return false;
    MbOid base_tip = mb_oid_parse(mb_json_get_text(json_object_get(reply->json, "base"), "sha"));
    bool is_other_head = differs(merging->head, pull->head_commit);
    merging->commit = is_other_head ? MB_NO_OID : pull->merge_commit;
    *done = pull->state != MB_PULL_OPEN || is_other_head || differs(merging->base_tip, base_tip);
    return true;
}

/* Gitea compares the head with a copy that lags behind a push. */
static bool is_busy(const MbReply *reply)
{
    return mb_reply_says(reply, "try again later") || mb_reply_says(reply, "head out of date");
}

static bool read_refusal(const MbReply *reply, const Merging *merging, MbAnswer *answer, GError **error)
{
    if (reply->status != MB_REPLY_NOT_ALLOWED && reply->status != MB_REPLY_CONFLICT &&
        reply->status != MB_REPLY_FORBIDDEN)
        return mb_reply_check(reply, error) && mb_reply_fail_nonsense(reply, "borne out by the pull request", error);
    for (size_t i = 0; i < G_N_ELEMENTS(impossible); i++) {
        if (mb_reply_says(reply, impossible[i].words)) {
            *answer = (MbAnswer){ MB_ANSWER_IMPOSSIBLE,
                                  .reason = g_strjoin(" - ", reply->message, impossible[i].advice, NULL) };
            return true;
        }
    }
    *answer = (MbAnswer){ MB_ANSWER_NOT_YET, .reason = mb_reply_explain(reply) };
    if (reply->status == MB_REPLY_FORBIDDEN)
        answer->kind = MB_ANSWER_IMPOSSIBLE;
    if (mb_reply_says(reply, "behind the base")) {
        mb_gitea_note_strict(merging->forge, merging->pull->base);
        answer->kind = MB_ANSWER_MOVED;
    }
    return true;
}

/* The reply to a merge is empty, and refusals are vague, so the pull request is read after each. */
static bool merge(Merging *merging, const json_t *body, MbAnswer *answer, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64 "/merge", merging->pull->number);
    MbRestCall call = { .method = "POST", .path = path, .body = body, .look = look_for_end, .context = merging };
    for (int poll = 0; poll < MB_GITEA_CHECK_POLLS; poll++) {
        g_autoptr(MbReply) reply = mb_rest_send(merging->forge->rest, &call, error);
        bool has_ended = false;
        if (!reply || !look_for_end(merging, &has_ended, error))
            return false;
        if (has_ended) {
            *answer = mb_oid_is_set(merging->commit) ? (MbAnswer){ MB_ANSWER_DONE, .commit = merging->commit }
                                                     : (MbAnswer){ .kind = MB_ANSWER_MOVED };
            return true;
        }
        if (!is_busy(reply))
            return read_refusal(reply, merging, answer, error);
        mb_pause(1);
    }
    return mb_fail(error, MB_ERROR_NETWORK,
                   "Gitea has not finished checking pull request #%" PRId64
                   "; run again, and if this stays, see its log",
                   merging->pull->number);
}

/* The guard is `head_commit_id`: Gitea ignores GitHub's `sha`, and merges. Its own default for deleting the head is
 * overruled, since the head may be a person's. */
static json_t *pack_merge(const char *style, MbOid head)
{
    return json_pack("{s:s, s:s, s:b}", "Do", style, "head_commit_id", head.hex, "delete_branch_after_merge", false);
}

bool mb_gitea_merge_pull(MbForge *forge, const MbPull *pull, MbOid head, MbMethod method, MbWords words,
                         MbAnswer *answer, GError **error)
{
    g_autoptr(json_t) body = pack_merge(mb_method_get_name(method), head);
    if (words.title) {
        json_object_set_new(body, "MergeTitleField", mb_rest_text(words.title));
        json_object_set_new(body, "MergeMessageField", mb_rest_text(words.body));
    }
    return merge(&(Merging){ .forge = forge, .pull = pull, .head = head }, body, answer, error);
}

bool mb_gitea_fast_forward_pull(MbForge *forge, const MbPull *pull, MbFastForward move, MbAnswer *answer,
                                GError **error)
{
    g_autoptr(json_t) body = pack_merge("fast-forward-only", move.to);
    json_object_set_new(body, "force_merge", json_boolean(move.bypasses));
    return merge(&(Merging){ .forge = forge, .pull = pull, .base_tip = move.from, .head = move.to }, body, answer,
                 error);
}

/* A bot may be allowed to push and not to merge. Then the pull request can only be closed. */
bool mb_gitea_mark_merged(MbForge *forge, const MbPull *pull, MbOid commit, bool *marked, GError **error)
{
    g_autoptr(json_t) body = json_pack("{s:s, s:s}", "Do", "manually-merged", "MergeCommitID", commit.hex);
    g_auto(MbAnswer) answer = { 0 };
    if (!merge(&(Merging){ .forge = forge, .pull = pull }, body, &answer, error))
        return false;
    *marked = answer.kind == MB_ANSWER_DONE;
    return true;
}
