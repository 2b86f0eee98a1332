/* Whether a forge lets the bot do its work in one repository. */
#include "rules/doctor/access.h"

#include <inttypes.h>

#define ANY_OF(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum {
    NOTABLE_SKEW_S = 30,
    FIRST_FAILING_STATUS = 300,
};

typedef enum {
    NEED_ALWAYS,
    NEED_FOR_WORKFLOWS, /* always, where the repository has any */
    NEED_FOR_FEATURE,
} Urgency;

typedef struct {
    const char *const *scopes; /* any of them will do; the first is the one to ask for */
    Urgency urgency;
    const char *purpose;
} Need;

static const Need app_needs[] = {
    { ANY_OF("contents:write"), NEED_ALWAYS, "pushing and merging" },
    { ANY_OF("pull_requests:write"), NEED_ALWAYS, "pull requests" },
    { ANY_OF("workflows:write"), NEED_FOR_WORKFLOWS, "forwarding changes under .github/workflows" },
    { ANY_OF("statuses:write"), NEED_FOR_FEATURE, "the warning before a merge" },
    { ANY_OF("checks:read", "checks:write"), NEED_FOR_FEATURE, "the checks that the gate and probes wait for" },
    { ANY_OF("issues:write"), NEED_FOR_FEATURE, "commands in comments, and the dashboard" },
    { ANY_OF("actions:write"), NEED_FOR_FEATURE, "CI triage and its re-runs" },
    { ANY_OF("members:read", "members:write"), NEED_FOR_FEATURE, "teams in CODEOWNERS" },
    { 0 },
};

static const Need classic_needs[] = {
    { ANY_OF("repo"), NEED_ALWAYS, "pushing, merging and pull requests" },
    { ANY_OF("workflow"), NEED_FOR_WORKFLOWS, "forwarding changes under .github/workflows" },
    { ANY_OF("read:org", "write:org", "admin:org"), NEED_FOR_FEATURE, "teams in CODEOWNERS" },
    { 0 },
};

static const Need gitea_needs[] = {
    { ANY_OF("write:repository"), NEED_ALWAYS, "pushing, merging and pull requests" },
    { ANY_OF("write:issue"), NEED_ALWAYS, "comments and labels" },
    { ANY_OF("read:user", "write:user"), NEED_ALWAYS, "knowing its own comments, and listing repositories" },
    { ANY_OF("read:organization", "write:organization"), NEED_FOR_FEATURE, "teams in CODEOWNERS" },
    { 0 },
};

static const char *const github_events[] = {
    "push",        "pull_request", "pull_request_review", "status",     "check_run",
    "check_suite", "workflow_run", "issue_comment",       "repository", NULL
};
static const char *const gitea_events[] = { "push",
                                            "pull_request",
                                            "pull_request_sync",
                                            "pull_request_label",
                                            "pull_request_comment",
                                            "pull_request_review",
                                            "status",
                                            NULL };

void mb_access_clear(MbAccess *access)
{
    g_free(access->login);
    g_strfreev(access->scopes);
    g_strfreev(access->events);
    for (guint i = 0; access->hooks && i < access->hooks->len; i++)
        g_strfreev(g_array_index(access->hooks, MbHookFacts, i).events);
    g_clear_pointer(&access->hooks, g_array_unref);
    *access = (MbAccess){ 0 };
}

static bool holds(GStrv words, const char *word)
{
    return words && g_strv_contains((const char *const *)words, word);
}

static bool meets(const MbAccess *access, const Need *need)
{
    for (const char *const *scope = need->scopes; *scope; scope++)
        if (holds(access->scopes, *scope))
            return true;
    return g_strcmp0(need->scopes[0], "repo") == 0 && access->is_public && holds(access->scopes, "public_repo");
}

static void judge_scopes(const MbAccess *access, bool has_workflows, GPtrArray *findings)
{
    const char *holder = access->is_app ? "installation" : "token";
    if (!access->scopes) {
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "permissions", "the forge does not tell what this %s may do",
                       holder);
        mb_checkup_advise(findings, "see that it has %s",
                          access->is_gitea ? "the scopes write:repository, write:issue, read:user and read:organization"
                                           : "write access to Contents, Pull requests, Workflows, Commit statuses, "
                                             "Issues and Actions");
        return;
    }
    guint before = findings->len;
    const Need *needs = access->is_app ? app_needs : access->is_gitea ? gitea_needs : classic_needs;
    for (const Need *need = needs; need->scopes; need++) {
        if (meets(access, need))
            continue;
        bool stops = need->urgency == NEED_ALWAYS || (need->urgency == NEED_FOR_WORKFLOWS && has_workflows);
        mb_checkup_add(findings, stops ? MB_HEALTH_FAULT : MB_HEALTH_WARNING, "permissions",
                       "the %s lacks %s, which is for %s", holder, need->scopes[0], need->purpose);
        if (access->is_app)
            mb_checkup_advise(findings, "add it to the App's permissions, and accept it in the installation");
        else
            mb_checkup_advise(findings, "use a token with the scope %s", need->scopes[0]);
    }
    if (findings->len == before)
        mb_checkup_add(findings, MB_HEALTH_OK, "permissions", "the %s has all that the features need", holder);
}

static void judge_role(const MbAccess *access, GPtrArray *findings)
{
    if (access->may_push == MB_FACT_YES) {
        mb_checkup_add(findings, MB_HEALTH_OK, "permissions", "the account has write access");
    } else if (access->may_push == MB_FACT_NO) {
        mb_checkup_add(findings, MB_HEALTH_FAULT, "permissions", "the account may only read the repository");
        mb_checkup_advise(findings, "give it write access");
    } else {
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "permissions", "the forge does not tell whether it may write");
    }
    if (access->is_gitea && access->is_admin == MB_FACT_NO) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "permissions",
                       "the gate obeys no command: Gitea tells only administrators who may write");
        mb_checkup_advise(findings, "make the bot an administrator of the repository");
    }
    if (access->lists_runs == MB_FACT_NO) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "permissions",
                       "CI triage does nothing: Gitea lists runs only for a repository's owners");
        mb_checkup_advise(findings, "put the bot in the organisation's Owners team");
    }
}

void mb_access_judge_rights(const MbAccess *access, bool has_workflows, GPtrArray *findings)
{
    if (access->is_app)
        mb_checkup_add(findings, MB_HEALTH_OK, "credentials", "the App signs in, and is installed here");
    else if (access->login)
        mb_checkup_add(findings, MB_HEALTH_OK, "credentials", "signed in as %s", access->login);
    else
        mb_checkup_add(findings, MB_HEALTH_OK, "credentials", "the forge accepts the token");
    if (!access->is_app)
        judge_role(access, findings);
    judge_scopes(access, has_workflows, findings);
}

void mb_access_judge_clock(const MbAccess *access, GPtrArray *findings)
{
    if (!access->knows_time) {
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "clock", "no reply of the forge has told its time");
    } else if (ABS(access->skew) < NOTABLE_SKEW_S) {
        mb_checkup_add(findings, MB_HEALTH_OK, "clock", "within %d s of the forge's", NOTABLE_SKEW_S);
    } else {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "clock",
                       "%" PRId64 " s %s the forge's, so commits' dates and schedules are off", ABS(access->skew),
                       access->skew > 0 ? "behind" : "ahead of");
        mb_checkup_advise(findings, "keep this machine's time by NTP, as with `timedatectl set-ntp true`");
    }
}

void mb_access_judge_merging(const MbAccess *access, GPtrArray *findings)
{
    guint before = findings->len;
    if (access->is_archived) {
        mb_checkup_add(findings, MB_HEALTH_FAULT, "merging", "the repository is archived");
        mb_checkup_advise(findings, "unarchive it in its settings");
    }
    if (access->has_pulls == MB_FACT_NO) {
        mb_checkup_add(findings, MB_HEALTH_FAULT, "merging", "pull requests are turned off");
        mb_checkup_advise(findings, "turn them on in the repository's settings");
        return;
    }
    if (access->allows_merge_commits == MB_FACT_HIDDEN) {
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "merging", "only a writer may see the merge settings");
    } else if (access->allows_merge_commits == MB_FACT_NO) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "merging",
                       "merge commits are not allowed, so a person can only squash or rebase a forward, which "
                       "loses its history");
        mb_checkup_advise(findings, "allow merge commits in the repository's settings");
    }
    if (!access->notices_landing) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "merging", "the bot's pull requests end as closed, not merged");
        mb_checkup_advise(findings, "allow \"fast-forward only\" or \"manually merged\" in the repository's settings");
    }
    if (findings->len == before)
        mb_checkup_add(findings, MB_HEALTH_OK, "merging", "merge commits are allowed");
}

static void judge_subscriptions(const MbAccess *access, const char *who, GStrv events, GPtrArray *findings)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    for (const char *const *event = access->is_gitea ? gitea_events : github_events; *event; event++)
        if (!holds(events, *event) && !holds(events, "*"))
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", *event);
    if (missing->len == 0) {
        mb_checkup_add(findings, MB_HEALTH_OK, "webhook", "%s has all events", who);
        return;
    }
    mb_checkup_add(findings, MB_HEALTH_WARNING, "webhook", "%s lacks the events %s", who, missing->str);
    mb_checkup_advise(findings, "subscribe to them, or the server reacts late or not at all");
}

static void judge_hook(const MbAccess *access, const MbHookFacts *hook, GPtrArray *findings)
{
    g_autofree char *who = g_strdup_printf("webhook %" PRId64, hook->id);
    if (!hook->is_active) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "webhook", "%s is not active", who);
        mb_checkup_advise(findings, "turn it on in the repository's settings");
    } else if (hook->last_status >= FIRST_FAILING_STATUS) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "webhook", "the last delivery of %s got status %d", who,
                       hook->last_status);
        mb_checkup_advise(findings, "check its address, and that its secret is the server's");
    }
    judge_subscriptions(access, who, hook->events, findings);
}

void mb_access_judge_events(const MbAccess *access, bool has_server, GPtrArray *findings)
{
    if (access->events) {
        judge_subscriptions(access, "the App", access->events, findings);
    } else if (access->hooks && access->hooks->len > 0) {
        for (guint i = 0; i < access->hooks->len; i++)
            judge_hook(access, &g_array_index(access->hooks, MbHookFacts, i), findings);
    } else if (has_server && access->hooks) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "webhook", "the repository has no webhook that ends in /webhook");
        mb_checkup_advise(findings, "add one with the server's secret, unless the organisation has it");
    } else if (has_server) {
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "webhook", "these credentials may not see the webhooks");
    }
}
