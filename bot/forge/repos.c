/* Picks from a forge's list of repositories those that the server can work on. */
#include <string.h>

#include "bot/forge/account.h"
#include "bot/forge/common.h"
#include "rules/location.h"

static bool is_wanted(const json_t *item, const char *name, const char *owner, int64_t installation)
{
    size_t length = strlen(owner);
    /* `permissions` speaks of a user's role, which an installation does not have. */
    bool may_write = installation || !json_is_false(json_object_get(json_object_get(item, "permissions"), "push"));
    return g_ascii_strncasecmp(name, owner, length) == 0 && name[length] == '/' && may_write &&
           !json_is_true(json_object_get(item, "archived")) && !json_is_true(json_object_get(item, "disabled"));
}

void mb_common_pick_repos(const json_t *items, const char *owner, int64_t installation, GPtrArray *repos)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *name = mb_json_get_text(item, "full_name");
        if (!name || !mb_location_is_name(name) || !is_wanted(item, name, owner, installation))
            continue;
        MbHostedRepo *repo = g_new(MbHostedRepo, 1);
        *repo = (MbHostedRepo){ g_strdup(name), installation };
        g_ptr_array_add(repos, repo);
    }
}
