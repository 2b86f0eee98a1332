/* Works out whether a pull request on Gitea meets its base's rules. Gitea's own `mergeable` says nothing of them, and
 * is false for a conflict, a draft and a check in progress alike. */
#include <fnmatch.h>
#include <string.h>

#include "bot/forge/gitea.h"
#include "bot/sys/pause.h"

enum {
    STRICT_SECONDS = 60 * 60
};

static char *strict_key(const char *base)
{
    return g_strconcat("strict ", base, NULL);
}

void mb_gitea_note_strict(MbForge *forge, const char *base)
{
    g_autofree char *key = strict_key(base);
    mb_cache_write(forge->cache, key, "yes", STRICT_SECONDS);
}

static bool says(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(mb_json_get_text(object, key), text) == 0;
}

/* A required check is a pattern: one status at least must match it, and all that match must pass. */
static bool check_passes(const json_t *statuses, const char *pattern)
{
    bool matched = strchr(pattern, '{') != NULL; /* fnmatch knows no alternatives: Gitea judges those at the merge */
    for (size_t i = 0; i < json_array_size(statuses); i++) {
        const json_t *status = json_array_get(statuses, i);
        const char *context = mb_json_get_text(status, "context");
        if (!context || (!g_str_equal(pattern, context) && fnmatch(pattern, context, 0) != 0))
            continue;
        if (!says(status, "status", "success") && !says(status, "status", "warning") &&
            !says(status, "status", "skipped"))
            return false;
        matched = true;
    }
    return matched;
}

static bool checks_pass(MbForge *forge, const MbPull *pull, GStrv checks, bool *pass, GError **error)
{
    *pass = true;
    if (!checks)
        return true;
    g_autoptr(json_t) statuses = mb_gitea_list_statuses(forge, pull->head_commit, error);
    for (char **check = checks; *check && *pass; check++)
        *pass = check_passes(statuses, *check);
    return statuses != NULL;
}

/* Each person's last official verdict counts. An approval has to be of this very head: `stale` lags behind a push. */
static bool reviews_pass(MbForge *forge, const MbPull *pull, unsigned needed, bool *pass, GError **error)
{
    g_autofree char *path = g_strdup_printf("/pulls/%" PRId64 "/reviews", pull->number);
    g_autoptr(json_t) reviews = mb_gitea_list(forge->rest, path, NULL, error);
    g_autoptr(GHashTable) heard = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned approvals = 0;
    bool is_rejected = false;
    for (size_t i = json_array_size(reviews); i > 0; i--) {
        const json_t *review = json_array_get(reviews, i - 1);
        bool approves = says(review, "state", "APPROVED");
        if ((!approves && !says(review, "state", "REQUEST_CHANGES")) ||
            !json_is_true(json_object_get(review, "official")) || !g_hash_table_add(heard, mb_common_author(review)) ||
            json_is_true(json_object_get(review, "dismissed")))
            continue;
        if (!approves)
            is_rejected = true;
        else if (says(review, "commit_id", pull->head_commit.hex))
            approvals++;
    }
    *pass = approvals >= needed && !is_rejected;
    return reviews != NULL;
}

static bool meets_rules(MbForge *forge, const MbPull *pull, bool *meets, GError **error)
{
    g_auto(MbProtection) base = { 0 };
    if (!mb_gitea_read_protection(forge, pull->base, true, &base, error) ||
        !checks_pass(forge, pull, base.checks, meets, error))
        return false;
    return !*meets || !base.rules || reviews_pass(forge, pull, base.approvals, meets, error);
}

static bool lags_behind_base(const json_t *pull)
{
    return !says(pull, "merge_base", mb_json_get_text(json_object_get(pull, "base"), "sha"));
}

static bool must_be_current(MbForge *forge, const char *base, bool *must, GError **error)
{
    g_autofree char *key = strict_key(base);
    g_autofree char *is_strict = mb_cache_read(forge->cache, key);
    MbLanding landing;
    if (!mb_gitea_read_landing(forge, &landing, error))
        return false;
    *must = is_strict || (landing.can_fast_forward && !landing.can_merge);
    return true;
}

/* Leaves the readiness unknown while Gitea may still be checking. */
static bool judge(MbForge *forge, MbPull *pull, const json_t *json, GError **error)
{
    if (pull->is_draft) {
        pull->readiness = MB_READINESS_DRAFT;
        return true;
    }
    if (!json_is_true(json_object_get(json, "mergeable")))
        return true;
    bool is_behind = false;
    bool meets = false;
    if ((lags_behind_base(json) && !must_be_current(forge, pull->base, &is_behind, error)) ||
        (!is_behind && !meets_rules(forge, pull, &meets, error)))
        return false;
    if (is_behind)
        pull->readiness = MB_READINESS_BEHIND;
    else
        pull->readiness = meets ? MB_READINESS_READY : MB_READINESS_BLOCKED;
    return true;
}

MbPull *mb_gitea_await_verdict(MbForge *forge, int64_t number, GError **error)
{
    for (int poll = 1;; poll++) {
        g_autoptr(MbReply) reply = NULL;
        g_autoptr(MbPull) pull = mb_common_read_pull(forge, number, &reply, error);
        if (!pull || (pull->state == MB_PULL_OPEN && !judge(forge, pull, reply->json, error)))
            return NULL;
        if (pull->state != MB_PULL_OPEN || pull->readiness != MB_READINESS_UNKNOWN)
            return g_steal_pointer(&pull);
        if (poll == MB_GITEA_CHECK_POLLS) {
            if (lags_behind_base(reply->json)) /* a head that contains its base cannot conflict */
                pull->readiness = MB_READINESS_CONFLICT;
            return g_steal_pointer(&pull);
        }
        mb_pause(1);
    }
}
