/* Offers one branch the changes that its registries call for: cooldowns that begin and end, and pins that move off
 * yanked releases. */
#include "bot/git/history.h"
#include "bot/jobs/compat/sweeping.h"

#define SUBJECT "young and yanked releases"

enum {
    HISTORY_LIMIT = 2000
};

typedef struct {
    MbSweep *sweep;
    const char *branch;
    GPtrArray *files;           /* of MbManifest */
    GPtrArray *young;           /* an MbPinRule for each release that is cooling down */
    GPtrArray *aged;            /* the same for those that are done, and that a range still names */
    GPtrArray *lift;            /* borrows the bans of those that a cooldown put in */
    const MbDependency *pinned; /* the one that is being moved */
} Upkeep;

static void upkeep_clear(Upkeep *upkeep)
{
    g_clear_pointer(&upkeep->files, g_ptr_array_unref);
    g_ptr_array_unref(upkeep->young);
    g_ptr_array_unref(upkeep->aged);
    g_ptr_array_unref(upkeep->lift);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Upkeep, upkeep_clear)

static bool is_mentioned(const Upkeep *upkeep, const MbBan *ban, const char *version)
{
    for (guint i = 0; i < upkeep->files->len; i++) {
        const MbManifest *file = upkeep->files->pdata[i];
        for (guint k = 0; k < file->dependencies->len; k++) {
            const MbDependency *dependency = file->dependencies->pdata[k];
            if (strstr(dependency->range, version) && mb_sweep_names(upkeep->sweep, ban, dependency))
                return true;
        }
    }
    return false;
}

static bool cool_down(Upkeep *upkeep, const MbPinRule *rule, const char *name, GError **error)
{
    MbSweep *sweep = upkeep->sweep;
    g_autofree char *everything = g_strconcat(name, ">=0", NULL);
    g_autoptr(MbBan) all = mb_ban_parse(everything, error);
    if (!all)
        return false;
    MbPackage package = mb_sweep_locate(sweep, upkeep->files, all);
    const GPtrArray *releases = mb_sweep_get_releases(sweep, package);
    if (releases && releases->len == 0) {
        mb_sweep_skip(sweep, "the cooldown of %s: the registry does not know it", name);
        sweep->misses++;
    }
    for (guint i = 0; releases && i < releases->len; i++) {
        const MbPackageRelease *release = releases->pdata[i];
        bool is_young = mb_release_is_young(rule, release, sweep->now);
        if (release->time == 0) {
            mb_sweep_skip(sweep, "the cooldown of %s, for releases whose age the registry does not tell", name);
            continue;
        }
        if (is_young ? !mb_release_is_offered(package.scheme, release) : !is_mentioned(upkeep, all, release->version))
            continue;
        g_autofree char *value = g_strconcat(name, "==", release->version, NULL);
        MbPinRule *block = mb_pin_rule_derive(rule, MB_PIN_BLOCK, value, error);
        if (!block)
            return false;
        g_ptr_array_add(is_young ? upkeep->young : upkeep->aged, block);
    }
    return true;
}

static bool was_cooled(const GPtrArray *commits, const MbBan *ban)
{
    g_autofree char *line_end = g_strconcat(" ", ban->text, "\n", NULL);
    for (guint i = 0; i < commits->len; i++) {
        const char *message = ((const MbCommit *)commits->pdata[i])->message;
        if (strstr(message, SUBJECT) && strstr(message, line_end))
            return true;
    }
    return false;
}

/* An exclusion that `block` wrote looks the same as a cooldown's, and does not end with age. */
static bool choose_lifts(Upkeep *upkeep, MbOid tip, GError **error)
{
    if (upkeep->aged->len == 0)
        return true;
    g_autoptr(GPtrArray) commits =
        mb_history_list(upkeep->sweep->project->repo, (MbRange){ .tip = tip, .limit = HISTORY_LIMIT }, error);
    for (guint i = 0; commits && i < upkeep->aged->len; i++) {
        MbBan *ban = ((MbPinRule *)upkeep->aged->pdata[i])->ban;
        if (was_cooled(commits, ban))
            g_ptr_array_add(upkeep->lift, ban);
    }
    return commits != NULL;
}

static bool may_pin(const MbPackageRelease *release, void *data)
{
    const Upkeep *upkeep = data;
    return !mb_sweep_forbids(upkeep->sweep, upkeep->branch, upkeep->pinned, release, NULL);
}

static char *move_off_yanked(const MbDependency *dependency, void *data)
{
    Upkeep *upkeep = data;
    const MbPackage package = { mb_dialect_get_scheme(dependency->dialect), dependency->name };
    g_autofree char *version = mb_range_exact_version(dependency->dialect, dependency->range);
    if (!version || dependency->obstacle || package.scheme == MB_SCHEME_MAVEN) /* which withdraws nothing */
        return NULL;
    const GPtrArray *releases = mb_sweep_get_releases(upkeep->sweep, package);
    upkeep->pinned = dependency;
    const char *other =
        releases ? mb_releases_replace_yanked(package.scheme, releases, version, may_pin, upkeep) : NULL;
    if (!other)
        return NULL;
    GString *range = g_string_new(dependency->range);
    g_string_replace(range, version, other, 1);
    return g_string_free(range, false);
}

bool mb_sweep_follow_releases(MbSweep *sweep, MbTip branch, G_GNUC_UNUSED const void *data, MbResult *result,
                              GError **error)
{
    g_auto(Upkeep) upkeep = { sweep,
                              branch.name,
                              mb_manifests_list(sweep->manifests, branch.tip, error),
                              mb_pin_rules_new(),
                              mb_pin_rules_new(),
                              g_ptr_array_new(),
                              NULL };
    unsigned misses = sweep->misses;
    if (!upkeep.files)
        return false;
    for (guint i = 0; i < sweep->rules->len; i++) {
        const MbPinRule *rule = sweep->rules->pdata[i];
        bool applies = rule->kind == MB_PIN_COOLDOWN && mb_pin_rule_covers_branch(rule, branch.name);
        for (guint k = 0; applies && k < rule->packages->len; k++)
            if (!cool_down(&upkeep, rule, rule->packages->pdata[k], error))
                return false;
    }
    if (!choose_lifts(&upkeep, branch.tip, error))
        return false;

    const MbPinRequest request = { branch, upkeep.lift, sweep->rules, move_off_yanked, &upkeep, upkeep.young };
    g_autoptr(MbPins) pins = mb_pins_work_out(sweep->manifests, request, error);
    g_autoptr(MbProposal) proposal =
        pins ? mb_pins_observe(sweep->project, "sweep", "releases", branch, !pins->has_changed, error) : NULL;
    if (!proposal)
        return false;
    if (sweep->misses > misses && mb_oid_is_set(proposal->head_tip)) {
        mb_sweep_skip(sweep, "'%s', which may rest on what a registry has not told this time", proposal->head);
        return mb_result_set(result, MB_STATUS_UP_TO_DATE, MB_NO_OID, "nothing to do");
    }
    const MbPinWords words = { "Avoid", SUBJECT, "A cooldown has begun or ended, or a pinned release has been yanked.",
                               upkeep.young, true };
    return mb_sweep_offer(sweep, proposal, pins, words, result, error);
}
