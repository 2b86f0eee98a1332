/* Finds pull requests on GitHub, and reads its verdict on them. */
#include "bot/forge/github.h"
#include "bot/sys/pause.h"

enum {
    VERDICT_RETRIES = 4,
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
    return mb_common_pick_pulls(reply, head, base, pulls, error) ? g_steal_pointer(&pulls) : NULL;
}

/* The search API could filter by label, but it lags behind a merge, and a forward follows one at once. */
GPtrArray *mb_github_find_labelled(MbForge *forge, const char *base, const char *label, int64_t since, GError **error)
{
    bool is_whole = false;
    g_autoptr(GPtrArray) pulls = mb_github_list_merged(forge, base, label, since, &is_whole, error);
    if (!pulls || is_whole)
        return g_steal_pointer(&pulls);
    mb_fail(error, MB_ERROR_FORGE, "'%s' has more than %d pull requests to search for the label; merge it once by hand",
            base, MB_MERGED_LIMIT);
    return NULL;
}

GPtrArray *mb_github_list_pull_messages(MbForge *forge, const MbPull *pull, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64 "/commits", pull->number);
    g_autoptr(MbReply) reply = mb_rest_get_all(forge->rest, path, error);
    return mb_reply_check(reply, error) ? mb_common_parse_messages(reply, error) : NULL;
}

MbPull *mb_github_await_verdict(MbForge *forge, int64_t number, GError **error)
{
    for (int attempt = 0;; attempt++) {
        g_autoptr(MbReply) reply = NULL;
        g_autoptr(MbPull) pull = mb_common_read_pull(forge, number, &reply, error);
        if (!pull || pull->state != MB_PULL_OPEN)
            return g_steal_pointer(&pull);
        pull->readiness = readiness_of(reply->json);
        if (pull->readiness != MB_READINESS_UNKNOWN || attempt == VERDICT_RETRIES)
            return g_steal_pointer(&pull);
        mb_pause_before_retry(attempt);
    }
}

bool mb_github_add_labels(MbForge *forge, const MbPull *pull, const GPtrArray *labels, GError **error)
{
    g_autoptr(MbReply) reply = mb_common_post_labels(forge, pull, labels, error);
    return reply != NULL;
}
