/* Reads what protects a branch on Gitea.
 *
 * Only a repository's admin may read the rule. A writer is told the approvals, the checks and what it may do itself,
 * but not whether other writers may do the same: where that matters, the bot takes its right for a privilege.
 *
 * A protected branch never comes out as guarded by checks alone, so the bot does not push on its own reading of the
 * statuses: Gitea has the last word. */
#include "bot/forge/gitea.h"

static bool has(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static bool has_text(const json_t *object, const char *key)
{
    const char *text = mb_json_get_text(object, key);
    return text && *text;
}

/* With checks turned on and none named, all must pass. */
static GStrv read_checks(const json_t *branch)
{
    const json_t *contexts = json_object_get(branch, "status_check_contexts");
    g_autoptr(GStrvBuilder) checks = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(contexts); i++) {
        if (json_is_string(json_array_get(contexts, i)))
            g_strv_builder_add(checks, json_string_value(json_array_get(contexts, i)));
    }
    if (json_array_size(contexts) == 0)
        g_strv_builder_add(checks, "*");
    return g_strv_builder_end(checks);
}

static unsigned rules_for_writer(const json_t *branch, const MbProtection *known)
{
    unsigned rules = has(branch, "user_can_push") ? MB_RULE_UNKNOWN : MB_RULE_PULL_REQUEST;
    /* With no approvals needed, a list of who may merge could be all that keeps other writers out. */
    return rules | (!has(branch, "user_can_merge") || known->approvals == 0 ? MB_RULE_RESTRICTED : 0);
}

static unsigned rules_for_admin(const json_t *rule, const MbProtection *known)
{
    unsigned rules = has(rule, "require_signed_commits") ? MB_RULE_SIGNATURES : 0;
    if (has(rule, "enable_merge_whitelist"))
        rules |= MB_RULE_RESTRICTED;
    if (has_text(rule, "protected_file_patterns"))
        rules |= MB_RULE_UNKNOWN;
    bool guards_pushes = (!has(rule, "enable_push") || has(rule, "enable_push_whitelist")) &&
                         !has_text(rule, "unprotected_file_patterns");
    if (guards_pushes)
        return rules | MB_RULE_PULL_REQUEST;
    /* Writers can get round this rule, so it vouches for no source. The bot still keeps to what it asks. */
    bool asks = rules || known->approvals > 0 || known->checks || has_text(rule, "unprotected_file_patterns");
    return asks ? rules | MB_RULE_UNKNOWN : 0;
}

/* Stores NULL in *rule if the token may not read it. Gitea names it to admins only. */
static bool read_rule(MbForge *forge, const json_t *branch, json_t **rule, GError **error)
{
    if (!has_text(branch, "effective_branch_protection_name"))
        return true;
    g_autofree char *name = mb_rest_escape(mb_json_get_text(branch, "effective_branch_protection_name"));
    g_autofree char *path = g_strconcat("/branch_protections/", name, NULL);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (!reply)
        return false;
    if (reply->status == MB_REPLY_FORBIDDEN || reply->status == MB_REPLY_NOT_FOUND)
        return true;
    if (!mb_reply_check(reply, error))
        return false;
    if (!json_is_boolean(json_object_get(reply->json, "enable_push")))
        return mb_reply_fail_nonsense(reply, "a branch protection rule", error);
    *rule = json_incref(reply->json);
    return true;
}

/* Nothing is cached: the call that would check a cache tells nearly everything. */
bool mb_gitea_read_protection(MbForge *forge, const char *branch, bool fresh G_GNUC_UNUSED, MbProtection *protection,
                              GError **error)
{
    g_autofree char *name = mb_rest_escape(branch);
    g_autofree char *path = g_strconcat("/branches/", name, NULL);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (!mb_reply_check(reply, error))
        return false;
    const json_t *json = reply->json;
    if (!json_is_boolean(json_object_get(json, "protected")))
        return mb_reply_fail_nonsense(reply, "a branch", error);
    if (!has(json, "protected")) {
        *protection = (MbProtection){ 0 };
        return true;
    }
    g_autoptr(json_t) rule = NULL;
    MbLanding landing;
    if (!read_rule(forge, json, &rule, error) || !mb_gitea_read_landing(forge, &landing, error))
        return false;

    json_int_t approvals = json_integer_value(json_object_get(json, "required_approvals"));
    MbProtection found = { .approvals = (unsigned)CLAMP(approvals, 0, G_MAXINT) };
    if (has(json, "enable_status_check")) {
        found.checks = read_checks(json);
        found.rules |= MB_RULE_CHECKS;
    }
    found.rules |= rule ? rules_for_admin(rule, &found) : rules_for_writer(json, &found);
    if (!landing.can_merge && !landing.can_fast_forward)
        found.rules |= MB_RULE_NO_MERGE_METHOD;
    found.binding = has(json, "user_can_push") ? found.rules & MB_RULE_SIGNATURES : found.rules;
    *protection = found;
    return true;
}
