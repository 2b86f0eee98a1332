/* Prints a package's releases, or one release's needs, with what that cost: `ask_registry KIND PACKAGE [VERSION]`. */
#include <jansson.h>

#include "bot/registry/registry.h"
#include "tests/bench/peak.h"

static json_t *describe_release(const MbPackageRelease *release)
{
    return json_pack("[sIb]", release->version, (json_int_t)release->time, release->is_yanked);
}

static json_t *describe_need(const MbPackageNeed *need)
{
    return json_pack("[sss?]", need->name, need->range, need->extra);
}

int main(int argc, char **argv)
{
    static const char *const kinds[] = { [MB_SCHEME_PEP440] = "pypi",
                                         [MB_SCHEME_CONDA] = "conda",
                                         [MB_SCHEME_SEMVER] = "npm",
                                         [MB_SCHEME_MAVEN] = "maven" };
    MbScheme scheme = 0;
    while (argc > 2 && scheme < G_N_ELEMENTS(kinds) && !g_str_equal(argv[1], kinds[scheme]))
        scheme++;
    if (argc < 3 || argc > 4 || scheme == G_N_ELEMENTS(kinds)) {
        g_printerr("usage: ask_registry pypi|conda|npm|maven PACKAGE [VERSION]\n");
        return 2;
    }
    const char *version = argv[3];
    g_autoptr(GError) error = NULL;
    g_autoptr(MbRegistries) registries = mb_registries_new(&(MbRegistrySettings){ 0 });
    gint64 start = g_get_monotonic_time();
    g_autoptr(GPtrArray) found = version ? mb_registry_list_needs(registries, scheme, argv[2], version, &error)
                                         : mb_registry_list_releases(registries, scheme, argv[2], &error);
    json_int_t microseconds = g_get_monotonic_time() - start;
    if (!found) {
        g_printerr("%s\n", error->message);
        return error->code == MB_ERROR_CONFIG ? 2 : 3;
    }
    json_t *items = json_array();
    for (guint i = 0; i < found->len; i++)
        json_array_append_new(items, version ? describe_need(found->pdata[i]) : describe_release(found->pdata[i]));
    json_t *report =
        json_pack("{sosIsI}", "found", items, "microseconds", microseconds, "peak_kb", (json_int_t)peak_kilobytes());
    json_dumpf(report, stdout, 0);
    json_decref(report);
    return 0;
}
