/* Gitea as a forge. */
#include "bot/forge/gitea.h"

static json_t *list(MbForge *forge, const char *path, GError **error)
{
    return mb_gitea_list(forge->rest, path, NULL, error);
}

static json_t *list_issues(MbForge *forge, GError **error)
{
    return list(forge, "/issues?state=open&type=issues", error);
}

static bool is_own_reply(const MbReply *reply)
{
    return mb_reply_is_success(reply) ? mb_json_get_text(reply->json, "version") != NULL
                                      : mb_reply_says(reply, "only signed in user");
}

static MbRest *rest_new(const char *site, const char *name, const char *token)
{
    static const char *const headers[] = { "Accept: application/json", NULL };
    g_autofree char *api = g_strconcat(site, "/api/v1", NULL);
    return mb_rest_new(api, name, token, headers);
}

/* The combined status holds only the newest of each context. */
json_t *mb_gitea_list_statuses(MbForge *forge, MbOid commit, GError **error)
{
    g_autofree char *path = g_strconcat("/commits/", commit.hex, "/status", NULL);
    return mb_gitea_list(forge->rest, path, "statuses", error);
}

typedef struct {
    const char *owner;
    GPtrArray *repos;
} Listing;

static bool pick_repos(const MbReply *page, void *context, bool *enough, GError **error G_GNUC_UNUSED)
{
    const Listing *listing = context;
    mb_common_pick_repos(page->json, listing->owner, 0, listing->repos);
    *enough = false;
    return true;
}

/* The token's own list serves for users and organisations alike, also where it belongs to no team of theirs. */
static bool list_repos(MbRest *rest, const char *owner, GPtrArray *repos, GError **error)
{
    return mb_gitea_walk(rest, "/user/repos", NULL, pick_repos, &(Listing){ owner, repos }, error);
}

static const MbForgeOperations operations = {
    .probe_path = "/api/v1/version",
    .is_own_reply = is_own_reply,
    .connect = rest_new,
    .list_repos = list_repos,
    .read_token = mb_gitea_read_token,
    .read_cover = mb_gitea_read_cover,
    .hidden_rights = "Gitea tells only a repository's administrators who may write to it; make the bot one",
    .read_protection = mb_gitea_read_protection,
    .base_filter = "base_branch",
    .omits_commit_count = true,
    .list_merged = mb_gitea_list_merged,
    .find_pulls = mb_gitea_find_pulls,
    .find_labelled = mb_gitea_find_labelled,
    .list_pull_messages = mb_gitea_list_pull_messages,
    .await_verdict = mb_gitea_await_verdict,
    .add_labels = mb_gitea_add_labels,
    .remove_label = mb_gitea_remove_label,
    .list_deeds = mb_gitea_list_deeds,
    .find_merged_number = mb_gitea_find_merged_number,
    .update_pull = mb_gitea_update_pull,
    .is_in_team = mb_gitea_is_in_team,
    .list = list,
    .method_settings = { NULL, "allow_merge_commits", "allow_squash_merge", "allow_rebase" },
    .numbers_its_timeline = true,
    .merge_pull = mb_gitea_merge_pull,
    .list_statuses = mb_gitea_list_statuses,
    .list_issues = list_issues,
    .one_commit_query = "limit=1&stat=false&files=false&verification=false",
    .drafts_by_title = true,
    .read_landing = mb_gitea_read_landing,
    .fast_forward_pull = mb_gitea_fast_forward_pull,
    .mark_merged = mb_gitea_mark_merged,
    .runs = &mb_gitea_runs,
    .takes_in_tags_late = true,
    .latest_is_last_published = true,
    .nests_assets = true,
};

const MbForgeTraits mb_gitea = {
    .name = "gitea",
    .config_path = ".gitea/mergebot.yml",
    .pull_path = "/pulls/",
    .owners = MB_OWNERS_GITEA,
    .operations = &operations,
};
