/* Blocks releases on the live branches, or lifts a block. */
#include "bot/jobs/compat/block.h"

#include "bot/jobs/compat/past.h"
#include "bot/jobs/retry.h"
#include "rules/compat/impose.h"

#define BLOCK_HEADS "block"

typedef struct Job Job;
struct Job {
    MbProject *project;
    MbManifests *manifests;
    bool (*act)(const Job *job, MbTip branch, MbResult *result, GError **error);
    const char *subject;
    const GPtrArray *rules; /* to impose, or to remove */
    const GPtrArray *keep;
    bool is_for_one_branch;
    bool is_unasked;
};

static bool is_default(const Job *job, MbTip branch)
{
    return g_strcmp0(branch.name, job->project->default_branch) == 0;
}

static bool try_branch(const Job *job, const char *name, MbResult *result, GError **error)
{
    MbTip branch = { .name = name };
    if (!mb_repo_branch_tip(job->project->repo, name, &branch.tip, error))
        return false;
    if (!mb_oid_is_set(branch.tip))
        return mb_result_set(result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "the branch has been deleted");
    return job->act(job, branch, result, error);
}

static MbResult *visit(const Job *job, const char *name)
{
    for (MbRetry retry = { .project = job->project };;) {
        g_autoptr(MbResult) result = mb_result_new(job->subject, name);
        try_branch(job, name, result, &retry.error);
        if (mb_retry_again(&retry, result))
            continue;
        if (job->project->dry_run)
            result->commit = MB_NO_OID;
        return g_steal_pointer(&result);
    }
}

static GPtrArray *visit_all(Job job, const GPtrArray *branches, MbBlockOptions options)
{
    g_autoptr(MbManifests) manifests = mb_manifests_new(job.project->repo, job.project->config);
    job.manifests = manifests;
    job.is_for_one_branch = options.branch != NULL;
    GPtrArray *results = g_ptr_array_new_with_free_func((GDestroyNotify)mb_result_free);
    for (guint i = 0; i < branches->len; i++) {
        MbResult *result = visit(&job, ((const MbRef *)branches->pdata[i])->name);
        g_ptr_array_add(results, result);
        if (options.on_result)
            options.on_result(result, options.data);
    }
    return results;
}

static bool offer_unasked(MbProposal *proposal, const MbPins *pins, MbPinWords words, MbResult *result, GError **error)
{
    if (proposal->pull) { /* new words would be a new commit, which loses its reviews and checks */
        result->pull_number = proposal->pull->number;
        result->pull_url = g_strdup(proposal->pull->url);
        return mb_result_set(result, MB_STATUS_PROPOSED, proposal->head_tip, "it is proposed already");
    }
    if (proposal->declined)
        return mb_result_set(result, MB_STATUS_CONFLICT, MB_NO_OID, "a person has closed its pull request");
    g_autoptr(GPtrArray) open = mb_pins_list_open(proposal->project, error);
    if (open && open->len >= proposal->project->config->compat.limit)
        return mb_pins_wait_for_room(proposal->project, result);
    return open && mb_pins_offer(proposal, pins, words, result, error);
}

static bool block_branch(const Job *job, MbTip branch, MbResult *result, GError **error)
{
    const MbPinRule *rule = job->rules->pdata[0];
    g_autoptr(MbPins) pins =
        mb_pins_work_out(job->manifests, (MbPinRequest){ .branch = branch, .impose = job->rules }, error);
    if (!pins)
        return false;
    bool is_possible = pins->has_changed || (pins->clashes->len == 0 && !pins->is_obstructed);
    if (is_default(job, branch) && is_possible && !mb_pins_record(pins, job->project->repo, rule, rule, error))
        return false;

    const MbPinWords words = { "Block", job->subject, "This keeps the following releases from being installed.",
                               job->rules, false };
    g_autoptr(MbProposal) proposal =
        mb_pins_observe(job->project, BLOCK_HEADS, rule->ban->text, branch, !pins->has_changed, error);
    if (proposal && job->is_unasked && pins->has_changed)
        return offer_unasked(proposal, pins, words, result, error);
    return proposal && mb_pins_offer(proposal, pins, words, result, error);
}

/* What was asked for, over what the recorded rule says already. */
static MbPinRule *complete(const MbPinRule *asked, const MbPinRule *recorded, const char *branch, GError **error)
{
    const MbPinRule *base = recorded ? recorded : asked;
    g_autoptr(MbPinRule) rule = mb_pin_rule_derive(base, base->kind, base->value, error);
    if (!rule)
        return NULL;
    if (!branch)
        g_ptr_array_set_size(rule->branches, 0);
    const char *const details[][2] = {
        { "reason", asked->reason },
        { "link", asked->link },
        { "review", asked->review },
        { "when", asked->when ? asked->when->text : NULL },
        { "branches", recorded && branch && mb_pin_rule_covers_branch(recorded, branch) ? NULL : branch },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++)
        if (details[i][1] && !mb_pin_rule_set(rule, details[i][0], details[i][1], error))
            return NULL;
    return g_steal_pointer(&rule);
}

static GPtrArray *block(MbProject *project, const MbPinRule *asked, MbBlockOptions options, bool is_unasked,
                        GError **error)
{
    g_autoptr(GPtrArray) branches = mb_pins_list_branches(project, options.branch, NULL, error);
    const MbPinRule *recorded = mb_pin_rules_find(project->config->compat.rules, asked);
    g_autoptr(MbPinRule) rule = branches ? complete(asked, recorded, options.branch, error) : NULL;
    if (!rule)
        return NULL;
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    g_ptr_array_add(rules, rule);
    const Job job = {
        .project = project, .act = block_branch, .subject = rule->ban->text, .rules = rules, .is_unasked = is_unasked
    };
    return visit_all(job, branches, options);
}

GPtrArray *mb_block(MbProject *project, const MbPinRule *asked, MbBlockOptions options, GError **error)
{
    return block(project, asked, options, false, error);
}

MbResult *mb_block_unasked(MbProject *project, const MbPinRule *rule, const char *branch, GError **error)
{
    g_autoptr(GPtrArray) results = block(project, rule, (MbBlockOptions){ .branch = branch }, true, error);
    return results ? g_ptr_array_steal_index(results, 0) : NULL;
}

static bool withdraw_block(const Job *job, const MbBan *ban, MbTip branch, GError **error)
{
    g_autoptr(MbProposal) proposal = mb_pins_observe(job->project, BLOCK_HEADS, ban->text, branch, true, error);
    return proposal && mb_proposal_withdraw(proposal, "Closed: the block has been lifted.", error);
}

static bool unblock_branch(const Job *job, MbTip branch, MbResult *result, GError **error)
{
    g_autoptr(GPtrArray) bans = g_ptr_array_new();
    for (guint i = 0; i < job->rules->len; i++) {
        g_ptr_array_add(bans, ((const MbPinRule *)job->rules->pdata[i])->ban);
        if (!withdraw_block(job, bans->pdata[i], branch, error))
            return false;
    }
    g_autoptr(MbPins) pins =
        mb_pins_work_out(job->manifests, (MbPinRequest){ .branch = branch, .lift = bans, .keep = job->keep }, error);
    if (!pins)
        return false;
    /* The newest first, so that each removal meets the text that its recording left. */
    for (guint i = job->rules->len; i-- > 0;) {
        const MbPinRule *rule = job->rules->pdata[i];
        bool is_wider = job->is_for_one_branch && mb_pin_rules_find(job->project->config->compat.rules, rule) &&
                        (rule->branches->len != 1 || !g_str_equal(rule->branches->pdata[0], branch.name));
        if (is_wider)
            mb_pin_notes_add(pins->remarks, "", 0,
                             "the rule %s stays, so a sweep pins this branch again unless the "
                             "rule's branches leave it out",
                             rule->value);
        else if (is_default(job, branch) && !mb_pins_record(pins, job->project->repo, rule, NULL, error))
            return false;
    }

    const MbPinWords words = { "Unblock", job->subject, "This admits the following releases again.", job->rules,
                               false };
    g_autoptr(MbProposal) proposal =
        mb_pins_observe(job->project, "unblock", job->subject, branch, !pins->has_changed, error);
    return proposal && mb_pins_offer(proposal, pins, words, result, error);
}

static bool has_rule_named(const MbConfig *config, const char *package)
{
    for (guint i = 0; i < config->compat.rules->len; i++) {
        const MbPinRule *rule = config->compat.rules->pdata[i];
        if (rule->ban && g_ascii_strcasecmp(rule->ban->package, package) == 0)
            return true;
    }
    return false;
}

/* Another name of a package counts only where no rule has the very name. */
static bool is_meant(const MbBan *ban, const char *what, const MbConfig *config)
{
    g_autoptr(MbBan) one = mb_ban_parse(what, NULL);
    if (one)
        return g_ascii_strcasecmp(one->text, ban->text) == 0;
    g_autofree char *everything = g_strconcat(what, ">=0", NULL);
    g_autoptr(MbBan) all = mb_ban_parse(everything, NULL);
    if (!all || (all->family != MB_FAMILY_ANY && all->family != ban->family))
        return false;
    return g_ascii_strcasecmp(ban->package, all->package) == 0 ||
           (!has_rule_named(config, all->package) && mb_ban_is_of(ban, all->package, config->compat.aliases));
}

/* Adds copies of the configured rules that @what means: its blocks, or else its ceilings and driver rules. */
static bool select_recorded(const MbConfig *config, const char *what, bool blocks, GPtrArray *rules, GError **error)
{
    for (guint i = 0; i < config->compat.rules->len; i++) {
        const MbPinRule *rule = config->compat.rules->pdata[i];
        if (!rule->ban || (rule->kind == MB_PIN_BLOCK) != blocks || !is_meant(rule->ban, what, config))
            continue;
        MbPinRule *copy = mb_pin_rule_derive(rule, rule->kind, rule->value, error);
        if (!copy)
            return false;
        g_ptr_array_add(rules, copy);
    }
    return true;
}

static bool is_recorded(const MbConfig *config, const MbBan *ban)
{
    for (guint i = 0; i < config->compat.rules->len; i++) {
        const MbPinRule *rule = config->compat.rules->pdata[i];
        if (rule->ban && g_str_equal(rule->ban->text, ban->text))
            return true;
    }
    return false;
}

/* Adds the blocks that the configuration does not hold: those that are only proposed and, from the history of
 * @branches, those that were made on one branch or whose rule has gone already. */
static bool select_unrecorded(MbProject *project, const char *what, const GPtrArray *branches, GPtrArray *rules,
                              GError **error)
{
    g_autoptr(GPtrArray) bans = g_ptr_array_new_with_free_func((GDestroyNotify)mb_ban_free);
    g_autoptr(GPtrArray) all = mb_repo_list_branches(project->repo, error);
    if (!all)
        return false;
    for (guint i = 0; i < all->len; i++) {
        const MbRef *head = all->pdata[i];
        if (g_str_has_prefix(head->name, MB_BOT_BRANCH_PREFIX BLOCK_HEADS "/") &&
            !mb_pins_collect_bans(project->repo, (MbRange){ .tip = head->commit, .limit = 1 }, bans, error))
            return false;
    }
    MbOid searched = MB_NO_OID;
    for (guint i = 0; i < branches->len; i++) {
        const MbRange unseen = { .tip = ((const MbRef *)branches->pdata[i])->commit, .hidden = { searched } };
        if (!mb_pins_collect_bans(project->repo, unseen, bans, error))
            return false;
        searched = unseen.tip;
    }
    for (guint i = 0; i < bans->len; i++) {
        const MbBan *ban = bans->pdata[i];
        if (!is_meant(ban, what, project->config) || is_recorded(project->config, ban))
            continue;
        MbPinRule *rule = mb_pin_rule_new(MB_PIN_BLOCK, ban->text, error);
        if (!rule)
            return false;
        g_ptr_array_add(rules, rule);
    }
    return true;
}

GPtrArray *mb_unblock(MbProject *project, const char *what, MbBlockOptions options, GError **error)
{
    const MbConfig *config = project->config;
    g_autoptr(GPtrArray) branches = mb_pins_list_branches(project, options.branch, NULL, error);
    g_autoptr(GPtrArray) rules = mb_pin_rules_new();
    if (!branches || !select_recorded(config, what, true, rules, error) ||
        !select_unrecorded(project, what, branches, rules, error) ||
        (rules->len == 0 && !select_recorded(config, what, false, rules, error)))
        return NULL;
    if (rules->len == 0) {
        mb_fail(error, MB_ERROR_CONFIG, "no rule blocks '%.100s'; compat.rules on the default branch lists them", what);
        return NULL;
    }

    g_autoptr(GPtrArray) keep = g_ptr_array_new();
    for (guint i = 0; i < config->compat.rules->len; i++)
        if (!mb_pin_rules_find(rules, config->compat.rules->pdata[i]))
            g_ptr_array_add(keep, config->compat.rules->pdata[i]);
    const MbBan *first = ((const MbPinRule *)rules->pdata[0])->ban;
    const char *subject = rules->len == 1 ? first->text : first->package;
    return visit_all(
        (Job){ .project = project, .act = unblock_branch, .subject = subject, .rules = rules, .keep = keep }, branches,
        options);
}
