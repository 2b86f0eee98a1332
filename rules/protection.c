/* Chooses the way into a protected branch. The bot is no way round review: a right to bypass is used only for a
 * source whose commits have passed the same gates. */
#include "rules/protection.h"

#include <string.h>

/* The rules that decide whose work gets in, as opposed to what a commit must look like. */
#define GATES                                                                                                          \
    (MB_RULE_PULL_REQUEST | MB_RULE_CHECKS | MB_RULE_MERGE_QUEUE | MB_RULE_RESTRICTED | MB_RULE_CODE_OWNERS |          \
     MB_RULE_UNKNOWN)

#define LINEAR_ADVICE                                                                                                  \
    "the rule \"Require linear history\" bans merge commits; turn it off for this branch, or let the bot bypass it"
#define SIGNATURE_ADVICE                                                                                               \
    "the rule \"Require signed commits\" bans the bot's unsigned merge; turn it off for this branch, or let the bot "  \
    "bypass it"

const char *mb_method_get_name(MbMethod method)
{
    static const char *const names[] = { [MB_METHOD_AUTO] = "auto",
                                         [MB_METHOD_MERGE] = "merge",
                                         [MB_METHOD_SQUASH] = "squash",
                                         [MB_METHOD_REBASE] = "rebase" };
    return names[method];
}

void mb_protection_clear(MbProtection *protection)
{
    g_strfreev(protection->checks);
    *protection = (MbProtection){ 0 };
}

bool mb_protection_is_as_strict(const MbProtection *source, const MbProtection *target)
{
    if ((target->rules & MB_RULE_UNKNOWN) || (source->anyone_may_create && (target->rules & GATES)) ||
        (target->rules & GATES & ~source->rules) || source->approvals < target->approvals)
        return false;
    for (char **check = target->checks; check && *check; check++)
        if (!source->checks || !g_strv_contains((const char *const *)source->checks, *check))
            return false;
    return true;
}

static bool can_bypass(const MbProtection *target)
{
    return !(target->binding & ~MB_RULE_NO_MERGE_METHOD);
}

bool mb_protection_needs_source(const MbProtection *target, MbBypass bypass)
{
    return bypass == MB_BYPASS_PROTECTED_SOURCE && (target->rules & GATES) &&
           (can_bypass(target) || (target->rules & MB_RULE_RESTRICTED));
}

char *mb_protection_describe_wait(const MbProtection *target)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_null_terminated(0, g_free, true);
    if (target->checks && target->checks[0]) {
        g_autofree char *names = g_strjoinv(", ", target->checks);
        g_ptr_array_add(parts, g_strdup_printf("required checks (%s)", names));
    }
    if (target->approvals > 0)
        g_ptr_array_add(parts, g_strdup_printf("%u approval%s", target->approvals, target->approvals > 1 ? "s" : ""));
    if (target->rules & MB_RULE_CODE_OWNERS)
        g_ptr_array_add(parts, g_strdup("the code owners"));
    if (target->rules & MB_RULE_MERGE_QUEUE)
        g_ptr_array_add(parts, g_strdup("the merge queue"));
    return parts->len > 0 ? g_strjoinv(" and ", (char **)parts->pdata) : g_strdup("the branch's rules to be met");
}

static MbWay because(MbWay way, const char *why, char **reason)
{
    *reason = g_strdup(why);
    return way;
}

MbWay mb_protection_choose_way(const MbProtection *target, const MbProtection *source, MbBypass bypass, char **reason)
{
    unsigned obstacles = target->rules & ~MB_RULE_NO_MERGE_METHOD;
    bool trusted = bypass == MB_BYPASS_ALWAYS ||
                   (bypass == MB_BYPASS_PROTECTED_SOURCE && mb_protection_is_as_strict(source, target));

    if (trusted && can_bypass(target))
        obstacles = 0;

    if (obstacles & MB_RULE_LINEAR_HISTORY)
        return because(MB_WAY_NONE, LINEAR_ADVICE " and protect the source as well", reason);
    if (obstacles & MB_RULE_SIGNATURES)
        return because(MB_WAY_NONE, SIGNATURE_ADVICE " and protect the source as well", reason);
    if ((obstacles & ~MB_RULE_CHECKS) && (target->rules & MB_RULE_NO_MERGE_METHOD))
        return because(MB_WAY_NONE,
                       "pull requests may only be squashed or rebased, which would lose the source's history; "
                       "allow merge commits in the repository's settings, the branch's rules and its merge queue",
                       reason);
    if ((obstacles & MB_RULE_RESTRICTED) && !trusted)
        return because(MB_WAY_PERSON, "only listed people may update it, and the source is not guarded alike", reason);

    *reason = mb_protection_describe_wait(target);
    if (obstacles & MB_RULE_MERGE_QUEUE)
        return MB_WAY_QUEUE;
    if (obstacles == MB_RULE_CHECKS)
        return MB_WAY_CHECKED_PUSH;
    return obstacles ? MB_WAY_MERGE_CALL : MB_WAY_PUSH;
}

const char *mb_protection_advise(const char *refusal)
{
    static const struct {
        const char *says;
        const char *advice;
    } known[] = {
        { "create or update workflow", "the merge changes .github/workflows; give the token or App the `workflows` "
                                       "permission (GITHUB_TOKEN can never hold it)" },
        { "must not contain merge commits", LINEAR_ADVICE },
        { "verified signatures", SIGNATURE_ADVICE },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (strcasestr(refusal, known[i].says))
            return known[i].advice;
    return NULL;
}
