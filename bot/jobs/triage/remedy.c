/* The remedies that pull requests and branches share: a re-run and a pin. */
#include <inttypes.h>

#include "bot/jobs/compat/block.h"
#include "bot/jobs/triage/private.h"
#include "rules/compat/impose.h"
#include "rules/text.h"

char *mb_triage_describe_rerun(const MbTriage *triage, const MbRun *run)
{
    return g_strdup_printf("The failed jobs are running again (re-run %u of at most %u).", run->attempt,
                           triage->project->config->triage.reruns);
}

bool mb_triage_rerun(const MbTriage *triage, const MbRun *run, GString *action, GError **error)
{
    g_autofree char *refusal = NULL;
    if (!mb_forge_rerun(triage->project->forge, run, &refusal, error))
        return false;
    g_autofree char *why = refusal ? mb_text_prose(refusal) : NULL;
    g_autofree char *words =
        why ? g_strdup_printf("It was not run again: %s.", why) : mb_triage_describe_rerun(triage, run);
    g_string_append(action, words);
    return true;
}

MbPinRule *mb_triage_make_rule(const MbFinding *finding)
{
    const MbDiagnosis *diagnosis = finding->diagnosis;
    g_autoptr(MbPinRule) rule = NULL;
    if (diagnosis->verdict == MB_VERDICT_DEPENDENCY && diagnosis->block)
        rule = mb_pin_rule_new(MB_PIN_BLOCK, diagnosis->block, NULL);
    else if (diagnosis->verdict == MB_VERDICT_DRIVER && diagnosis->driver)
        rule = mb_pin_rule_new(MB_PIN_CUDA_DRIVER, diagnosis->driver, NULL);
    g_autofree char *reason = mb_triage_summarize(&finding->failure);
    if (!rule || !rule->ban || !mb_pin_rule_set(rule, "reason", reason, NULL))
        return NULL;
    mb_pin_rule_set(rule, "link", finding->failure.url, NULL); /* it does without one that is no plain address */
    return g_steal_pointer(&rule);
}

bool mb_triage_check_result(const MbResult *result, GError **error)
{
    if (result->status != MB_STATUS_FAILED || result->fault == MB_ERROR_CONFIG)
        return true;
    if (result->fault == MB_ERROR_RATE_LIMIT)
        return mb_fail_rate_limit(error, result->retry_time, "%s", result->reason);
    return mb_fail(error, result->fault, "%s: %s", result->target, result->reason);
}

bool mb_triage_pin(const MbTriage *triage, const MbPinRule *rule, const char *branch, GString *action,
                   bool *is_deferred, GError **error)
{
    g_autoptr(MbResult) result = mb_block_unasked(triage->project, rule, branch, error);
    if (!result || !mb_triage_check_result(result, error))
        return false;
    g_autofree char *ban = mb_text_code(rule->ban->text);
    g_autofree char *name = mb_text_code(branch);
    g_autofree char *why = mb_text_prose(result->reason);
    if (result->status == MB_STATUS_PROPOSED && result->pull_number)
        g_string_append_printf(action,
                               "#%" PRId64 " proposes to block %s on %s, and its CI will show whether that helps.",
                               result->pull_number, ban, name);
    else if (result->status == MB_STATUS_UP_TO_DATE)
        g_string_append_printf(action, "Blocking %s would change nothing on %s: %s.", ban, name, why);
    else
        g_string_append_printf(action, "No block of %s is proposed on %s: %s.", ban, name, why);
    *is_deferred = *is_deferred || result->status == MB_STATUS_WAITING;
    return true;
}

bool mb_triage_has_pin(const MbTriage *triage, const MbPinRule *rule, MbTip commit, bool *has_pin, GError **error)
{
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    g_ptr_array_add(rules, (MbPinRule *)rule);
    g_autoptr(MbPins) pins =
        mb_pins_work_out(triage->manifests, (MbPinRequest){ .branch = commit, .impose = rules }, error);
    if (pins)
        *has_pin = !pins->has_changed && pins->clashes->len == 0 && !pins->is_obstructed;
    return pins != NULL;
}

/* What one commit requires, as texts to compare. */
typedef struct {
    GString *named;  /* the requirements of one package */
    GString *others; /* the rest */
    GString *opaque; /* lock files and manifests that cannot be read, which may hold anything */
} Requirements;

static void clear_requirements(Requirements *requirements)
{
    g_string_free(requirements->named, true);
    g_string_free(requirements->others, true);
    g_string_free(requirements->opaque, true);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Requirements, clear_requirements)

static Requirements new_requirements(void)
{
    return (Requirements){ g_string_new(NULL), g_string_new(NULL), g_string_new(NULL) };
}

static bool list_requirements(const MbTriage *triage, const MbBan *ban, MbOid commit, Requirements found,
                              GError **error)
{
    GHashTable *aliases = triage->project->config->compat.aliases;
    g_autoptr(GPtrArray) files = mb_manifests_list(triage->manifests, commit, error);
    for (guint i = 0; files && i < files->len; i++) {
        const MbManifest *file = files->pdata[i];
        if (file->refresh || file->fault)
            g_string_append(found.opaque, file->entry.id.hex);
        for (guint k = 0; k < file->dependencies->len; k++) {
            const MbDependency *dependency = file->dependencies->pdata[k];
            g_string_append_printf(mb_ban_names(ban, dependency, aliases) ? found.named : found.others, "%s %s %s\n",
                                   file->path, dependency->name, dependency->range);
        }
    }
    return files != NULL;
}

/* A package that no manifest names comes with some other, so then any change of requirements counts. */
bool mb_triage_changes_requirement(const MbTriage *triage, const MbPinRule *rule, MbOid before, MbOid after,
                                   bool *changes, GError **error)
{
    g_auto(Requirements) old = new_requirements();
    g_auto(Requirements) new = new_requirements();
    if (!list_requirements(triage, rule->ban, before, old, error) ||
        !list_requirements(triage, rule->ban, after, new, error))
        return false;
    *changes = !g_string_equal(old.named, new.named) || !g_string_equal(old.opaque, new.opaque) ||
               (new.named->len == 0 && !g_string_equal(old.others, new.others));
    return true;
}
