/* Lists merged pull requests by the page, the last changed first. */
#include "bot/forge/merged.h"

#include "bot/forge/gitea.h"
#include "bot/forge/github.h"

enum {
    GITHUB_PAGE_SIZE = 100,
    GITEA_PAGE_LIMIT = 200,
};

typedef struct {
    int64_t since;
    const char *label; /* or NULL for any */
    GPtrArray *pulls;
    int pages_left;
    bool is_past; /* the last one read had changed before @since */
} Listing;

static bool read_page(const MbReply *page, void *context, bool *enough, GError **error)
{
    Listing *listing = context;
    for (size_t i = 0; i < json_array_size(page->json); i++) {
        const json_t *item = json_array_get(page->json, i);
        int64_t updated = mb_common_time(item, "updated_at");
        listing->is_past = updated && updated < listing->since;
        if (!mb_json_get_text(item, "merged_at") ||
            (listing->label && !mb_common_has_label(json_object_get(item, "labels"), listing->label)))
            continue;
        /* Gitea forgets the head of some old pull requests; git alone then tells of them. */
        if (!listing->label && !mb_oid_is_set(mb_oid_parse(mb_json_get_text(json_object_get(item, "head"), "sha"))))
            continue;
        MbPull *pull = mb_common_parse_pull(page, item, error);
        if (!pull)
            return false;
        pull->merge_commit = mb_oid_parse(mb_json_get_text(item, "merge_commit_sha"));
        g_ptr_array_add(listing->pulls, pull);
    }
    *enough = --listing->pages_left == 0 || listing->is_past;
    return true;
}

GPtrArray *mb_github_list_merged(MbForge *forge, const char *base, const char *label, int64_t since, bool *is_whole,
                                 GError **error)
{
    g_autoptr(GPtrArray) pulls = mb_pulls_new();
    g_autofree char *base_part = base ? mb_rest_escape(base) : NULL;
    Listing listing = { since, label, pulls, .pages_left = MB_MERGED_LIMIT / GITHUB_PAGE_SIZE };
    bool enough = false;
    for (int page = 1; !enough; page++) {
        g_autofree char *path =
            g_strdup_printf("/pulls?state=closed%s%s&sort=updated&direction=desc&per_page=%d&page=%d",
                            base ? "&base=" : "", base ? base_part : "", GITHUB_PAGE_SIZE, page);
        g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
        if (!mb_reply_check(reply, error) ||
            (!json_is_array(reply->json) && !mb_reply_fail_nonsense(reply, "a list of pull requests", error)) ||
            !read_page(reply, &listing, &enough, error))
            return NULL;
        *is_whole = listing.is_past || json_array_size(reply->json) < GITHUB_PAGE_SIZE;
        enough |= *is_whole;
    }
    return g_steal_pointer(&pulls);
}

GPtrArray *mb_gitea_list_merged(MbForge *forge, int64_t since, GError **error)
{
    g_autoptr(GPtrArray) pulls = mb_pulls_new();
    Listing listing = { since, NULL, pulls, .pages_left = GITEA_PAGE_LIMIT };
    return mb_gitea_walk(forge->rest, "/pulls?state=closed&sort=recentupdate", NULL, read_page, &listing, error)
               ? g_steal_pointer(&pulls)
               : NULL;
}

GPtrArray *mb_forge_list_merged_pulls(MbForge *forge, int64_t since, GError **error)
{
    return forge->operations->list_merged(forge, since, error);
}
