/* Offers one branch what the rules ask of it and it does not have yet. */
#include "bot/jobs/compat/sweeping.h"
#include "rules/compat/impose.h"

typedef struct {
    MbSweep *sweep;
    MbTip branch;
    GPtrArray *impose;  /* borrows MbPinRules */
    GPtrArray *news;    /* those of them that change something */
    GPtrArray *clashes; /* of MbPinNote */
    char *carrier;      /* the head that brings a rule which is left to it */
} Choice;

static void choice_clear(Choice *choice)
{
    g_ptr_array_unref(choice->impose);
    g_ptr_array_unref(choice->news);
    g_ptr_array_unref(choice->clashes);
    g_free(choice->carrier);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Choice, choice_clear)

static MbPins *work_out(const Choice *choice, GError **error)
{
    const MbSweep *sweep = choice->sweep;
    g_autoptr(GPtrArray) lift = g_ptr_array_new();
    for (guint i = 0; i < sweep->former->len; i++)
        g_ptr_array_add(lift, ((MbPinRule *)sweep->former->pdata[i])->ban);
    const MbPinRequest request = {
        .branch = choice->branch, .lift = lift, .keep = sweep->rules, .impose = choice->impose
    };
    return mb_pins_work_out(sweep->manifests, request, error);
}

/* Counts the dependencies that keep @ban out, in those of @files that are not among the @others. */
static unsigned count_pins(const MbSweep *sweep, const MbBan *ban, const GPtrArray *files, GPtrArray *others)
{
    unsigned count = 0;
    for (guint i = 0; i < files->len; i++) {
        const MbManifest *file = files->pdata[i];
        if (g_ptr_array_find(others, file, NULL))
            continue;
        for (guint k = 0; k < file->dependencies->len; k++)
            count += mb_sweep_names(sweep, ban, file->dependencies->pdata[k]) &&
                     mb_ban_is_kept_out(ban, file->dependencies->pdata[k]);
    }
    return count;
}

/* Stores the head of an open pull request of `block` that brings @rule to the branch, or NULL. */
static bool find_carrier(const Choice *choice, MbPinRule *rule, const char **head, GError **error)
{
    const MbSweep *sweep = choice->sweep;
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, rule);
    *head = NULL;
    for (guint i = 0; i < sweep->open->len && !*head; i++) {
        const MbOpenPin *pin = sweep->open->pdata[i];
        if (!g_str_has_prefix(pin->head, MB_BOT_BRANCH_PREFIX "block/") ||
            !g_str_equal(pin->target, choice->branch.name))
            continue;
        const MbPinRequest request = { .branch = { pin->target, pin->tip }, .impose = only };
        g_autoptr(MbPins) pins = mb_pins_work_out(sweep->manifests, request, error);
        if (!pins)
            return false;
        *head = pins->has_changed ? NULL : pin->head;
    }
    return true;
}

static bool was_eased(const MbSweep *sweep, const MbPinRule *rule)
{
    for (guint i = 0; i < sweep->former->len; i++)
        if (g_ascii_strcasecmp(((const MbPinRule *)sweep->former->pdata[i])->ban->package, rule->ban->package) == 0)
            return true;
    return false;
}

/* Of the rules that bring new pins into @tree, drops those that `block` is bringing and those that clash. */
static bool choose(Choice *choice, MbOid tree, GError **error)
{
    MbSweep *sweep = choice->sweep;
    g_autoptr(GPtrArray) before = mb_manifests_list(sweep->manifests, choice->branch.tip, error);
    g_autoptr(GPtrArray) after = before ? mb_manifests_list(sweep->manifests, tree, error) : NULL;
    for (guint i = 0; after && i < sweep->rules->len; i++) {
        MbPinRule *rule = sweep->rules->pdata[i];
        if (!rule->ban || !mb_pin_rule_covers_branch(rule, choice->branch.name))
            continue;
        bool is_new = count_pins(sweep, rule->ban, after, before) > count_pins(sweep, rule->ban, before, after);
        const char *carrier = NULL;
        guint known = choice->clashes->len;
        if (is_new && !find_carrier(choice, rule, &carrier, error))
            return false;
        if (is_new && !carrier && mb_ban_is_open_ended(rule->ban))
            mb_sweep_check_floors(sweep, before, rule, choice->clashes);
        if (carrier && !choice->carrier)
            choice->carrier = g_strdup(carrier);
        if (carrier || choice->clashes->len > known)
            g_ptr_array_remove(choice->impose, rule);
        else if (is_new || was_eased(sweep, rule))
            g_ptr_array_add(choice->news, rule);
    }
    return after != NULL;
}

bool mb_sweep_apply_rules(MbSweep *sweep, MbTip branch, G_GNUC_UNUSED const void *data, MbResult *result,
                          GError **error)
{
    g_auto(Choice) choice = {
        sweep, branch, g_ptr_array_copy(sweep->rules, NULL, NULL), g_ptr_array_new(), mb_pin_notes_new(), NULL
    };
    unsigned misses = sweep->misses;
    g_autoptr(MbPins) pins = work_out(&choice, error);
    if (!pins || (pins->has_changed && !choose(&choice, pins->tree, error)))
        return false;
    if (choice.impose->len < sweep->rules->len) {
        mb_pins_free(pins);
        pins = work_out(&choice, error);
    }
    g_autoptr(MbProposal) proposal =
        pins ? mb_pins_observe(sweep->project, "sweep", "rules", branch, !pins->has_changed, error) : NULL;
    if (!proposal)
        return false;
    g_ptr_array_extend_and_steal(pins->clashes, g_ptr_array_ref(choice.clashes));
    bool is_checked = sweep->misses == misses;
    if (!is_checked)
        mb_sweep_skip(sweep, "the check of a new cap on '%s' against other packages' floors, so a person merges it",
                      branch.name);
    const MbPinWords words = { "Apply", "the rules on releases", NULL, choice.news, is_checked };
    if (!mb_sweep_offer(sweep, proposal, pins, words, result, error))
        return false;
    if (result->status == MB_STATUS_UP_TO_DATE && choice.carrier)
        mb_result_set(result, MB_STATUS_WAITING, MB_NO_OID, "waits for '%s' to be merged", choice.carrier);
    return true;
}
