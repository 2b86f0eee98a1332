/* GitHub as a forge: github.com and Enterprise. */
#include "bot/forge/github.h"

#include <string.h>

static json_t *list(MbForge *forge, const char *path, GError **error)
{
    g_autofree char *paged = g_strconcat(path, strchr(path, '?') ? "&" : "?", "per_page=100", NULL);
    g_autoptr(MbReply) reply = mb_rest_get_all(forge->rest, paged, error);
    return mb_reply_check(reply, error) ? json_incref(reply->json) : NULL;
}

static json_t *list_statuses(MbForge *forge, MbOid commit, GError **error)
{
    g_autofree char *path = g_strconcat("/commits/", commit.hex, "/statuses", NULL);
    return list(forge, path, error);
}

static json_t *list_issues(MbForge *forge, GError **error)
{
    return list(forge, "/issues?state=open", error);
}

static const MbForgeOperations operations = {
    .read_protection = mb_github_read_protection,
    .find_pulls = mb_github_find_pulls,
    .find_labelled = mb_github_find_labelled,
    .list_pull_messages = mb_github_list_pull_messages,
    .await_verdict = mb_github_await_verdict,
    .add_labels = mb_github_add_labels,
    .remove_label = mb_github_remove_label,
    .list_deeds = mb_github_list_deeds,
    .find_merged_number = mb_github_find_merged_number,
    .update_pull = mb_github_update_pull,
    .is_in_team = mb_github_is_in_team,
    .list = list,
    .read_app_login = mb_github_read_app_login,
    .dequeue_pull = mb_github_dequeue_pull,
    .method_settings = { NULL, "allow_merge_commit", "allow_squash_merge", "allow_rebase_merge" },
    .merge_pull = mb_github_merge_pull,
    .enqueue_pull = mb_github_enqueue_pull,
    .list_statuses = list_statuses,
    .list_check_runs = mb_github_list_check_runs,
    .list_issues = list_issues,
    .one_commit_query = "per_page=1",
};

/* The version is pinned because its successor drops merge_commit_sha. */
static const char *const headers[] = { "Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28",
                                       NULL };

/* GitHub's own sites serve the API from a host of its own, Enterprise Server from a path. */
static char *api_of(const char *site)
{
    g_autoptr(GString) root = g_string_new(site);
    while (g_str_has_suffix(root->str, "/"))
        g_string_truncate(root, root->len - 1);
    g_autofree char *lower = g_ascii_strdown(root->str, -1);
    bool is_cloud = g_str_equal(lower, "https://github.com") ||
                    (g_str_has_prefix(lower, "https://") && g_str_has_suffix(lower, ".ghe.com"));
    return is_cloud ? g_strconcat("https://api.", lower + strlen("https://"), NULL)
                    : g_strconcat(root->str, "/api/v3", NULL);
}

MbRest *mb_github_rest_new(const char *site, const char *name, const char *token)
{
    g_autofree char *api = api_of(site);
    return mb_rest_new(api, name, token, headers);
}

MbForge *mb_github_new(const char *site, const char *name, const char *token, MbCache *cache)
{
    MbForge *forge = g_new(MbForge, 1);
    *forge = (MbForge){ MB_FORGE_GITHUB, &operations, mb_github_rest_new(site, name, token), cache, NULL };
    return forge;
}
