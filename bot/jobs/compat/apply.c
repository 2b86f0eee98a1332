/* Offers one branch what the rules ask of it and it does not have yet. */
#include "bot/jobs/compat/sweeping.h"

static bool would_change(MbSweep *sweep, MbTip branch, const MbPinRule *rule, bool *changes, GError **error)
{
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, (void *)rule);
    g_autoptr(MbPins) pins =
        mb_pins_work_out(sweep->manifests, (MbPinRequest){ .branch = branch, .impose = only }, error);
    *changes = pins && pins->has_changed;
    return pins != NULL;
}

/* Stores the head of an open pull request of `block` that brings @rule to @branch, or NULL. */
static bool find_carrier(MbSweep *sweep, const char *branch, const MbPinRule *rule, const char **head, GError **error)
{
    *head = NULL;
    for (guint i = 0; i < sweep->open->len && !*head; i++) {
        const MbOpenPin *pin = sweep->open->pdata[i];
        bool lacks_it = true;
        if (g_str_has_prefix(pin->head, MB_BOT_BRANCH_PREFIX "block/") && g_str_equal(pin->target, branch) &&
            !would_change(sweep, (MbTip){ branch, pin->tip }, rule, &lacks_it, error))
            return false;
        *head = lacks_it ? NULL : pin->head;
    }
    return true;
}

typedef struct {
    GPtrArray *impose;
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

static bool was_eased(const MbSweep *sweep, const MbPinRule *rule)
{
    for (guint i = 0; i < sweep->former->len; i++)
        if (g_ascii_strcasecmp(((const MbPinRule *)sweep->former->pdata[i])->ban->package, rule->ban->package) == 0)
            return true;
    return false;
}

static bool choose(MbSweep *sweep, MbTip branch, MbPinRule *rule, Choice *choice, GError **error)
{
    bool is_new = false;
    const char *carrier = NULL;
    if (!would_change(sweep, branch, rule, &is_new, error) ||
        (is_new && !find_carrier(sweep, branch.name, rule, &carrier, error)))
        return false;
    if (carrier) {
        g_free(choice->carrier);
        choice->carrier = g_strdup(carrier);
        return true;
    }
    guint known = choice->clashes->len;
    if (is_new && mb_ban_is_open_ended(rule->ban)) {
        g_autoptr(GPtrArray) files = mb_manifests_list(sweep->manifests, branch.tip, error);
        if (!files)
            return false;
        mb_sweep_check_floors(sweep, files, rule, choice->clashes);
    }
    if (choice->clashes->len > known)
        return true;
    g_ptr_array_add(choice->impose, rule);
    if (is_new || was_eased(sweep, rule))
        g_ptr_array_add(choice->news, rule);
    return true;
}

bool mb_sweep_apply_rules(MbSweep *sweep, MbTip branch, G_GNUC_UNUSED const void *data, MbResult *result,
                          GError **error)
{
    g_auto(Choice) choice = { g_ptr_array_new(), g_ptr_array_new(), mb_pin_notes_new(), NULL };
    unsigned misses = sweep->misses;
    for (guint i = 0; i < sweep->rules->len; i++) {
        MbPinRule *rule = sweep->rules->pdata[i];
        if (rule->ban && mb_pin_rule_covers_branch(rule, branch.name) && !choose(sweep, branch, rule, &choice, error))
            return false;
    }
    g_autoptr(GPtrArray) lift = g_ptr_array_new();
    for (guint i = 0; i < sweep->former->len; i++)
        g_ptr_array_add(lift, ((MbPinRule *)sweep->former->pdata[i])->ban);

    const MbPinRequest request = { .branch = branch, .lift = lift, .keep = sweep->rules, .impose = choice.impose };
    g_autoptr(MbPins) pins = mb_pins_work_out(sweep->manifests, request, error);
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
