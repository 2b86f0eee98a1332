/* Keeps a ban out of one manifest's text. */
#include "rules/compat/impose.h"

bool mb_ban_names(const MbBan *ban, const MbDependency *dependency, GHashTable *aliases)
{
    return mb_ban_applies(ban, dependency->dialect) && mb_package_is(ban->package, dependency, aliases);
}

bool mb_ban_is_of(const MbBan *ban, const char *name, GHashTable *aliases)
{
    g_autofree char *copy = g_strdup(name);
    return mb_package_is(ban->package, &(MbDependency){ .name = copy, .dialect = MB_DIALECT_SHARED }, aliases);
}

bool mb_ban_is_kept_out(const MbBan *ban, const MbDependency *dependency)
{
    g_autofree char *range = mb_ban_exclude(ban, dependency->dialect, dependency->range, NULL);
    return g_strcmp0(range, dependency->range) == 0;
}

typedef struct {
    size_t start;
    const char *range;
} Setting;

static char *set_one(const MbDependency *dependency, void *data)
{
    const Setting *setting = data;
    return dependency->start == setting->start && !dependency->obstacle ? g_strdup(setting->range) : NULL;
}

char *mb_manifest_set_range(const char *path, const char *text, size_t start, const char *range, GError **error)
{
    return mb_manifest_edit(path, text, set_one, &(Setting){ start, range }, error);
}

typedef struct {
    const MbBan *ban;
    GHashTable *aliases;
    unsigned kept_out; /* the dependencies that needed no edit */
    bool has_failed;
    GString *ranges; /* of the package, as they were */
} Imposing;

static char *exclude(const MbDependency *dependency, void *data)
{
    Imposing *imposing = data;
    if (dependency->obstacle || !mb_ban_names(imposing->ban, dependency, imposing->aliases))
        return NULL;
    char *range = mb_ban_exclude(imposing->ban, dependency->dialect, dependency->range, NULL);
    g_string_append_printf(imposing->ranges, "%s\n", dependency->range);
    imposing->has_failed |= !range;
    imposing->kept_out += g_strcmp0(range, dependency->range) == 0;
    return range;
}

enum {
    BASE,
    TARGET,
    SOURCE,
    SIDES,
};

/* Returns whether it changed any of @sides. */
static bool level(const MbBan *ban, GHashTable *aliases, const char *path, GStrv sides)
{
    g_auto(GStrv) pinned = g_new0(char *, SIDES + 1);
    g_auto(GStrv) ranges = g_new0(char *, SIDES + 1);
    unsigned kept_out[SIDES];
    for (int side = 0; side < SIDES; side++) {
        Imposing imposing = { .ban = ban, .aliases = aliases, .ranges = g_string_new(NULL) };
        pinned[side] = mb_manifest_edit(path, sides[side], exclude, &imposing, NULL);
        ranges[side] = g_string_free(imposing.ranges, false);
        if (!pinned[side] || imposing.has_failed)
            return false;
        kept_out[side] = imposing.kept_out;
    }
    if (kept_out[TARGET] == kept_out[BASE] && kept_out[SOURCE] == kept_out[BASE])
        return false;
    /* What the source has lifted fits the target as it is. */
    if (kept_out[SOURCE] < kept_out[BASE] && g_str_equal(ranges[TARGET], ranges[BASE]))
        return false;

    bool has_changed = false;
    for (int side = 0; side < SIDES; side++) {
        if (g_str_equal(sides[side], pinned[side]) || (side == TARGET && kept_out[TARGET] < kept_out[BASE]))
            continue;
        g_free(sides[side]);
        sides[side] = g_strdup(pinned[side]);
        has_changed = true;
    }
    return has_changed;
}

GStrv mb_bans_level(const GPtrArray *bans, GHashTable *aliases, const char *path, MbTexts texts)
{
    g_auto(GStrv) sides = g_new0(char *, SIDES + 1);
    sides[BASE] = g_strdup(texts.base);
    sides[TARGET] = g_strdup(texts.target);
    sides[SOURCE] = g_strdup(texts.source);
    bool has_changed = false;
    for (guint i = 0; i < bans->len; i++)
        has_changed |= level(bans->pdata[i], aliases, path, sides);
    return has_changed ? g_steal_pointer(&sides) : NULL;
}
