/* Which matches a bump rewrites, and how it spells them. */
#include "rules/config.h"
#include "rules/release/bump.h"
#include "rules/release/own.h"
#include "rules/release/rewrite.h"
#include "rules/release/spelling.h"
#include "tests/unit/unit.h"

typedef struct {
    const char *path;
    const char *text;
    const char *expected; /* NULL: it stays, and is listed */
    const char *past[3];  /* the file as the last bumps found and left it, newest first */
} Case;

static MbNumber number(const char *text)
{
    return mb_number_parse(text, ".");
}

/* @lines are those of each entry of a case's past. */
static void check(MbBumpPlan plan, const char *const lines[3], const Case *cases, size_t count)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    mb_own_add_names(names, "pyproject.toml", "[project]\nname = \"acme\"\n");
    mb_own_add_names(names, "package.json", "{\"author\": {\"name\": \"left\"}, \"name\": \"@acme/ui\"}");
    mb_own_add_names(names, "pom.xml",
                     "<project><parent><groupId>io.acme</groupId><artifactId>boot</artifactId></parent>"
                     "<artifactId>core</artifactId></project>");
    unsigned faults = 0;
    for (const Case *row = cases; row < cases + count; row++) {
        g_autoptr(MbLessons) lessons = mb_lessons_new();
        for (size_t i = 0; i < 2 && row->past[i + 1]; i++)
            mb_lessons_learn(lessons, (MbPastStep){ number(lines[i + 1]), number(lines[i]), i == 0 }, row->path,
                             row->past[i + 1], row->past[i]);
        plan.names = names;
        plan.lessons = lessons;
        g_autoptr(GPtrArray) left = mb_left_new();
        g_autofree char *result = mb_bump_text(&plan, row->path, row->text, NULL, left);
        if (!g_str_equal(result, row->expected ? row->expected : row->text) || (!row->expected && left->len == 0)) {
            print_error("%s: '%s' became '%s', with %u left\n", row->path, row->text, result, left->len);
            faults++;
        }
    }
    assert_int_equal(faults, 0);
}

static const char *const minor_lines[] = { "1.4", "1.3", "1.2" };
static const char *const calendar_lines[] = { "25.12", "25.10", "25.8" };
static const MbBumpPlan next_minor = { "1.4.0", .to = "1.5.0" };

#define ROW(file, before, after)                                                                                       \
    {                                                                                                                  \
        (file), (before), .expected = (after)                                                                          \
    }
#define STAYS(file, before)                                                                                            \
    {                                                                                                                  \
        (file), .text = (before)                                                                                       \
    }

TEST(a_number_is_spelt_like_its_model)
{
    const char *cases[][3] = {
        { "26.06.00", "26.8", "26.08.00" }, { "26.6", "26.8.0", "26.8" },
        { "25.12.00", "26.2", "26.02.00" }, { "25.12.0-SNAPSHOT", "26.2", "26.02.0-SNAPSHOT" },
        { "25.12.*", "26.2", "26.2.*" },    { "v1.12.3.dev0", "2.1", "v2.1.0.dev0" },
        { "1.4", "1.4.1", "1.4.1" },        { "25.12.00", "25.12.1", "25.12.01" },
        { "20.11.0", "21.0", "21.0.0" },    { "26.08.00", "26.10", "26.10.00" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = mb_version_respell(cases[i][0], number(cases[i][1]));
        assert_string_equal(text, cases[i][2]);
    }
}

TEST(declarations_and_the_projects_own_name_need_no_history)
{
    const Case cases[] = {
        ROW("VERSION",
            "\xEF\xBB\xBF"
            "1.4.0\r\n",
            "\xEF\xBB\xBF"
            "1.5.0\r\n"),
        ROW("pyproject.toml",
            "[project]\ndependencies = [\"six==1.4.0\"]\nversion = \"1.4.0\"\n[tool.x]\nversion = \"1.4.0\"",
            "[project]\ndependencies = [\"six==1.4.0\"]\nversion = \"1.5.0\"\n[tool.x]\nversion = \"1.4.0\""),
        ROW("package.json", "{\"dependencies\":{\"left\":\"1.4.0\"},\"version\":\"1.4.0\"}",
            "{\"dependencies\":{\"left\":\"1.4.0\"},\"version\":\"1.5.0\"}"),
        ROW("app/package.json", "\"@acme/ui\": \"^1.4.0\",\n\"@other/acme\": \"^1.4.0\"",
            "\"@acme/ui\": \"^1.5.0\",\n\"@other/acme\": \"^1.4.0\""),
        ROW("cli/Cargo.toml",
            "[dependencies]\nacme = { path = \"..\", version = \"1.4\" }\nlog = { version = \"1.4\" }",
            "[dependencies]\nacme = { path = \"..\", version = \"1.5\" }\nlog = { version = \"1.4\" }"),
        ROW("CMakeLists.txt", "project(acme VERSION 1.4.0)\nfind_package(zstd 1.4.0)",
            "project(acme VERSION 1.5.0)\nfind_package(zstd 1.4.0)"),
        ROW("a/pom.xml", "<groupId>io.acme</groupId>\n<artifactId>core</artifactId>\n<version>1.4.0</version>",
            "<groupId>io.acme</groupId>\n<artifactId>core</artifactId>\n<version>1.5.0</version>"),
        ROW("acme/__init__.py", "__version__ = '1.4.0'", "__version__ = '1.5.0'"),
        ROW("docs/conf.py", "version = '1.4'\nrelease = '1.4.0'\nneeds_sphinx = '1.4'",
            "version = '1.5'\nrelease = '1.5.0'\nneeds_sphinx = '1.4'"),
        ROW("version.go", "const Version = \"v1.4.0\"", "const Version = \"v1.5.0\""),
        ROW("acme.h", "#define ACME_VERSION \"1.4.0\"", "#define ACME_VERSION \"1.5.0\""),
        ROW("acme.h", "#define ACME_VERSION_MAJOR 1\n#define ACME_VERSION_MINOR 4\n#define LZ_VERSION_MINOR 4\n",
            "#define ACME_VERSION_MAJOR 1\n#define ACME_VERSION_MINOR 5\n#define LZ_VERSION_MINOR 4\n"),
        ROW("acme.h", "#define ACME_MAJOR 2\n#define ACME_MINOR 4\n", "#define ACME_MAJOR 2\n#define ACME_MINOR 4\n"),
        ROW("README.md", "pip install acme==1.4.0 six==1.4.0", "pip install acme==1.5.0 six==1.4.0"),
        ROW("r.txt", "acme>=1.4,<2", "acme>=1.5,<2"),
        ROW("Cargo.lock", "name = \"acme\"\nversion = \"1.4.0\"\n\n[[package]]\nname = \"log\"\nversion = \"1.4.0\"",
            "name = \"acme\"\nversion = \"1.5.0\"\n\n[[package]]\nname = \"log\"\nversion = \"1.4.0\""),
        ROW("package-lock.json",
            "{\n \"name\": \"acme\",\n \"version\": \"1.4.0\",\n \"node_modules/a\": {\n  \"version\": \"1.4.0\"",
            "{\n \"name\": \"acme\",\n \"version\": \"1.5.0\",\n \"node_modules/a\": {\n  \"version\": \"1.4.0\""),
    };
    check(next_minor, NULL, cases, G_N_ELEMENTS(cases));
}

TEST(the_past_and_other_packages_stay_and_are_listed)
{
    const Case cases[] = {
        STAYS("CHANGELOG.md", "acme==1.4.0"),
        STAYS("docs/release-notes/new.md", "acme==1.4.0"),
        STAYS("api.py", "# deprecated in acme==1.4.0"),
        STAYS("api.rst", ".. versionadded:: 1.4.0"),
        STAYS("README.md", "acme 1.4 brought plugins; they need acme>=1.4"),
        STAYS("README.md", "The acme version 1.4.0 had a leak"),
        STAYS("api.py", "if acme.__version__ >= '1.4.0':"),
        STAYS("api.py", "assert scipy.__version__ == '1.4.0'"),
        STAYS("api.py", "# acme version `1.4.0` had a leak"),
        STAYS("r.txt", "pytest-acme==1.4.0"),
        STAYS("r.txt", "acme>=1.4,<1.5"),
        STAYS("r.txt", "acme!=1.4.0"),
        STAYS("r.txt", "acme==1.4.0rc1"),
        STAYS("r.txt", "acme==1.4.2"),
        STAYS("Dockerfile", "ARG VERSION=1.4.0"),
        STAYS("Chart.yaml", "dependencies:\n  - name: redis\n    version: 1.4.0"),
        STAYS("Chart.yaml", "name: acme\ndependencies:\n- version: 1.4.0\n  name: redis"),
        STAYS(".pre-commit-config.yaml", "- repo: https://x.test/mypy\n  rev: v1.4.0"),
        STAYS("a/pom.xml", "<groupId>com.zxing</groupId>\n<artifactId>core</artifactId>\n<version>1.4.0</version>"),
        STAYS("build.gradle", "implementation 'com.zxing:core:1.4.0'"),
        STAYS("ci.yml", "uses: other/acme@v1.4.0"),
        STAYS("pkg/_vendor/six.py", "__version__ = '1.4.0'"),
        STAYS("examples/a/package.json", "{\"version\": \"1.4.0\"}"),
        STAYS("Cargo.lock", "name = \"acme\"\nversion = \"1.4.0\"\nsource = \"registry+x\""),
        STAYS("yarn.lock", "acme@1.4.0:"),
        STAYS("style.css", "line-height: 1.4;"),
    };
    check(next_minor, NULL, cases, G_N_ELEMENTS(cases));
}

TEST(the_projects_name_does_not_move_what_speaks_of_one_release)
{
    const Case cases[] = {
        STAYS("a.md", "Plugins were added in `acme==1.4.0`."),
        STAYS("a.md", "Plugins were introduced in\r\nacme@1.4.0."),
        STAYS("a.md", "Starting with acme:1.4.0, plugins load lazily"),
        STAYS("a.md", "Needs acme==1.4.0 or later"),
        STAYS("a.md", "Pin acme==1.4.0, the last release for Python 2"),
        STAYS("a.md", "| acme-1.4.0 | Python 3.8 |"),
        STAYS("a.py", "deprecate(\n    name=\"acme\",\n    version=\"1.4.0\",\n)"),
        STAYS("a.py", "if acme_version == '1.4.0':"),
        STAYS("tests/test_a.py", "assert parse('acme==1.4.0') == (1, 4, 0)"),
        STAYS("package.json", "\"acme-old\": \"npm:acme@1.4.0\""),
        STAYS("a/pom.xml", "<oldVersion>\n<artifactId>acme</artifactId>\n<version>1.4.0</version>"),
        STAYS("k.yml", "image: acme:1.4.0@sha256:abc"),
        STAYS("r.txt", "acme==1.4.0 \\\r\n  --hash=sha256:abc"),
        STAYS("acme.rb", "url \"acme-1.4.0.tar.gz\"\n  sha256 \"abc\""),
        STAYS("a.patch", "-acme==1.4.0"),
        ROW("a.md", "tar xf acme-1.4.0.tar.gz", "tar xf acme-1.5.0.tar.gz"),
        ROW("examples/requirements.txt", "acme==1.4.0", "acme==1.5.0"),
    };
    check(next_minor, NULL, cases, G_N_ELEMENTS(cases));
}

TEST(others_that_happen_to_have_the_same_number_stay)
{
    const Case cases[] = {
        STAYS("lib/fmt/CMakeLists.txt", "project(fmt VERSION 1.4.0)"),
        STAYS("libs/zstd/VERSION", "1.4.0\n"),
        STAYS("acme/six.py", "__version__ = '1.4.0'"),
        STAYS("acme/schema/version.py", "VERSION = '1.4'"),
        STAYS("acme/wire/__init__.py", "version = '1.4.0'"),
        STAYS("init.sh", "VERSION=1.4.0"),
        STAYS("version.tf", "version = \"1.4.0\""),
        STAYS("charts/redis/Chart.yaml", "appVersion: 1.4.0\nname: redis"),
        STAYS("conda/zlib/meta.yaml", "{% set version = \"1.4.0\" %}\npackage:\n  name: zlib"),
        STAYS("libs.versions.toml", "core = \"1.4.0\""),
        STAYS("a/pom.xml", "<core.version>1.4.0</core.version>"),
        STAYS("a/pom.xml", "<groupId>${zxing}</groupId><artifactId>core</artifactId><version>1.4.0</version>"),
        { "r.txt", "six==1.4.1", NULL, { "six==1.4.1", "six==1.3.2" } },
        ROW("src/acme/VERSION", "1.4.0\n", "1.5.0\n"),
        ROW("acme.py", "__version__ = '1.4.0'", "__version__ = '1.5.0'"),
        ROW("charts/acme/Chart.yaml", "name: acme\nappVersion: 1.4.0", "name: acme\nappVersion: 1.5.0"),
    };
    check(next_minor, minor_lines, cases, G_N_ELEMENTS(cases));
}

TEST(the_previous_bump_shows_what_steps)
{
    const Case cases[] = {
        { "a.md",
          "Docs for 1.4, and 1.4",
          "Docs for 1.5, and 1.4",
          { "Docs for 1.4, and 1.3", "Docs for 1.3, and 1.3" } },
        { "r.txt", "kit==1.4.*  # new", "kit==1.5.*  # new", { "kit==1.4.*", "kit==1.3.*" } },
        { "a.md", "acme==1.4.0", NULL, { "acme==1.3.0", "acme==1.3.0" } },
        { "a.md", "acme==1.4.0", NULL, { "acme==1.2.0", "acme==1.2.0" } },
        { "all.txt", "* 1.4\n* 1.3\n", NULL, { "* 1.4\n* 1.3\n", "* 1.3\n" } },
        { "r.txt", "ucx==0.46.*", "ucx==0.47.*", { "ucx==0.46.*", "ucx==0.45.*", "ucx==0.44.*" } },
        { "r.txt", "numpy==2.2", NULL, { "numpy==2.2", "numpy==2.1", "numpy==2.1" } },
        { "r.txt", "kit>=1.4,<1.5", "kit>=1.5,<1.6", { "kit>=1.4,<1.5", "kit>=1.3,<1.4", "kit>=1.2,<1.3" } },
        { "r.txt", "kit>=1.4,<1.5", NULL, { "kit>=1.4,<1.5", "kit>=1.3,<1.4" } },
    };
    check(next_minor, minor_lines, cases, G_N_ELEMENTS(cases));
}

TEST(a_new_year_keeps_each_spelling_and_moves_refs)
{
    const Case cases[] = {
        ROW("r.txt", "libacme-cu12==25.12.*,>=0.0.0a0", "libacme-cu12==26.2.*,>=0.0.0a0"),
        ROW("ci.yml", "image: acme:25.12-cuda", "image: acme:26.02-cuda"),
        ROW("ci.yml", "uses: org/flows/a.yml@branch-25.12", "uses: org/flows/a.yml@branch-26.02"),
        { "r.txt", "kit==25.12.*", "kit==26.02.*", { "kit==25.12.*", "kit==25.10.*", "kit==25.08.*" } },
        { "r.txt", "kit=25.12", "kit=26.2", { "kit=25.12", "kit=25.10", "kit=25.8" } },
        STAYS("ci.yml", "image: pytorch:25.12-py3"),
        STAYS("a.c", "/* ported from branch-25.12 */"),
        { "a.py",
          "__version__ = '25.12.0'",
          "__version__ = '26.02.0'",
          { "__version__ = '25.10.0'", "__version__ = '25.10.0'" } },
        STAYS("prices.csv", "tea,25.12"),
    };
    check((MbBumpPlan){ "25.12.00", "26.02.00", "branch-25.12", .new_branch = "branch-26.02" }, calendar_lines, cases,
          G_N_ELEMENTS(cases));
}

TEST(a_release_within_the_line_leaves_the_lines_spellings)
{
    const Case final[] = {
        ROW("a.md", "acme-1.4.0-SNAPSHOT.jar acme==1.4.*", "acme-1.4.0.jar acme==1.4.*"),
        STAYS("a/pom.xml", "<jni.version>1.4.0-SNAPSHOT</jni.version>"),
        STAYS("a/pom.xml", "<version>1.4.0-SNAPSHOT</version><artifactId>jni</artifactId>"),
    };
    check((MbBumpPlan){ "1.4.0-SNAPSHOT", .to = "1.4.0" }, NULL, final, G_N_ELEMENTS(final));
    const Case patch[] = {
        ROW("r.txt", "acme==1.4.0\nacme==1.4.*\nacme~=1.4", "acme==1.4.1\nacme==1.4.*\nacme~=1.4"),
        ROW("r.txt", "acme>=1.4.0,<1.5", "acme>=1.4.1,<1.5"),
    };
    check((MbBumpPlan){ "1.4.0", .to = "1.4.1" }, NULL, patch, G_N_ELEMENTS(patch));
}

static MbConfig *parse(const char *text, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return mb_config_parse("m.yml", bytes, error);
}

TEST(rules_fill_in_groups_and_names)
{
    g_autoptr(MbConfig) config =
        parse("release:\n  rewrite:\n"
              "  - {find: '^(v=).*$', replace: '$1{line} {major}/{minor}/{patch} $$1', files: '*.sh'}\n"
              "  - {find: 'ref', replace: '{branch}'}\n",
              NULL);
    const char *cases[][3] = {
        { "ci/a.sh", "a$1", "v=26.02 26/2/0 $1\r\na$1" },
        { "ci/a.sh", NULL, "v=26.02 26/2/0 $1\r\nref" },
        { "a.py", NULL, "v=1\r\nref" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            mb_rewrites_apply(config->release.rewrite, cases[i][0], "v=1\r\nref", "26.02.00", cases[i][1], NULL);
        assert_string_equal(text, cases[i][2]);
    }
}

TEST(faulty_settings_are_refused)
{
    const char *cases[][2] = {
        { "release: {rewrite: x}", "takes a list" },
        { "release: {rewrite: [{find: a}]}", "needs 'find' and 'replace'" },
        { "release: {rewrite: [{find: '(', replace: b}]}", "not a valid PCRE2 pattern" },
        { "release: {rewrite: [{find: a, replace: $1}]}", "has no group 1" },
        { "release: {rewrite: [{find: a, replace: '{next}'}]}", "unknown name {next}" },
        { "release: {rewrite: [{find: a, with: b}]}", "not 'with'" },
        { "release: {tag: v1}", "with {version} in it" },
        { "release: {tag: 'v {version}'}", "with {version} in it" },
        { "release: {changelog: ../x}", "from the repository's root" },
        { "release: {sections: [a]}", "takes lines such as" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(cases[i][0], &error));
        assert_non_null(strstr(error->message, cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_is_spelt_like_its_model),
        cmocka_unit_test(declarations_and_the_projects_own_name_need_no_history),
        cmocka_unit_test(the_past_and_other_packages_stay_and_are_listed),
        cmocka_unit_test(the_projects_name_does_not_move_what_speaks_of_one_release),
        cmocka_unit_test(others_that_happen_to_have_the_same_number_stay),
        cmocka_unit_test(the_previous_bump_shows_what_steps),
        cmocka_unit_test(a_new_year_keeps_each_spelling_and_moves_refs),
        cmocka_unit_test(a_release_within_the_line_leaves_the_lines_spellings),
        cmocka_unit_test(rules_fill_in_groups_and_names),
        cmocka_unit_test(faulty_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
