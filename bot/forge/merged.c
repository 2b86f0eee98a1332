/* Lists merged pull requests by the page, the last changed first. */
#include "bot/forge/merged.h"

#include "bot/forge/gitea.h"

#define CLOUD_API "https://api."

enum {
    GITHUB_PAGE_SIZE = 100,
    GITHUB_PAGE_LIMIT = 100,
    GITEA_PAGE_LIMIT = 200,
};

typedef struct {
    int64_t since;
    int pages_left;
    GPtrArray *pulls;
} Listing;

static bool read_page(const MbReply *page, void *context, bool *enough, GError **error)
{
    Listing *listing = context;
    *enough = --listing->pages_left == 0;
    for (size_t i = 0; i < json_array_size(page->json); i++) {
        const json_t *item = json_array_get(page->json, i);
        int64_t updated = mb_common_time(item, "updated_at");
        *enough |= updated && updated < listing->since;
        if (!mb_json_get_text(item, "merged_at"))
            continue;
        /* Gitea forgets the head of some old pull requests; git alone then tells of them. */
        if (!mb_oid_is_set(mb_oid_parse(mb_json_get_text(json_object_get(item, "head"), "sha"))))
            continue;
        MbPull *pull = mb_common_parse_pull(page, item, error);
        if (!pull)
            return false;
        pull->merge_commit = mb_oid_parse(mb_json_get_text(item, "merge_commit_sha"));
        g_ptr_array_add(listing->pulls, pull);
    }
    return true;
}

static bool walk_github(MbForge *forge, Listing *listing, GError **error)
{
    bool enough = false;
    for (int page = 1; !enough; page++) {
        g_autofree char *path = g_strdup_printf("/pulls?state=closed&sort=updated&direction=desc&per_page=%d&page=%d",
                                                GITHUB_PAGE_SIZE, page);
        g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
        if (!mb_reply_check(reply, error))
            return false;
        if (!json_is_array(reply->json))
            return mb_reply_fail_nonsense(reply, "a list of pull requests", error);
        if (!read_page(reply, listing, &enough, error))
            return false;
        enough |= json_array_size(reply->json) < GITHUB_PAGE_SIZE;
    }
    return true;
}

GPtrArray *mb_forge_list_merged_pulls(MbForge *forge, int64_t since, GError **error)
{
    bool is_gitea = forge->kind == MB_FORGE_GITEA;
    g_autoptr(GPtrArray) pulls = mb_pulls_new();
    Listing listing = { since, is_gitea ? GITEA_PAGE_LIMIT : GITHUB_PAGE_LIMIT, pulls };
    bool is_read =
        is_gitea ? mb_gitea_walk(forge->rest, "/pulls?state=closed&sort=recentupdate", NULL, read_page, &listing, error)
                 : walk_github(forge, &listing, error);
    return is_read ? g_steal_pointer(&pulls) : NULL;
}

char *mb_forge_describe_home(const MbForge *forge)
{
    const char *api = mb_rest_get_api(forge->rest);
    const char *name = mb_rest_get_name(forge->rest);
    if (g_str_has_suffix(api, "/api/v1") || g_str_has_suffix(api, "/api/v3"))
        return g_strdup_printf("%.*s/%s", (int)(strlen(api) - strlen("/api/v1")), api, name);
    return g_strdup_printf("https://%s/%s", api + strlen(CLOUD_API), name);
}
