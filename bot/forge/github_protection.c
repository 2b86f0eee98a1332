/* Reads what protects a branch on GitHub: rulesets, classic protection and the repository's merge settings. */
#include <stdlib.h>

#include "bot/forge/github.h"

enum {
    CACHE_SECONDS = 10 * 60
};

/* The sum of the rules read so far. */
typedef struct {
    unsigned rules;
    unsigned binding;
    unsigned approvals;
    unsigned banned_methods;
    char *ref;        /* the branch's full name */
    bool is_reserved; /* its creation is restricted, or a ruleset names this very branch */
    json_t *checks;   /* an object whose keys are the names */
} Tally;

static const struct {
    const char *type;
    unsigned rule; /* 0: it cannot concern a fast-forward of a branch that exists */
} rule_types[] = {
    { "pull_request", MB_RULE_PULL_REQUEST },
    { "required_status_checks", MB_RULE_CHECKS },
    { "merge_queue", MB_RULE_MERGE_QUEUE },
    { "update", MB_RULE_RESTRICTED },
    { "required_linear_history", MB_RULE_LINEAR_HISTORY },
    { "required_signatures", MB_RULE_SIGNATURES },
    { "creation", 0 },
    { "deletion", 0 },
    { "non_fast_forward", 0 },
    { "branch_name_pattern", 0 },
    { "tag_name_pattern", 0 },
    { "copilot_code_review", 0 },
};

static void add_rules(Tally *tally, unsigned rules, bool binding)
{
    tally->rules |= rules;
    if (binding)
        tally->binding |= rules;
}

/* Items are names, or objects with a context. Returns whether there are any. */
static bool add_checks(Tally *tally, const json_t *checks)
{
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *item = json_array_get(checks, i);
        const char *name = json_is_string(item) ? json_string_value(item) : mb_json_get_text(item, "context");
        if (name)
            json_object_set_new(tally->checks, name, json_true());
    }
    return json_array_size(checks) > 0;
}

static void add_approvals(Tally *tally, const json_t *settings)
{
    json_int_t count = json_integer_value(json_object_get(settings, "required_approving_review_count"));
    if (count > tally->approvals)
        tally->approvals = (unsigned)MIN(count, G_MAXINT);
}

static unsigned banned_methods(const json_t *parameters)
{
    const json_t *names = json_object_get(parameters, "allowed_merge_methods");
    unsigned banned = 0;
    for (MbMethod method = MB_METHOD_MERGE; method <= MB_METHOD_REBASE && json_array_size(names) > 0; method++) {
        banned |= MB_METHOD_BIT(method);
        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *name = json_string_value(json_array_get(names, i));
            if (name && g_ascii_strcasecmp(name, mb_method_get_name(method)) == 0)
                banned &= ~MB_METHOD_BIT(method);
        }
    }
    return banned;
}

static bool forbids_merge_commits(const json_t *parameters)
{
    const char *queue_method = mb_json_get_text(parameters, "merge_method");
    if (queue_method)
        return g_ascii_strcasecmp(queue_method, "merge") != 0;
    return banned_methods(parameters) & MB_METHOD_BIT(MB_METHOD_MERGE);
}

/* Adds the rule's checks and approvals to @tally, and returns its MbRule bits. */
static unsigned read_rule(Tally *tally, const char *type, const json_t *parameters)
{
    unsigned rules = MB_RULE_UNKNOWN;
    for (size_t i = 0; i < G_N_ELEMENTS(rule_types); i++) {
        if (g_str_equal(type, rule_types[i].type))
            rules = rule_types[i].rule;
    }
    add_checks(tally, json_object_get(parameters, "required_status_checks"));
    add_approvals(tally, parameters);
    tally->banned_methods |= banned_methods(parameters);
    if (json_is_true(json_object_get(parameters, "require_code_owner_review")))
        rules |= MB_RULE_CODE_OWNERS;
    if (forbids_merge_commits(parameters))
        rules |= MB_RULE_NO_MERGE_METHOD;
    return rules;
}

static bool names_branch(const json_t *ruleset, const char *ref)
{
    const json_t *names =
        json_object_get(json_object_get(json_object_get(ruleset, "conditions"), "ref_name"), "include");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (g_strcmp0(json_string_value(json_array_get(names, i)), ref) == 0)
            return true;
    return false;
}

/* Asks once for each ruleset: @known maps the paths asked so far to the answer. One that is hidden binds. */
static bool read_bypass(MbForge *forge, json_int_t id, json_t *known, Tally *tally, bool *may_bypass, GError **error)
{
    g_autofree char *path = g_strdup_printf("/rulesets/%" JSON_INTEGER_FORMAT, id);
    if (id > 0 && !json_object_get(known, path)) {
        g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
        if (!mb_common_is_hidden(reply) && !mb_reply_check(reply, error))
            return false;
        if (!mb_common_is_hidden(reply) && !json_is_object(reply->json))
            return mb_reply_fail_nonsense(reply, "a ruleset", error);
        tally->is_reserved |= names_branch(reply->json, tally->ref);
        const char *right = mb_json_get_text(reply->json, "current_user_can_bypass");
        json_object_set_new(known, path, json_boolean(!g_strcmp0(right, "always") || !g_strcmp0(right, "exempt")));
    }
    *may_bypass = json_is_true(json_object_get(known, path));
    return true;
}

static bool read_rulesets(MbForge *forge, const char *branch_part, bool is_protected, bool is_classic, Tally *tally,
                          GError **error)
{
    g_autofree char *path = g_strdup_printf("/rules/branches/%s?per_page=100", branch_part);
    g_autoptr(MbReply) reply = mb_rest_get_all(forge->rest, path, error);
    if (!mb_common_is_hidden(reply) && !mb_reply_check(reply, error))
        return false;

    /* A free plan answers 403, and a server from before rulesets 404. */
    size_t count = mb_common_is_hidden(reply) ? 0 : json_array_size(reply->json);
    if (is_protected && (reply->status == MB_REPLY_FORBIDDEN || (count == 0 && !is_classic)))
        add_rules(tally, MB_RULE_UNKNOWN, true);

    g_autoptr(json_t) known = json_object();
    for (size_t i = 0; i < count; i++) {
        const json_t *rule = json_array_get(reply->json, i);
        const char *type = mb_json_get_text(rule, "type");
        if (!type)
            return mb_reply_fail_nonsense(reply, "a list of rules", error);
        unsigned rules = read_rule(tally, type, json_object_get(rule, "parameters"));
        json_int_t ruleset = json_integer_value(json_object_get(rule, "ruleset_id"));
        bool may_bypass = false;
        if (rules && !read_bypass(forge, ruleset, known, tally, &may_bypass, error))
            return false;
        add_rules(tally, rules, !may_bypass);
        tally->is_reserved |= g_str_equal(type, "creation");
    }
    return true;
}

static const json_t *switch_of(const json_t *protection, const char *name)
{
    return json_object_get(json_object_get(protection, name), "enabled");
}

static unsigned read_classic_checks(Tally *tally, const json_t *protection)
{
    const json_t *required = json_object_get(protection, "required_status_checks");
    if (g_strcmp0(mb_json_get_text(required, "enforcement_level"), "off") == 0)
        return 0;
    bool has_contexts = add_checks(tally, json_object_get(required, "contexts"));
    bool has_checks = add_checks(tally, json_object_get(required, "checks"));
    return has_contexts || has_checks ? MB_RULE_CHECKS : 0;
}

/* Without the right to read the administration settings, only the checks in the branch's @summary show. */
static bool read_classic(MbForge *forge, const char *branch_part, const json_t *summary, bool is_admin, Tally *tally,
                         GError **error)
{
    g_autofree char *path = g_strdup_printf("/branches/%s/protection", branch_part);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (mb_common_is_hidden(reply)) {
        add_rules(tally, MB_RULE_UNKNOWN | read_classic_checks(tally, summary), true);
        return true;
    }
    if (!mb_reply_check(reply, error))
        return false;
    const json_t *json = reply->json;
    if (!json_is_boolean(switch_of(json, "enforce_admins")))
        return mb_reply_fail_nonsense(reply, "a branch's protection", error);

    unsigned rules = read_classic_checks(tally, json);
    const json_t *reviews = json_object_get(json, "required_pull_request_reviews");
    add_approvals(tally, reviews);
    if (json_is_object(reviews))
        rules |= MB_RULE_PULL_REQUEST;
    if (json_is_true(json_object_get(reviews, "require_code_owner_reviews")))
        rules |= MB_RULE_CODE_OWNERS;
    if (json_is_object(json_object_get(json, "restrictions")) || json_is_true(switch_of(json, "lock_branch")))
        rules |= MB_RULE_RESTRICTED;
    if (json_is_true(switch_of(json, "required_linear_history")))
        rules |= MB_RULE_LINEAR_HISTORY;
    if (json_is_true(switch_of(json, "required_signatures")))
        rules |= MB_RULE_SIGNATURES;
    tally->is_reserved |= json_is_true(switch_of(json, "block_creations"));
    add_rules(tally, rules, !is_admin || json_is_true(switch_of(json, "enforce_admins")));
    return true;
}

/* Returns the branch's rules in the form that is cached. */
static json_t *read_anew(MbForge *forge, const char *branch_part, const json_t *branch, GError **error)
{
    g_autoptr(MbReply) repository = mb_rest_get(forge->rest, "", error);
    if (!mb_reply_check(repository, error))
        return NULL;
    if (!mb_json_get_text(repository->json, "full_name")) {
        mb_reply_fail_nonsense(repository, "a repository", error);
        return NULL;
    }
    g_autoptr(json_t) checks = json_object();
    g_autofree char *ref = g_strconcat("refs/heads/", mb_json_get_text(branch, "name"), NULL);
    Tally tally = { .ref = ref, .checks = checks };
    if (json_is_false(json_object_get(repository->json, "allow_merge_commit")))
        add_rules(&tally, MB_RULE_NO_MERGE_METHOD, false);

    const json_t *summary = json_object_get(branch, "protection");
    bool is_protected = json_is_true(json_object_get(branch, "protected")); /* by rulesets alone, too */
    bool is_classic = is_protected && !json_is_false(json_object_get(summary, "enabled"));
    bool is_admin = json_is_true(json_object_get(json_object_get(repository->json, "permissions"), "admin"));
    if (!read_rulesets(forge, branch_part, is_protected, is_classic, &tally, error) ||
        (is_classic && !read_classic(forge, branch_part, summary, is_admin, &tally, error)))
        return NULL;
    return json_pack("{s:i, s:i, s:i, s:O, s:b, s:i}", "rules", (int)tally.rules, "binding", (int)tally.binding,
                     "approvals", (int)tally.approvals, "checks", checks, "reserved", tally.is_reserved, "banned",
                     (int)tally.banned_methods);
}

/* Returns false, and leaves @protection alone, if @rules is NULL or damaged. */
static bool unpack(json_t *rules, MbProtection *protection)
{
    int all = 0;
    int binding = 0;
    int approvals = 0;
    json_t *checks = NULL;
    if (json_unpack(rules, "{s:i, s:i, s:i, s:o}", "rules", &all, "binding", &binding, "approvals", &approvals,
                    "checks", &checks) < 0)
        return false;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (void *check = json_object_iter(checks); check; check = json_object_iter_next(checks, check))
        g_strv_builder_add(names, json_object_iter_key(check));
    *protection = (MbProtection){ .rules = all,
                                  .binding = binding,
                                  .approvals = approvals,
                                  .banned_methods = (unsigned)json_integer_value(json_object_get(rules, "banned")),
                                  .anyone_may_create = !json_is_true(json_object_get(rules, "reserved")) };
    if (json_object_size(checks) > 0)
        protection->checks = g_strv_builder_end(names);
    return true;
}

static void write_cache(MbForge *forge, const char *key, json_t *rules, const json_t *sign)
{
    json_object_set_new(rules, "sign", json_deep_copy(sign));
    char *text = json_dumps(rules, JSON_COMPACT);
    if (text)
        mb_cache_write(forge->cache, key, text, CACHE_SECONDS);
    free(text);
}

bool mb_github_read_protection(MbForge *forge, const char *branch, bool fresh, MbProtection *protection, GError **error)
{
    g_autofree char *branch_part = mb_rest_escape(branch);
    g_autofree char *path = g_strconcat("/branches/", branch_part, NULL);
    g_autoptr(MbReply) reply = mb_rest_get(forge->rest, path, error);
    if (!mb_reply_check(reply, error))
        return false;
    /* The name is checked because a renamed branch redirects to its new one. */
    json_t *is_protected = json_object_get(reply->json, "protected");
    if (!json_is_boolean(is_protected) || g_strcmp0(mb_json_get_text(reply->json, "name"), branch) != 0)
        return mb_reply_fail_nonsense(reply, "that branch", error);

    /* What this one call shows of the rules: while it stays the same, the cached ones are taken to hold. */
    g_autoptr(json_t) sign = json_pack("[O, O?]", is_protected, json_object_get(reply->json, "protection"));
    g_autofree char *key = g_strjoin(" ", "protection", mb_rest_get_identity(forge->rest), branch, NULL);
    g_autofree char *text = fresh ? NULL : mb_cache_read(forge->cache, key);
    g_autoptr(json_t) cached = text ? json_loads(text, 0, NULL) : NULL;
    if (json_equal(json_object_get(cached, "sign"), sign) && unpack(cached, protection)) {
        protection->may_be_stale = json_is_true(is_protected);
        return true;
    }

    g_autoptr(json_t) rules = read_anew(forge, branch_part, reply->json, error);
    if (!unpack(rules, protection))
        return false;
    write_cache(forge, key, rules, sign);
    return true;
}
