/* A resolution may not break a structured file. */
#include "rules/resolve/syntax.h"
#include "rules/toml.h"
#include "tests/unit/unit.h"

#include <string.h>

TEST(a_break_is_found_only_where_both_sides_were_sound)
{
    static const struct {
        const char *path;
        const char *sides;
        const char *result;
        const char *fault; /* a part of it; NULL for none */
    } cases[] = {
        { "a.json", "{}", "\xef\xbb\xbf{\"a\": [123456789012345678901234567890, {\"a\": \"}\\\"\"}]}\r\n", NULL },
        { "a.IPYNB", "{}", "{\n\"a\": 1\n\"b\": 2}", "JSON (line 3" },
        { "a.json", "{}", "{\"a\": 1, \"\\u0061\": 2}", "'a' is doubled" },
        { "a.json", "{} // comment", "{", NULL },
        { "a.json", "{\"a\": 1, \"a\": 2}", "{\"a\": 1, \"a\": 3}", NULL },
        { "a.json", "{\"a\": 1, \"a\": 2}", "{\"a\": 1, \"a\": 2,}", "JSON (line 1" },
        { "a.json", "{\"a\": 1, \"a\": 2}", "{\"a\": 1, \"a\": 2, \"b\": 1, \"b\": 1}", "'b' is doubled" },
        { "a.yml", "", "a: &x {a: a}\r\nb: *x\r\n---\r\na: [a, a]\r\n", NULL },
        { "a.yml", "", "a: 1\n---\na: [\n", "YAML (line" },
        { "a.yaml", "", "a: &x 1\n---\nb: *x\n", "no anchor" },
        { "a.yaml", "", "a:\n  b: [1]\n  'b': 2\n", "'b' is doubled" },
        { "a.yaml", "a: 1\na: 2\n", "a: 1\na: 2\na: 3\n", "'a' is doubled" },
        { "meta.yaml", "{% set a = 1 %}\n", "[", NULL },
        { "pom.xml", "<a/>", "<a><b></a>", "XML (line 1" },
        { "a.csproj", "<a/>", "<a b='1' b='2'/>", "duplicate attribute" },
        { "a.svg", "<a/>", "<?xml version='1.0' encoding='windows-1252'?><a>\x80</a>", NULL },
        { "a.xml", "<a/>", "<!DOCTYPE a [<!ENTITY e SYSTEM 'absent.xml'>]><a>&e;</a>", NULL },
        { "Cargo.lock", "", "[[p]]\na = 1\na = 2\n", "'a' is doubled" },
        { "a.toml", "", "\xef\xbb\xbf[a]\r\nb = 1\r\n", NULL },
        { "a.toml", "[a]\n[a]\n", "[a]\n[a]\nb = [1 2]\n", "TOML (line 3" },
        { "a.txt", "{}", "{", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *fault =
            mb_syntax_find_break(cases[i].path, (MbTexts){ "", cases[i].sides, cases[i].sides }, cases[i].result);
        if (cases[i].fault ? !fault || !strstr(fault, cases[i].fault) : fault != NULL)
            fail_msg("%s: %s", cases[i].result, fault ? fault : "no fault");
    }
}

typedef enum {
    VALID,
    DOUBLED,
    BROKEN
} Verdict;

static Verdict judge_toml(const char *text)
{
    g_autoptr(GPtrArray) doubled = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *fault = mb_toml_check(text, doubled);
    return fault ? BROKEN : doubled->len ? DOUBLED : VALID;
}

TEST(toml_is_read_as_specified)
{
    static const struct {
        const char *text;
        Verdict verdict;
    } cases[] = {
        { "a = [1_000, -0.5e3, 0xfF, +inf, true, # c\n 2024-02-29 10:00:00Z, 10:00:00.5, {b.c = 'd'},\n]", VALID },
        { "a = \"\"\"\n\"x\" \\  \n y\\u00e9\"\"\"\"\n'' = '''\\'''", VALID },
        { "[a.b]\n[a]\nc.d = 1\nc.e = 2\n[a.c.f]", VALID },
        { "[[a]]\nb = 1\n[a.c]\n[[a]]\nb = 1\n[a.c]", VALID },
        { "a = 1\n\"\\u0061\" = 2", DOUBLED },
        { "a.b = 1\n[a]", DOUBLED },
        { "[a.b]\n[a]\nb.c = 1", DOUBLED },
        { "a = {}\n[a.b]", DOUBLED },
        { "a = []\n[[a]]", DOUBLED },
        { "a = {b = 1, b = 2}", DOUBLED },
        { "a = 01", BROKEN },
        { "a = 1.2.3", BROKEN },
        { "a = 2025-02-29", BROKEN },
        { "a = \"b\nc\"", BROKEN },
        { "a = \"\\q\"", BROKEN },
        { "a = \"\\", BROKEN },
        { "a = {b = 1,}", BROKEN },
        { "a = 1 b = 2", BROKEN },
        { "a =", BROKEN },
        { "[a", BROKEN },
        { "# \xff", BROKEN },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (judge_toml(cases[i].text) != cases[i].verdict)
            fail_msg("%s", cases[i].text);
}

TEST(endless_nesting_is_refused)
{
    g_autofree char *brackets = g_strnfill(100000, '[');
    g_autofree char *toml = g_strconcat("a = ", brackets, NULL);
    g_autofree char *toml_fault = mb_syntax_find_break("a.toml", (MbTexts){ "", "", "" }, toml);
    g_autofree char *yaml_fault = mb_syntax_find_break("a.yml", (MbTexts){ "", "", "" }, brackets);
    assert_non_null(strstr(toml_fault, "nested too deeply"));
    assert_non_null(strstr(yaml_fault, "nested too deeply"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_break_is_found_only_where_both_sides_were_sound),
        cmocka_unit_test(toml_is_read_as_specified),
        cmocka_unit_test(endless_nesting_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
