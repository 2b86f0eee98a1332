/* What a package's releases mean for the rules. */
#include "rules/compat/releases.h"

#include "rules/chain/chain.h"
#include "rules/versions/pep508.h"

bool mb_release_is_offered(MbScheme scheme, const MbPackageRelease *release)
{
    return !release->is_yanked && !mb_version_is_prerelease(scheme, release->version);
}

const char *mb_releases_get_newest(MbScheme scheme, const GPtrArray *releases)
{
    for (guint i = releases->len; i-- > 0;) {
        const MbPackageRelease *release = releases->pdata[i];
        if (mb_release_is_offered(scheme, release))
            return release->version;
    }
    return NULL;
}

bool mb_rule_invites_probes(const MbPinRule *rule)
{
    return rule->kind == MB_PIN_TESTED ||
           (rule->kind == MB_PIN_BLOCK && mb_ban_is_open_ended(rule->ban) && !strstr(rule->ban->text, "||"));
}

MbPinRule *mb_rule_ease(const MbPinRule *rule, MbScheme scheme, const GPtrArray *releases, const char *version,
                        GError **error)
{
    if (!mb_ban_covers(rule->ban, scheme, version))
        return NULL;
    g_autoptr(GString) named = g_string_new(NULL);
    for (guint i = 0; i < releases->len; i++) {
        const char *other = ((const MbPackageRelease *)releases->pdata[i])->version;
        int order = mb_version_compare(scheme, other, version);
        bool is_bad = order < 0 && !mb_version_is_prerelease(scheme, other) && mb_ban_covers(rule->ban, scheme, other);
        if (rule->kind == MB_PIN_TESTED ? g_str_equal(other, version) : is_bad)
            g_string_append_printf(named, "%s==%s", named->len > 0 ? " || " : "", other);
    }
    g_autoptr(MbBan) ban = named->len > 0 ? mb_ban_for_package(rule->ban, named->str, error) : NULL;
    return ban ? mb_pin_rule_derive(rule, rule->kind, ban->text, error) : NULL;
}

bool mb_release_is_young(const MbPinRule *rule, const MbPackageRelease *release, int64_t now)
{
    return release->time > 0 && now - release->time < rule->days * MB_DAY;
}

static bool share_series(const char *a, const char *b)
{
    g_auto(GStrv) ours = g_strsplit(a, ".", -1);
    g_auto(GStrv) theirs = g_strsplit(b, ".", -1);
    return g_str_equal(ours[0], theirs[0]) && (!ours[1] || g_strcmp0(ours[1], theirs[1]) == 0);
}

const char *mb_releases_replace_yanked(MbScheme scheme, const GPtrArray *releases, const char *version,
                                       MbReleaseFilter *accepts, void *data)
{
    const char *before = NULL;
    const char *after = NULL;
    bool is_yanked = false;
    if (!mb_version_is_valid(scheme, version))
        return NULL;
    for (guint i = 0; i < releases->len && !after; i++) {
        const MbPackageRelease *release = releases->pdata[i];
        int order = mb_version_compare(scheme, release->version, version);
        if (order == 0)
            is_yanked = release->is_yanked;
        else if (mb_release_is_offered(scheme, release) && accepts(release, data))
            *(order < 0 ? &before : &after) = release->version;
    }
    if (!is_yanked)
        return NULL;
    return !before || (after && share_series(version, after)) ? after : before;
}

bool mb_ban_starves(const MbBan *ban, MbScheme scheme, const char *range, const GPtrArray *releases)
{
    static const MbDialect dialects[] = {
        [MB_SCHEME_PEP440] = MB_DIALECT_PEP440,
        [MB_SCHEME_CONDA] = MB_DIALECT_CONDA,
        [MB_SCHEME_SEMVER] = MB_DIALECT_NPM,
        [MB_SCHEME_MAVEN] = MB_DIALECT_MAVEN,
    };
    for (guint i = 0; i < releases->len; i++) {
        const char *version = ((const MbPackageRelease *)releases->pdata[i])->version;
        bool matches = false;
        if (!mb_range_matches(scheme, range, version, &matches, NULL) ||
            (matches && !mb_ban_covers(ban, scheme, version)))
            return false;
    }
    g_autofree char *rest = mb_ban_exclude(ban, dialects[scheme], range, NULL);
    return !rest;
}

bool mb_requirement_asks_for(const char *text, size_t start, const char *extra)
{
    size_t end = start;
    while (end > 0 && strchr(" \t(", text[end - 1]))
        end--;
    const char *bracket = end > 0 && text[end - 1] == ']' ? g_strrstr_len(text, (gssize)end, "[") : NULL;
    if (!bracket)
        return false;
    g_autofree char *list = g_strndup(bracket + 1, (size_t)(text + end - bracket - 2));
    g_autofree char *wanted = mb_python_name_normalize(extra);
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *normal = mb_python_name_normalize(g_strstrip(*name));
        if (g_str_equal(normal, wanted))
            return true;
    }
    return false;
}
