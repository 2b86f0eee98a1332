/* What rules/ says of input past its limits. tests/bench/bench_limits.py times the same through the binary. */
#include <string.h>

#include "rules/chain/declared.h"
#include "rules/manifests/manifest.h"
#include "rules/pattern.h"
#include "rules/resolve/file.h"
#include "rules/resolve/syntax.h"
#include "tests/unit/unit.h"

#define TEN(text) text text text text text text text text text text
/* &e; stands for 10 MB. */
#define ENTITIES                                                                                                       \
    "<!DOCTYPE project [<!ENTITY a '" TEN(TEN(TEN("x"))) "'><!ENTITY b '" TEN("&a;") "'><!ENTITY c '" TEN(             \
        "&b;") "'><!ENTITY d '" TEN("&c;") "'><!ENTITY e '" TEN("&d;") "'>]>"

/* A text with many copies of one piece in its middle. */
typedef struct {
    const char *head;
    const char *piece;
    unsigned count;
    const char *tail;
} Text;

static char *spell(Text text)
{
    GString *whole = g_string_new(text.head);
    for (unsigned i = 0; i < text.count; i++)
        g_string_append(whole, text.piece);
    return g_string_free(g_string_append(whole, text.tail), false);
}

static void assert_says(const char *message, const char *words)
{
    if (!message || !strstr(message, words))
        fail_msg("'%s' does not say '%s'", message ? message : "", words);
}

TEST(a_manifest_past_a_limit_is_refused_with_it)
{
    static const struct {
        const char *path;
        Text text;
        const char *words;
    } cases[] = {
        { "requirements.txt", { "", "a\n", 20001, "" }, "more than 20000 dependencies" },
        { "requirements.txt", { "A_b\n", "a-b\n", 500, "" }, "names a-b more than 500 times" },
        { "env.yml", { "dependencies: ", "[", 65, "" }, "deeper than the limit of 64" },
        { "env.yml",
          { "dependencies: " TEN("{" TEN(TEN("kk")) ": ") "[", "a,", 34000, "" },
          "too many values under long keys" },
        { "package.json", { "{\"a\":", "[", 64, "" }, "deeper than the limit of 64" },
        { "package.json", { "{\"a\":[", "{},", 400000, "0]}" }, "too many values" },
        { "pyproject.toml", { "a", ".a", 101, " = 1" }, "nested too deeply" },
        { "pyproject.toml", { "", "a", 1025, " = 1" }, "longer than the limit of 1,024" },
        { "setup.py", { "", "[", 101, "" }, "nested too deeply" },
        { "pom.xml", { ENTITIES "<project>", "&e;", 1, "</project>" }, "amplification" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = spell(cases[i].text);
        g_autoptr(GError) error = NULL;
        assert_null(mb_manifest_read(cases[i].path, text, &error));
        assert_says(error->message, cases[i].words);
    }
    assert_null(mb_declared_version("pom.xml", ENTITIES "<project><name>&e;</name><version>1.0</version></project>"));
}

TEST(a_manifest_is_read_on_past_what_is_awkward)
{
    static const struct {
        const char *path;
        Text text;
        guint found;
    } cases[] = {
        { "requirements.txt", { "", "a\n", 500, "" }, 500 },
        { "a.sh", { "", "x << y\n", 3, "cat <<E\npip install a\nE\npip install b\ncat <<E\npip install c\n" }, 2 },
        { "Dockerfile", { "", "RUN x <<Y\n", 3, "RUN <<E\npip install a\nE\nRUN pip install b\n" }, 2 },
        { "a.sh", { "", "$PIP ", 3, "run pip install a\n" }, 1 },
        { "package.json", { "{\"a\":[", "{\"]\\\"}\":[]},", 3, "0],\"dependencies\":{\"a\":\"1\"}}" }, 1 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = spell(cases[i].text);
        g_autoptr(GPtrArray) dependencies = mb_manifest_read(cases[i].path, text, NULL);
        assert_non_null(dependencies);
        assert_int_equal(dependencies->len, cases[i].found);
    }
}

TEST(a_conflict_past_a_limit_is_left_with_it)
{
    static const struct {
        const char *path;
        Text target;
        const char *words;
    } cases[] = {
        { "a.txt", { "", "\n", 250001, "" }, "limit of 250,000 lines" },
        { "a.txt", { "", "12345678", 64 * 1024, "\n" }, "limit of 512 KiB" },
        { "a.txt", { "", "25.12 ", 2001, "\n" }, "more than 2,000 versions" },
        { "a.txt", { "", "12345678", 8 * 1024, " ## 1.0\n- a\n" }, "the same lines" },
    };
    g_autoptr(MbVersions) versions =
        mb_versions_new((MbVersionEnd){ "branch-25.10", mb_number_parse("25.10", "."), NULL },
                        (MbVersionEnd){ "branch-25.12", mb_number_parse("25.12", "."), NULL });
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const MbChunk chunk = { NULL, g_strdup("## 1.0\n- a\n"), spell(cases[i].target), g_strdup("## 1.0 b\n- a\n") };
        g_autoptr(GPtrArray) chunks = mb_chunks_new();
        g_autoptr(GPtrArray) hunks = mb_hunks_new();
        g_ptr_array_add(chunks, g_memdup2(&chunk, sizeof chunk));
        const MbConflictedFile file = { cases[i].path, { chunk.base, chunk.target, chunk.source }, .chunks = chunks };
        g_free(mb_file_settle(versions, &file, hunks));
        assert_int_equal(mb_hunks_certainty(hunks), MB_UNSETTLED);
        assert_says(((const MbHunk *)hunks->pdata[0])->rule, cases[i].words);
    }

    g_autofree char *json = spell((Text){ "[", "{},", 400000, "0]" });
    g_autofree char *fault = mb_syntax_find_break("a.json", (MbTexts){ json, json, json }, json);
    assert_says(fault, "too many values");
}

TEST(other_numbers_in_a_line_hide_no_version)
{
    g_autoptr(MbVersions) versions =
        mb_versions_new((MbVersionEnd){ "branch-25.10", mb_number_parse("25.10", "."), NULL },
                        (MbVersionEnd){ "branch-25.12", mb_number_parse("25.12", "."), NULL });
    mb_versions_learn(versions, "a.txt", "core==25.10\n", "core==25.12\n", true);
    mb_versions_conclude(versions);

    g_autofree char *data = spell((Text){ "", "0.5 ", 20000, "core==25.10\n" });
    g_autofree char *carried = NULL;
    assert_int_equal(mb_versions_carry(versions, "a.txt", data, &carried), MB_CARRY_CERTAIN);
    assert_true(g_str_has_suffix(carried, "core==25.12\n"));

    g_autofree char *pins = spell((Text){ "", "core==25.10 ", 20001, "\n" });
    g_autofree char *in_part = NULL;
    assert_int_equal(mb_versions_carry(versions, "a.txt", pins, &in_part), MB_CARRY_UNKNOWN);
}

/* No one place takes a million steps. */
TEST(the_steps_of_a_search_are_counted_over_the_whole_text)
{
    g_autoptr(MbPattern) pattern = mb_pattern_new("[ab]*a[ab]*[cd]", MB_PATTERN_SEARCH, NULL);
    g_autofree char *text = spell((Text){ "", TEN(TEN("aa")) "\n", 20, "ac" });
    g_autoptr(GError) searching = NULL;
    g_autoptr(GError) replacing = NULL;
    assert_null(mb_pattern_match(pattern, text, &searching));
    assert_null(mb_pattern_substitute(pattern, text, "", &replacing));
    assert_says(searching->message, "gave up");
    assert_says(replacing->message, "gave up");

    g_autofree char *plain = spell((Text){ "", "a b ", 20000, "ac" });
    assert_true(mb_pattern_test(pattern, plain));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_manifest_past_a_limit_is_refused_with_it),
        cmocka_unit_test(a_manifest_is_read_on_past_what_is_awkward),
        cmocka_unit_test(a_conflict_past_a_limit_is_left_with_it),
        cmocka_unit_test(other_numbers_in_a_line_hide_no_version),
        cmocka_unit_test(the_steps_of_a_search_are_counted_over_the_whole_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
