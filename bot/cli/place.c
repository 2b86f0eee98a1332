/* Works out which repository a command means, and on which forge. */
#include "bot/cli/command.h"
#include "bot/git/work_tree.h"
#include "bot/sys/environment.h"
#include "bot/sys/log.h"
#include "rules/location.h"

bool mb_invocation_find_url(const MbInvocation *invocation, const char *site, MbPlace *place, GError **error)
{
    const char *directory = invocation->directory ? invocation->directory : ".";
    if (invocation->repo) {
        g_autofree char *base = g_canonicalize_filename(directory, NULL);
        bool is_name = mb_location_is_name(invocation->repo) && !g_str_has_suffix(invocation->repo, ".git");
        place->url = is_name ? g_strdup_printf("%s/%s.git", site, invocation->repo)
                             : mb_location_absolute(invocation->repo, base);
        place->remote_name = g_strdup("origin");
        return true;
    }
    g_autoptr(MbRepo) clone = mb_repo_discover(directory, error);
    if (!clone || !mb_repo_find_remote(clone, &place->remote_name, &place->url, error))
        return false;
    if (!place->url)
        place->in_place = g_steal_pointer(&clone);
    return true;
}

char *mb_invocation_find_work_tree(const MbInvocation *invocation)
{
    return invocation->repo ? NULL : mb_work_tree_find(invocation->directory ? invocation->directory : ".");
}

MbForgeKind mb_invocation_find_forge_kind(const MbInvocation *invocation)
{
    g_autofree char *site = mb_location_parse_site(mb_environment_get("MERGEBOT_FORGE_URL", MB_GITHUB_SITE), NULL);
    g_auto(MbPlace) place = { 0 };
    if (!site || !mb_invocation_find_url(invocation, site, &place, NULL) || !place.url)
        return MB_FORGE_NONE;
    g_autofree char *name = mb_location_name_on_site(place.url, site);
    bool is_known = name && mb_forge_kind_parse(mb_environment_get("MERGEBOT_FORGE", NULL), &place.kind, NULL) &&
                    mb_forge_kind_find(site, &place.kind, NULL);
    return is_known ? place.kind : MB_FORGE_NONE;
}

static bool find_forge(const char *site, bool dry_run, MbPlace *place, GError **error)
{
    if (!mb_forge_kind_parse(mb_environment_get("MERGEBOT_FORGE", NULL), &place->kind, error))
        return false;
    bool is_plain = place->kind == MB_FORGE_NONE;

    g_autofree char *name = mb_location_name_on_site(place->url, site);
    if (!name) {
        g_autofree char *on_github = mb_location_name_on_site(place->url, MB_GITHUB_SITE);
        return !on_github || is_plain ||
               mb_fail(error, MB_ERROR_CONFIG, "%s is on github.com, but MERGEBOT_FORGE_URL is %s; unset it", on_github,
                       site);
    }
    if (!mb_environment_read_token(mb_environment_get("MERGEBOT_TOKEN_FILE", NULL), &place->token, error))
        return false;
    if (is_plain)
        return true;
    if (!place->token) {
        if (!dry_run)
            return mb_fail(error, MB_ERROR_CONFIG,
                           "no token for %s; set GH_TOKEN, GITHUB_TOKEN or MERGEBOT_TOKEN_FILE, or try --dry-run",
                           site);
        mb_log(MB_LOG_WARNING, "no token, so this plan knows nothing of pull requests and branch rules");
        return true;
    }
    /* Pushes go by the token too, whatever the clone uses: the branch rules were read for its owner. */
    g_free(place->url);
    place->url = g_strdup_printf("%s/%s.git", site, name);
    place->site = g_strdup(site);
    place->name = g_steal_pointer(&name);
    return true;
}

static MbProject *open_project(MbInvocation *invocation, bool dry_run, GError **error)
{
    g_autofree char *site = mb_location_parse_site(mb_environment_get("MERGEBOT_FORGE_URL", MB_GITHUB_SITE), error);
    if (!site) {
        g_prefix_error(error, "MERGEBOT_FORGE_URL: ");
        return NULL;
    }
    g_auto(MbPlace) place = { 0 };
    if (!mb_invocation_find_url(invocation, site, &place, error) ||
        (place.url && !find_forge(site, dry_run, &place, error)))
        return NULL;
    if (place.url) {
        g_autofree char *shown = mb_location_without_secret(place.url);
        mb_log(MB_LOG_INFO, "Repository: %s%s", shown, place.site ? "" : " (plain git: no pull requests)");
    }
    invocation->project = mb_project_open(&place, invocation->config_file, dry_run, error);
    return invocation->project;
}

MbProject *mb_invocation_open_project(MbInvocation *invocation, GError **error)
{
    return open_project(invocation, invocation->dry_run, error);
}

MbProject *mb_invocation_open_to_read(MbInvocation *invocation, GError **error)
{
    mb_rate_limit_set_patience(0);
    return open_project(invocation, true, error);
}
