/* Fuzzes every manifest and lock file format. An input's first line is the file's path, and the rest is its text. */
#include "rules/chain/declared.h"
#include "rules/manifests/manifest.h"
#include "tests/fuzz/fuzz.h"

static char *pin(const MbDependency *dependency, void *ban)
{
    return dependency->obstacle ? NULL : mb_ban_exclude(ban, dependency->dialect, dependency->range, NULL);
}

static void check_places(const GPtrArray *dependencies, const char *text)
{
    for (guint i = 0; i < dependencies->len; i++) {
        const MbDependency *dependency = dependencies->pdata[i];
        g_assert_cmpuint(dependency->start, <=, strlen(text));
        g_assert_true(dependency->obstacle ||
                      (dependency->start <= dependency->end && dependency->end <= strlen(text)));
        mb_package_is("demo", dependency, NULL);
    }
}

/* Every dependency is pinned, whatever its name. The result must be readable, and need no second edit. */
static void check_pin(const char *path, const char *text)
{
    g_autoptr(MbBan) ban = mb_ban_parse("demo>=2", NULL);
    g_autofree char *pinned = mb_manifest_edit(path, text, pin, ban, NULL);
    if (!pinned)
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *again = mb_manifest_edit(path, pinned, pin, ban, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(again, ==, pinned);
}

static void check_constraint(const char *text)
{
    g_autofree char *added = mb_constraints_set(text, "absent", "<2");
    g_autofree char *removed = mb_constraints_set(added, "absent", NULL);
    g_assert_cmpstr(removed, ==, text);
}

static void check_override(const char *text)
{
    g_autofree char *added = mb_overrides_set(text, "absent", "<2", NULL);
    if (!added)
        return;
    g_autofree char *removed = mb_overrides_set(added, "absent", NULL, NULL);
    g_assert_cmpstr(removed, ==, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(GStrv) fields = fuzz_fields(data, size, "\n", 2);
    if (!fields)
        return 0;
    const char *path = fields[0];
    const char *text = fields[1];

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) dependencies = mb_manifest_read(path, text, &error);
    g_assert_true(!dependencies != !error);
    if (dependencies && dependencies->len > 0) {
        check_places(dependencies, text);
        check_pin(path, text);
    }
    if (mb_lock_get_command(path, text))
        g_ptr_array_unref(mb_lock_find_versions(path, text, "demo", NULL));
    g_free(mb_declared_version(path, text));

    bool has_entry = strcasestr(text, "absent") != NULL;
    if (!has_entry && g_str_has_suffix(path, ".txt"))
        check_constraint(text);
    if (!has_entry && g_str_equal(path, "package.json"))
        check_override(text);
    return 0;
}
