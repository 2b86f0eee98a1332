/* Checks one repository: the way to it, its chain, and what its forge allows. */
#include "bot/forge/access.h"
#include "bot/git/tree.h"
#include "bot/jobs/change/flow.h"
#include "bot/jobs/doctor/private.h"
#include "bot/jobs/heads.h"
#include "bot/jobs/survey.h"
#include "bot/server/settings.h"
#include "rules/doctor/hop.h"
#include "rules/location.h"

static void tell_plain(const MbSetup *setup, const MbPlace *place, GPtrArray *findings)
{
    g_autofree char *shown = mb_location_without_secret(place->url);
    g_autofree char *on_github = mb_location_name_on_site(place->url, MB_GITHUB_SITE);
    if (setup->kind == MB_FORGE_NONE || g_path_is_absolute(shown)) {
        mb_checkup_add(findings, MB_HEALTH_OK, "forge", "%s is plain git: a proposal is a pushed branch", shown);
    } else if (on_github) {
        mb_checkup_add(findings, MB_HEALTH_FAULT, "forge", "%s is on github.com, not on %s", on_github, setup->site);
        mb_checkup_advise(findings, "unset MERGEBOT_FORGE_URL");
    } else if (!g_str_equal(setup->site, MB_GITHUB_SITE)) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "forge",
                       "%s is not on %s, so it counts as plain git, with no pull requests", shown, setup->site);
        mb_checkup_advise(findings, "if that is the same forge under another name, give --repo OWNER/NAME");
    } else {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "forge", "%s counts as plain git, with no pull requests", shown);
        mb_checkup_advise(findings, "if it is on Gitea or GitHub Enterprise, set MERGEBOT_FORGE_URL to the site");
    }
}

/* Replaces @place by one that has a token. */
static bool sign_in(const MbSetup *setup, const char *name, MbPlace *place, GError **error)
{
    if (!setup->token && !setup->app_id)
        return mb_fail(error, MB_ERROR_CONFIG, "no token for %s; set GH_TOKEN, GITHUB_TOKEN or MERGEBOT_TOKEN_FILE",
                       setup->site);
    MbForgeKind kind = setup->kind;
    if (!setup->app_id && !mb_forge_kind_find(setup->site, &kind, error))
        return false;
    const MbAccountSettings settings = { setup->site, setup->app_id ? NULL : kind->name, setup->token, setup->app_id,
                                         setup->app_key };
    MbAccount *account = mb_account_new(&settings, error);
    MbPlace found = { 0 };
    bool is_ours = false;
    bool answered = account && mb_account_find_place(account, name, 0, &found, &is_ours, error);
    mb_account_free(account);
    if (!answered)
        return false;
    if (!is_ours)
        return mb_fail(error, MB_ERROR_CONFIG, "the App is not installed on %s, or is suspended; install it there",
                       name);
    mb_place_clear(place);
    *place = found;
    return true;
}

/* Returns whether @access has been read. */
static bool check_forge(const MbSetup *setup, MbPlace *place, MbAccess *access, GPtrArray *findings)
{
    g_autofree char *name = mb_location_name_on_site(place->url, setup->site);
    if (!name || setup->kind == MB_FORGE_NONE) {
        place->token = name ? g_strdup(setup->token) : NULL;
        tell_plain(setup, place, findings);
        return false;
    }
    if (setup->owners && !mb_server_serves(&(MbServerSettings){ .owners = setup->owners }, name)) {
        mb_checkup_add(findings, MB_HEALTH_FAULT, "server", "it does not serve %s", name);
        mb_checkup_advise(findings, "add the repository or its owner to MERGEBOT_OWNERS");
    }
    g_autoptr(GError) fault = NULL;
    bool is_read = !setup->is_broken && sign_in(setup, name, place, &fault) && mb_access_read(place, access, &fault);
    if (is_read && setup->app_id)
        mb_access_read_installation(place, setup->app_id, setup->app_key, access, &fault);
    if (fault)
        mb_checkup_add_error(findings, fault->code == MB_ERROR_NETWORK ? "forge" : "credentials", fault);
    if (!is_read)
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "permissions",
                       "without the forge's answer, neither they nor the merge settings and the webhook are known");
    mb_access_judge_clock(access, findings);
    return is_read;
}

static bool was_forwarded(const MbChain *chain, const char *source, const char *target)
{
    for (guint i = 0; i < chain->forwards->len; i++) {
        const MbPastForward *past = chain->forwards->pdata[i];
        if (g_strcmp0(past->source, source) == 0 && g_strcmp0(past->target, target) == 0)
            return true;
    }
    return false;
}

static void check_plain_hop(MbProject *project, const char *hop, const char *target, GPtrArray *findings)
{
    g_auto(MbPush) push = { 0 };
    mb_remote_foresee_push(project->remote, target, &push);
    if (push.outcome == MB_PUSH_REFUSED)
        mb_checkup_add(findings, MB_HEALTH_WARNING, "protection", "%s: %s", hop, push.reason);
    else if (project->remote_name)
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "protection",
                       "%s: no forge was asked, so only a push would show the rules", hop);
    else
        mb_checkup_add(findings, MB_HEALTH_OK, "protection", "%s: lands at once", hop);
}

static void check_hop(MbProject *project, const MbChain *chain, const MbAccess *access, const char *source,
                      GPtrArray *findings)
{
    g_autoptr(GError) fault = NULL;
    const MbLink *target = mb_flow_find_target(chain, project->config, source, &fault);
    if (fault)
        mb_checkup_add_error(findings, "chain", fault);
    if (!target)
        return;
    g_autofree char *hop = g_strdup_printf("%s to %s", source, target->name);
    if (target->state == MB_STATE_FROZEN) {
        mb_checkup_add(findings, MB_HEALTH_OK, "protection", "%s: it is frozen, so it gets proposals only", hop);
        return;
    }
    if (!project->forge) {
        check_plain_hop(project, hop, target->name, findings);
        return;
    }
    g_autofree char *head = mb_head_of_hop(MB_FORWARD_PREFIX, source, target->name);
    mb_hop_judge_head(head, mb_access_read_cover(project->forge, head), findings);

    MbBypass bypass = project->config->forward.bypass;
    g_auto(MbProtection) into = { 0 };
    g_auto(MbProtection) from = { 0 };
    if (!mb_forge_read_protection(project->forge, target->name, true, &into, &fault) ||
        (mb_protection_needs_source(&into, bypass) &&
         !mb_forge_read_protection(project->forge, source, true, &from, &fault))) {
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "protection", "%s: %s", hop, fault->message);
        return;
    }
    from.anyone_may_create &= !was_forwarded(chain, source, target->name);
    bool hides_rules = access->is_gitea && access->is_admin != MB_FACT_YES;
    mb_hop_judge((MbHopFacts){ hop, &from, &into, hides_rules }, bypass, findings);
}

static void tell_chain(const MbChain *chain, const MbConfig *config, const GPtrArray *live, GPtrArray *findings)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < live->len; i++)
        g_string_append_printf(names, "%s%s", i ? " < " : "", ((const MbLink *)live->pdata[i])->name);
    if (live->len < 2) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "chain", "fewer than two branches are live, so nothing flows");
        mb_checkup_advise(findings, "`mergebot init --dry-run` says why; branches.pattern, branches.list and "
                                    "branches.states take others in");
    } else if (mb_flow_is_by_hand(chain, config)) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "chain", "%s: this project cherry-picks between them", names->str);
        mb_checkup_advise(findings, "to merge forward instead, set branches.flow");
    } else if (!mb_chain_invites(chain, config)) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "chain",
                       "%s: with no configuration and no past forward merges, a server leaves them alone", names->str);
        mb_checkup_advise(findings, "commit the file that `mergebot init` writes");
    } else {
        mb_checkup_add(findings, MB_HEALTH_OK, "chain", "%s", names->str);
    }
}

/* Returns whether a live branch has workflows. */
static bool check_chain(MbProject *project, const MbAccess *access, GPtrArray *findings)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(MbChain) chain = mb_survey_chain(project->repo, project->config, project->default_branch, &fault);
    if (!chain) {
        mb_checkup_add_error(findings, "chain", fault);
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "protection", "there is no chain whose rules could be read");
        return false;
    }
    g_autoptr(GPtrArray) live = g_ptr_array_new();
    for (guint i = 0; i < chain->links->len; i++)
        if (((const MbLink *)chain->links->pdata[i])->state != MB_STATE_CLOSED)
            g_ptr_array_add(live, chain->links->pdata[i]);
    tell_chain(chain, project->config, live, findings);

    bool has_workflows = false;
    for (guint i = 0; i < live->len; i++) {
        const MbLink *link = live->pdata[i];
        MbEntry entry = { 0 };
        check_hop(project, chain, access, link->name, findings);
        has_workflows |=
            mb_tree_find(project->repo, link->tip, ".github/workflows", &entry, NULL) && entry.mode != MB_MODE_ABSENT;
    }
    return has_workflows;
}

void mb_doctor_check_repository(const MbSetup *setup, MbPlace *place, MbLocalFiles local, GPtrArray *findings)
{
    g_auto(MbAccess) access = { 0 };
    bool knows_access = place->url && setup->site && check_forge(setup, place, &access, findings);
    if (!place->url)
        mb_checkup_add(findings, MB_HEALTH_OK, "forge", "there is no remote, so branches are moved in place");
    else if (!setup->site)
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "forge", "it was not asked, since the settings are broken");

    g_autoptr(GError) fault = NULL;
    g_autoptr(MbProject) project = mb_project_fetch(place, &fault);
    if (!project)
        mb_checkup_add_error(findings, "fetch", fault);
    mb_doctor_check_config(project, local, findings);
    if (!project)
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "chain", "neither the branches nor their rules could be read");
    bool has_workflows = project && check_chain(project, &access, findings);

    if (knows_access) {
        mb_access_judge_rights(&access, has_workflows, findings);
        mb_access_judge_merging(&access, findings);
        mb_access_judge_events(&access, setup->has_server, findings);
    }
}
