/* What names, files and messages say about versions, and the chain that names alone give. */
#include "tests/unit/unit.h"

#include "rules/chain/declared.h"
#include "rules/chain/links.h"
#include "rules/chain/messages.h"
#include "rules/chain/names.h"
#include "rules/chain/route.h"

static void assert_text(const char *input, const char *found, const char *expected)
{
    if (g_strcmp0(found, expected) != 0)
        fail_msg("%s: expected %s, found %s", input, expected ? expected : "nothing", found ? found : "nothing");
}

static char *spell(MbNumber number)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < number.count; i++) {
        g_string_append(text, i ? "." : "");
        if (number.parts[i] >= MB_PART_ANY)
            g_string_append(text, number.parts[i] == MB_PART_ANY ? "x" : "next");
        else
            g_string_append_printf(text, "%u", number.parts[i]);
    }
    return g_string_free(text, number.count == 0);
}

TEST(branch_names_match_whole)
{
    static const char *const cases[][2] = {
        { "branch-25.10", "25.10" },
        { "release/26.02", "26.2" },
        { "release-1.4", "1.4" },
        { "release_v2.10", "2.10" },
        { "1.2.x", "1.2.x" },
        { "v1.x", "1.x" },
        { "stable/4.3", "4.3" },
        { "4.3", "4.3" },
        { "1.2-stable", "1.2" },
        { "7-1-stable", "7.1" },
        { "release/v1.2", "1.2" },
        { "maint-1.2", "1.2" },
        { "support/1.2.3", "1.2.3" },
        { "maintenance/1.2.x", "1.2.x" },
        { "5.next", "5.next" },
        { "REL_16_STABLE", "16" },
        { "v2", "2" },
        { "Release/1.2", "1.2" },
        { "branch-25.10-hotfix", NULL },
        { "branch-25.12-merge-25.10", NULL },
        { "archive/branch-23.02", NULL },
        { "release_v2.16.post", NULL },
        { "cuda-12.9", NULL },
        { "1234", NULL },
        { "release-20240101", NULL },
        { "release/2024-01-02", NULL },
        { "hotfix/1.2.1", NULL },
        { "mergebot/1.2", NULL },
        { "main", NULL },
        { "v1.99999999999", NULL },
        { "1.2\n", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = spell(mb_name_number(cases[i][0]));
        assert_text(cases[i][0], found, cases[i][1]);
    }
}

TEST(only_final_versions_are_releases)
{
    static const char *const cases[][2] = {
        { "v25.10.00", "25.10.0" }, { "1.2", "1.2" },       { "rel/3.4.1", "3.4.1" }, { "5.4.0.Final", "5.4.0" },
        { "v26.08.00a", NULL },     { "v2.0.0-rc1", NULL }, { "plugin-9.0.0", NULL }, { "v2", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = spell(mb_name_release(cases[i][0]));
        assert_text(cases[i][0], found, cases[i][1]);
    }
}

TEST(a_tree_declares_its_own_version_and_not_a_dependency)
{
    static const char *const cases[][3] = {
        { "VERSION", "25.10.00\n", "25.10.00" },
        { "VERSION", "\xEF\xBB\xBF# ours\r\nv1.2.3-dev\r\n", "1.2.3-dev" },
        { "VERSION", "0.0.0\n", NULL },
        { "VERSION", "0.0.10", "0.0.10" },
        { "VERSION", "", NULL },
        { "pom.xml", "<project><parent><version>3.1</version></parent><version> 1.2-SNAPSHOT </version></project>",
          "1.2-SNAPSHOT" },
        { "pom.xml",
          "<project><version>${revision}</version><properties><revision>2.0</revision></properties></project>", "2.0" },
        { "pom.xml", "<project><dependency><version>9.9</version></dependency></project>", NULL },
        { "pom.xml", "<project><version>1.0</project>", NULL },
        { "pyproject.toml", "[tool.x]\r\nversion = \"9.9\"\r\n[project] # ours\r\nname = 'a'\r\nversion = '1.4.0'\r\n",
          "1.4.0" },
        { "pyproject.toml", "[project]\ndynamic = [\"version\"]\n[tool.x]\nversion = \"9.9\"\n", NULL },
        { "setup.cfg", "[metadata]\nversion = 1.4\n", "1.4" },
        { "setup.cfg", "[metadata]\nversion = attr: a.__version__\n", NULL },
        { "setup.py", "# version='0.1'\nmin_version = '3.8'\nsetup(name='a', version=\"1.4\")\n", "1.4" },
        { "Cargo.toml", "[dependencies.a]\nversion = \"9.9\"\n[package]\nversion = \"0.3.1\"\n", "0.3.1" },
        { "CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nPROJECT(\n  a\n  VERSION 24.10.00\n)", "24.10.00" },
        { "CMakeLists.txt", "project(a)\ncmake_minimum_required( VERSION 3.20)\n", NULL },
        { "gradle.properties", "kotlinVersion=1.9\nversion = 6.1.0-SNAPSHOT\n", "6.1.0-SNAPSHOT" },
        { "build.gradle", "version '2.1'\n", "2.1" },
        { "version.sbt", "ThisBuild / version := \"2.1\"\n", "2.1" },
        { "configure.ac", "AC_INIT([a], [2.1], [bugs])\n", "2.1" },
        { "meson.build", "project('a', meson_version: '0.5',\n  version: '2.1')\n", "2.1" },
        { "package.json", "{\"engines\": {\"version\": \"9.9\"}, \"version\": \"3.0.0\"}", "3.0.0" },
        { "package.json", "{\"version\": \"0.0.0-development\"}", NULL },
        { "composer.json", "{\"extra\": {\"branch-alias\": {\"dev-master\": \"12.x-dev\"}}}", "12.x-dev" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = mb_declared_version(cases[i][0], cases[i][1]);
        assert_text(cases[i][1], found, cases[i][2]);
    }
}

TEST(merge_messages_name_their_branches)
{
    static const struct {
        const char *message, *source, *target;
        bool automatic;
    } cases[] = {
        { "Merge branch '5.4' into 6.4\n\n* 5.4:\n  fix", "5.4", "6.4", false },
        { "Merge branch '11.x'\n", "11.x", NULL, false },
        { "Merge branch '1.x' of github.com:a/b into 2.x", "1.x", "2.x", false },
        { "Merge branch 'acme:1.x' into 2.x", "1.x", "2.x", false },
        { "Merge remote-tracking branch 'up/release/1.2' into main", "release/1.2", "main", false },
        { "Merge branch 'release/1.2' into 'main'\n\nSee merge request a/b!3", "release/1.2", "main", false },
        { "Merge pull request #7 from acme/release/1.2\n\nFix", "release/1.2", NULL, false },
        { "Merge pull request 'Fix' (#7) from v1.2 into v1.3", "v1.2", "v1.3", false },
        { "Merge pull request #7 in A/b from release/1.2 to master", "release/1.2", "master", false },
        { "Merged in release/1.2 (pull request #7)", "release/1.2", NULL, false },
        { "Merge branch-1.2 into main [skip ci] (#7)", "branch-1.2", "main", false },
        { "Merge 1.2 into 1.3.", "1.2", "1.3", false },
        { "Merge pull request #7 from a/2.1.x-merge-up-into-2.2.x_Ab3", "2.1.x", "2.2.x", true },
        { "Merge pull request #7 from a/release/1.2\n\nForward-merge release/1.2 into main", "release/1.2", "main",
          true },
        { "Merge pull request #7 from a/b\n\n[gpuCI] Auto-merge branch-0.9 to branch-0.10 [skip ci]", "branch-0.9",
          "branch-0.10", true },
        { "[auto-merge] branch-1.2 to branch-1.3 [skip ci] [bot] (#7)", "branch-1.2", "branch-1.3", true },
        { "Automatic merge from release/1.2 -> develop", "release/1.2", "develop", true },
        { "Merge a into b\n\nMergebot-Forward: lts into next\n", "lts", "next", true },
        { "Fix the merge of 1.2 into 1.3", NULL, NULL, false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(MbMergeNames) names = mb_merge_names_read(cases[i].message);
        assert_text(cases[i].message, names.source, cases[i].source);
        assert_text(cases[i].message, names.target, cases[i].target);
        assert_int_equal(names.automatic, cases[i].automatic);
    }
}

TEST(names_give_the_links_in_order_without_strays)
{
    static const char *const cases[][2] = {
        { "branch-21.06 branch-0.10 branch-0.9", "branch-0.9 branch-0.10 branch-21.06" },
        { "v2.0 v1.x v1.3", "v1.3 v1.x v2.0" },
        { "5.x 4.next 4.x 5.next", "4.x 4.next 5.x 5.next" },
        { "3.x 2.20.x 2.9.x", "2.9.x 2.20.x 3.x" },
        { "release/1.10.0 release/1.2.1 release/v1.2.0", "release/v1.2.0 release/1.2.1 release/1.10.0" },
        { "release/26.02 branch-25.12", "branch-25.12 release/26.02" },
        { "branch-25.10 release/25.12 release/26.02", "branch-25.10 release/25.12 release/26.02" },
        { "release/1.0 release/1.2 v1.1", "release/1.0 release/1.2" },
        { "release/1.0 release/1.1 v2.0 3.11 3.12-stable", "release/1.0 release/1.1" },
        { "branch-1.0 branch-1.1 release/9.9", "branch-1.0 branch-1.1" },
        { "release/1.0 v2 v3", "release/1.0" },
        { "release/1.2 release/1.2.3 release/1.3", "release/1.2 release/1.3" },
        { "v2 v1", "v1 v2" },
        { "v2", "" },
    };
    g_autoptr(MbConfig) config = mb_config_new_default();
    g_autoptr(GPtrArray) releases = mb_releases_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) names = g_strsplit(cases[i][0], " ", -1);
        g_autoptr(GPtrArray) branches = mb_refs_new();
        for (char **name = names; *name; name++)
            mb_refs_add(branches, *name, (MbOid){ 0 });
        g_autoptr(MbChain) chain = mb_chain_from_names(config, &(MbRefFacts){ branches, releases, "main", NULL }, NULL);
        g_autoptr(GString) found = g_string_new(NULL);
        for (unsigned j = 0; j < chain->links->len; j++)
            g_string_append_printf(found, "%s%s", j ? " " : "", ((const MbLink *)chain->links->pdata[j])->name);
        assert_text(cases[i][0], found->str, cases[i][1]);
        assert_int_equal(chain->links->len + g_hash_table_size(chain->aside), branches->len);
    }
}

TEST(a_named_target_is_refused_when_anything_shows_it_to_be_older)
{
    static const struct {
        const char *source, *source_version, *target, *target_version;
        bool allowed;
    } cases[] = {
        { "branch-0.9", NULL, "branch-0.10", NULL, true },
        { "branch-0.10", NULL, "branch-0.9", NULL, false },
        { "v1.x", NULL, "v1.3", NULL, false },
        { "release/26.02", NULL, "branch-25.12", NULL, false },
        { "release/1.2", "1.2.0", "release/1.2.1", "1.2.1", true },
        { "release/1.2", NULL, "release/1.2.1", NULL, false },
        { "release/1.2", NULL, "main", NULL, true },
        { "release/1.2", "1.2.0", "main", "1.1.0", true },
        { "main", NULL, "release/1.2", NULL, false },
        { "main", "1.2.0", "release/1.2", "1.2.1", false },
        { "main", "1.1.0", "release/1.2", "1.2.0", false },
        { "develop", NULL, "release/1.2", NULL, false },
        { "stable", NULL, "next", NULL, true },
        { "next", "2.0", "stable", "1.0", false },
        { "fix", "1.3.0", "release/1.2", NULL, false },
        { "release/1.2", NULL, "old", "1.1", false },
        { "main", NULL, "main", NULL, false },
    };
    g_autoptr(MbConfig) config = mb_config_new_default();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        MbEnd source = { cases[i].source, mb_name_number(cases[i].source), cases[i].source_version };
        MbEnd target = { cases[i].target, mb_name_number(cases[i].target), cases[i].target_version };
        g_autoptr(GError) error = NULL;
        g_autoptr(MbRoute) route = mb_route_direct(config, "main", source, target, &error);
        if ((route != NULL) != cases[i].allowed)
            fail_msg("%s into %s: %s", source.name, target.name, error ? error->message : "allowed");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(branch_names_match_whole),
        cmocka_unit_test(only_final_versions_are_releases),
        cmocka_unit_test(a_tree_declares_its_own_version_and_not_a_dependency),
        cmocka_unit_test(merge_messages_name_their_branches),
        cmocka_unit_test(names_give_the_links_in_order_without_strays),
        cmocka_unit_test(a_named_target_is_refused_when_anything_shows_it_to_be_older),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
