/* Lists an owner's repositories on GitHub. */
#include "bot/forge/github_repos.h"

#include <string.h>

#include "bot/forge/account.h"
#include "bot/forge/github.h"
#include "rules/location.h"

typedef struct {
    const char *owner;
    int64_t installation; /* 0 for a plain token */
    GPtrArray *repos;
} Listing;

static bool is_wanted(const Listing *listing, const char *name, const json_t *item)
{
    size_t length = strlen(listing->owner);
    /* `permissions` speaks of a user's role, which an installation does not have. */
    bool may_write =
        listing->installation || !json_is_false(json_object_get(json_object_get(item, "permissions"), "push"));
    return g_ascii_strncasecmp(name, listing->owner, length) == 0 && name[length] == '/' && may_write &&
           !json_is_true(json_object_get(item, "archived")) && !json_is_true(json_object_get(item, "disabled"));
}

static bool read_page(void *context, const MbReply *page, GError **error)
{
    const Listing *listing = context;
    const json_t *items = listing->installation ? json_object_get(page->json, "repositories") : page->json;
    if (!json_is_array(items))
        return mb_reply_fail_nonsense(page, "a list of repositories", error);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *name = mb_json_get_text(item, "full_name");
        if (!name || !mb_location_is_name(name) || !is_wanted(listing, name, item))
            continue;
        MbHostedRepo *repo = g_new(MbHostedRepo, 1);
        *repo = (MbHostedRepo){ g_strdup(name), listing->installation };
        g_ptr_array_add(listing->repos, repo);
    }
    return true;
}

bool mb_github_list_repos(const char *site, const char *token, const char *owner, GPtrArray *repos, GError **error)
{
    Listing listing = { owner, 0, repos };
    g_autoptr(MbRest) rest = mb_github_rest_new(site, NULL, token);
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

bool mb_github_list_installed(const char *site, const char *token, const char *owner, int64_t installation,
                              GPtrArray *repos, GError **error)
{
    Listing listing = { owner, installation, repos };
    g_autoptr(MbRest) rest = mb_github_rest_new(site, NULL, token);
    g_autoptr(MbReply) reply =
        mb_rest_read_pages(rest, "/installation/repositories?per_page=100", read_page, &listing, error);
    return mb_reply_check(reply, error);
}
