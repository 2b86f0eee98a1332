/* Finds which rules a sweep imposes, and which former ones it takes out, from the default branch's configuration as it
 * is, was and is about to be. */
#include "bot/git/history.h"
#include "bot/git/tree.h"
#include "bot/jobs/compat/sweeping.h"

enum {
    HISTORY_LIMIT = 1000
};

/* Stores the configuration that @commit has, unless that is the file *last, or there is no valid one. */
static bool read_config(MbRepo *repo, MbOid commit, MbOid *last, MbConfig **config, GError **error)
{
    const char *path = NULL;
    MbEntry entry;
    if (!mb_project_find_config(repo, commit, &path, &entry, error))
        return false;
    if (!mb_entry_is_file(entry) || mb_oid_equal(entry.id, *last))
        return true;
    *last = entry.id;
    g_autoptr(GBytes) text = mb_blob_read(repo, entry.id, MB_CONFIG_SIZE_LIMIT, NULL);
    *config = text ? mb_config_parse(path, text, NULL) : NULL;
    return true;
}

/* `unblock` may have reached an older branch already, where a sweep must not undo it. */
static bool pass_over_unblocked(MbSweep *sweep, const MbOpenPin *unblock, GError **error)
{
    MbRepo *repo = sweep->project->repo;
    g_autoptr(MbCommit) commit = mb_commit_read(repo, unblock->tip, error);
    g_autoptr(MbConfig) before = NULL;
    g_autoptr(MbConfig) after = NULL;
    MbOid last = MB_NO_OID;
    if (!commit || (commit->parent_count > 0 && !read_config(repo, commit->parents[0], &last, &before, error)) ||
        !read_config(repo, commit->id, &last, &after, error))
        return false;
    for (guint i = sweep->rules->len; before && after && i-- > 0;) {
        const MbPinRule *rule = sweep->rules->pdata[i];
        if (mb_pin_rules_find(before->compat.rules, rule) && !mb_pin_rules_find(after->compat.rules, rule)) {
            mb_sweep_skip(sweep, "the rule %s, which '%s' is about to lift", rule->value, unblock->head);
            g_ptr_array_remove_index(sweep->rules, i);
        }
    }
    return true;
}

static bool was_replaced(const MbSweep *sweep, const MbPinRule *old)
{
    if (!mb_rule_invites_probes(old) || mb_pin_rules_find(sweep->project->config->compat.rules, old) ||
        mb_pin_rules_find(sweep->former, old))
        return false;
    for (guint i = 0; i < sweep->rules->len; i++) {
        const MbPinRule *rule = sweep->rules->pdata[i];
        if (rule->kind == old->kind && g_ascii_strcasecmp(rule->ban->package, old->ban->package) == 0)
            return true;
    }
    return false;
}

static bool find_former(MbSweep *sweep, MbOid tip, GError **error)
{
    MbRepo *repo = sweep->project->repo;
    g_autoptr(GPtrArray) commits =
        mb_history_list(repo, (MbRange){ .tip = tip, .first_parent = true, .limit = HISTORY_LIMIT }, error);
    MbOid last = MB_NO_OID;
    for (guint i = 0; commits && i < commits->len; i++) {
        g_autoptr(MbConfig) config = NULL;
        if (!read_config(repo, ((const MbCommit *)commits->pdata[i])->tree, &last, &config, error))
            return false;
        for (guint k = config ? config->compat.rules->len : 0; k-- > 0;)
            if (was_replaced(sweep, config->compat.rules->pdata[k]))
                g_ptr_array_add(sweep->former, g_ptr_array_steal_index(config->compat.rules, k));
    }
    return commits != NULL;
}

bool mb_sweep_find_rules(MbSweep *sweep, GError **error)
{
    MbProject *project = sweep->project;
    sweep->rules = g_ptr_array_new();
    sweep->former = mb_pin_rules_new();
    g_ptr_array_extend(sweep->rules, project->config->compat.rules, NULL, NULL);
    if (!project->default_branch || sweep->rules->len == 0)
        return true;
    bool awaits_block = false;
    for (guint i = 0; i < sweep->open->len; i++) {
        const MbOpenPin *pin = sweep->open->pdata[i];
        if (!g_str_equal(pin->target, project->default_branch))
            continue;
        awaits_block |= g_str_has_prefix(pin->head, MB_BOT_BRANCH_PREFIX "block/");
        if (g_str_has_prefix(pin->head, MB_BOT_BRANCH_PREFIX "unblock/") && !pass_over_unblocked(sweep, pin, error))
            return false;
    }
    /* A block that is not recorded yet may have reached an older branch, where its cap would pass for a former one. */
    if (awaits_block || sweep->options.has_own_config) /* nor does another file replace the committed rules */
        return true;
    MbOid tip;
    return mb_repo_branch_tip(project->repo, project->default_branch, &tip, error) &&
           (!mb_oid_is_set(tip) || find_former(sweep, tip, error));
}
