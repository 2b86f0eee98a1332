/* A sweep's pull requests: how many may be open, and when they may land. */
#include "bot/git/history.h"
#include "bot/git/merge.h"
#include "bot/jobs/compat/sweeping.h"

static void open_pin_free(void *data)
{
    MbOpenPin *pin = data;
    g_free(pin->head);
    g_free(pin->target);
    g_free(pin);
}

static void note_open(GPtrArray *open, const char *head, const char *target, MbOid tip)
{
    MbOpenPin *pin = g_new(MbOpenPin, 1);
    *pin = (MbOpenPin){ g_strdup(head), g_strdup(target), tip };
    g_ptr_array_add(open, pin);
}

void mb_sweep_forget(MbSweep *sweep, const char *head)
{
    for (guint i = sweep->open->len; i-- > 0;)
        if (g_str_equal(((const MbOpenPin *)sweep->open->pdata[i])->head, head))
            g_ptr_array_remove_index(sweep->open, i);
}

static bool is_about_pins(const char *head)
{
    static const char *const prefixes[] = { MB_BOT_BRANCH_PREFIX "block/", MB_BOT_BRANCH_PREFIX "unblock/",
                                            MB_BOT_BRANCH_PREFIX "sweep/", MB_BOT_BRANCH_PREFIX "probe/" };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(head, prefixes[i]))
            return true;
    return false;
}

/* A head's name ends in `--TARGET`, or in that and a number. */
static bool leads_to(const char *head, const char *target)
{
    g_autofree char *ending = g_strconcat("--", target, NULL);
    const char *found = g_strrstr(head, ending);
    const char *rest = found ? found + strlen(ending) : NULL;
    return rest && (!*rest || g_str_has_prefix(rest, "--"));
}

static bool is_open(MbProject *project, const MbRef *head, const MbRef *target, bool *open, GError **error)
{
    bool has_landed = false;
    if (!mb_history_contains(project->repo, target->commit, head->commit, &has_landed, error))
        return false;
    *open = !has_landed && !project->forge;
    if (has_landed || !project->forge)
        return true;
    g_autoptr(GPtrArray) pulls = mb_forge_find_pulls(project->forge, head->name, target->name, error);
    for (guint i = 0; pulls && i < pulls->len; i++)
        *open = *open || ((const MbPull *)pulls->pdata[i])->state == MB_PULL_OPEN;
    return pulls != NULL;
}

GPtrArray *mb_pins_list_open(MbProject *project, GError **error)
{
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(project->repo, error);
    g_autoptr(GPtrArray) pins = g_ptr_array_new_with_free_func(open_pin_free);
    for (guint i = 0; branches && i < branches->len; i++) {
        const MbRef *head = branches->pdata[i];
        for (guint k = 0; is_about_pins(head->name) && k < branches->len; k++) {
            const MbRef *target = branches->pdata[k];
            bool open = false;
            if (leads_to(head->name, target->name) && !is_open(project, head, target, &open, error))
                return NULL;
            if (open)
                note_open(pins, head->name, target->name, head->commit);
        }
    }
    return branches ? g_steal_pointer(&pins) : NULL;
}

bool mb_pins_wait_for_room(const MbProject *project, MbResult *result)
{
    return mb_result_set(result, MB_STATUS_WAITING, MB_NO_OID,
                         "waits for room: compat.limit allows %u open pull requests about pins",
                         project->config->compat.limit);
}

bool mb_sweep_awaits_ci(MbProject *project, bool *awaits, GError **error)
{
    g_autoptr(GPtrArray) branches = mb_repo_list_branches(project->repo, error);
    bool merges = project->config->compat.merge == MB_COMPAT_MERGE_GREEN;
    *awaits = false;
    for (guint i = 0; branches && i < branches->len && !*awaits; i++) {
        const char *name = ((const MbRef *)branches->pdata[i])->name;
        *awaits = g_str_has_prefix(name, MB_BOT_BRANCH_PREFIX "probe/") ||
                  (merges && g_str_has_prefix(name, MB_BOT_BRANCH_PREFIX "sweep/"));
    }
    return branches != NULL;
}

bool mb_sweep_read_ci(const MbProposal *proposal, MbOid tree, MbCi *verdict, GError **error)
{
    MbProject *project = proposal->project;
    *verdict = MB_CI_NONE;
    if (!proposal->pull || proposal->has_people || !mb_oid_is_set(proposal->head_tip))
        return true;
    g_autoptr(MbMerge) merge = mb_merge_commits(project->repo, proposal->target_tip, proposal->head_tip, error);
    if (!merge)
        return false;
    if (!mb_merge_is_clean(merge) || !mb_oid_equal(merge->tree, tree))
        return true;
    g_autoptr(GHashTable) checks = mb_forge_read_checks(project->forge, proposal->head_tip, error);
    g_autoptr(GHashTable) before = NULL;
    if (!checks || (mb_ci_sum(checks, NULL) == MB_CI_GREEN &&
                    !(before = mb_forge_read_checks(project->forge, proposal->target_tip, error))))
        return false;
    *verdict = mb_ci_sum(checks, before);
    return true;
}

bool mb_sweep_offer(MbSweep *sweep, MbProposal *proposal, const MbPins *pins, MbPinWords words, MbResult *result,
                    GError **error)
{
    const MbProject *project = sweep->project;
    bool was_open = project->forge ? proposal->pull != NULL : mb_oid_is_set(proposal->head_tip);
    if (pins->has_changed && !was_open && !proposal->declined && sweep->open->len >= project->config->compat.limit)
        return mb_pins_wait_for_room(project, result);

    bool lands_on_green = words.may_land && pins->has_changed && project->forge &&
                          project->config->compat.merge == MB_COMPAT_MERGE_GREEN && !proposal->has_people &&
                          !proposal->declined && !g_hash_table_contains(sweep->frozen, proposal->target) &&
                          pins->clashes->len + pins->obstacles->len + pins->locks->len == 0;
    MbCi verdict = MB_CI_NONE;
    if (lands_on_green && !mb_sweep_read_ci(proposal, pins->tree, &verdict, error))
        return false;
    words.may_land = verdict == MB_CI_GREEN;
    if (!mb_pins_offer(proposal, pins, words, result, error))
        return false;
    if (lands_on_green && result->status == MB_STATUS_PROPOSED && (verdict == MB_CI_NONE || verdict == MB_CI_PENDING))
        mb_result_set(result, MB_STATUS_WAITING, result->commit, "%s %s; waits for CI", words.verb, words.subject);

    mb_sweep_forget(sweep, proposal->head);
    if (pins->has_changed && !proposal->declined && !mb_status_has_landed(result->status))
        note_open(sweep->open, proposal->head, proposal->target, proposal->head_tip);
    return true;
}
