/* Gitea as a forge. */
#include "bot/forge/gitea.h"

static const MbForgeOperations operations = {
    .read_protection = mb_gitea_read_protection,
    .find_pulls = mb_gitea_find_pulls,
    .find_labelled = mb_gitea_find_labelled,
    .list_pull_messages = mb_gitea_list_pull_messages,
    .await_verdict = mb_gitea_await_verdict,
    .add_labels = mb_gitea_add_labels,
    .merge_pull = mb_gitea_merge_pull,
    .read_landing = mb_gitea_read_landing,
    .fast_forward_pull = mb_gitea_fast_forward_pull,
    .mark_merged = mb_gitea_mark_merged,
};

static const char *const headers[] = { "Accept: application/json", NULL };

MbForge *mb_gitea_new(const char *site, const char *name, const char *token, MbCache *cache)
{
    g_autofree char *api = g_strconcat(site, "/api/v1", NULL);
    MbForge *forge = g_new(MbForge, 1);
    *forge = (MbForge){ &operations, mb_rest_new(api, name, token, headers), cache };
    return forge;
}
