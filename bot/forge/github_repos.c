/* Lists an owner's repositories on GitHub. */
#include "bot/forge/github.h"

typedef struct {
    const char *owner;
    int64_t installation; /* 0 for a plain token */
    GPtrArray *repos;
} Listing;

static bool read_page(void *context, const MbReply *page, GError **error)
{
    const Listing *listing = context;
    const json_t *items = listing->installation ? json_object_get(page->json, "repositories") : page->json;
    if (!json_is_array(items))
        return mb_reply_fail_nonsense(page, "a list of repositories", error);
    mb_common_pick_repos(items, listing->owner, listing->installation, listing->repos);
    return true;
}

bool mb_github_list_repos(MbRest *rest, const char *owner, GPtrArray *repos, GError **error)
{
    Listing listing = { owner, 0, repos };
    g_autofree char *owner_part = mb_rest_escape(owner);
    g_autofree char *path = g_strconcat("/orgs/", owner_part, "/repos?per_page=100", NULL);
    g_autoptr(MbReply) reply = mb_rest_read_pages(rest, path, read_page, &listing, error);
    if (!reply || reply->status != MB_REPLY_NOT_FOUND)
        return mb_reply_check(reply, error);

    /* No organisation, so a user. /users/OWNER/repos would leave out the private ones. */
    g_autoptr(MbReply) own =
        mb_rest_read_pages(rest, "/user/repos?affiliation=owner,collaborator&per_page=100", read_page, &listing, error);
    return mb_reply_check(own, error);
}

bool mb_github_list_installed(MbRest *rest, const char *owner, int64_t installation, GPtrArray *repos, GError **error)
{
    Listing listing = { owner, installation, repos };
    g_autoptr(MbReply) reply =
        mb_rest_read_pages(rest, "/installation/repositories?per_page=100", read_page, &listing, error);
    return mb_reply_check(reply, error);
}
