/* GitHub as a forge: github.com and Enterprise. */
#include "bot/forge/github.h"

#include <string.h>

#include "rules/location.h"

#define CLOUD_API "https://api."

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

/* The version is pinned because its successor drops merge_commit_sha. */
static const char *const headers[] = { "Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28",
                                       NULL };

/* GitHub's own sites serve the API from a host of its own, Enterprise Server from a path. */
static bool is_cloud(const char *site)
{
    g_autofree char *lower = g_ascii_strdown(site, -1);
    return g_str_equal(lower, MB_GITHUB_SITE) ||
           (g_str_has_prefix(lower, "https://") && g_str_has_suffix(lower, ".ghe.com"));
}

static bool is_own_reply(const MbReply *reply)
{
    return mb_http_get_header(reply->http, "x-github-request-id") ||
           json_object_get(reply->json, "verifiable_password_authentication");
}

MbRest *mb_github_rest_new(const char *site, const char *name, const char *token)
{
    g_autofree char *lower = g_ascii_strdown(site, -1);
    g_autofree char *api =
        is_cloud(site) ? g_strconcat(CLOUD_API, lower + strlen("https://"), NULL) : g_strconcat(site, "/api/v3", NULL);
    return mb_rest_new(api, name, token, headers);
}

/* A release's upload_url says where too, but the token follows no reply's word. */
static char *find_upload_root(const char *api)
{
    return g_str_has_suffix(api, "/api/v3") ? g_strdup_printf("%.*suploads", (int)(strlen(api) - strlen("v3")), api)
                                            : g_strconcat("https://uploads.", api + strlen(CLOUD_API), NULL);
}

static GPtrArray *list_merged(MbForge *forge, int64_t since, GError **error)
{
    bool is_whole = false; /* git alone tells of those past the limit */
    return mb_github_list_merged(forge, NULL, NULL, since, &is_whole, error);
}

static const MbForgeOperations operations = {
    .is_own_site = is_cloud,
    .probe_path = "/api/v3/meta",
    .is_own_reply = is_own_reply,
    .connect = mb_github_rest_new,
    .list_repos = mb_github_list_repos,
    .read_token = mb_github_read_token,
    .read_cover = mb_github_read_cover,
    .read_protection = mb_github_read_protection,
    .base_filter = "base",
    .list_merged = list_merged,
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
    .runs = &mb_github_runs,
    .find_upload_root = find_upload_root,
};

const MbForgeTraits mb_github = {
    .name = "github",
    .config_path = ".github/mergebot.yml",
    .pull_path = "/pull/",
    .owners = MB_OWNERS_GITHUB,
    .has_apps = true,
    .checks_lag_behind_runs = true,
    .operations = &operations,
};
