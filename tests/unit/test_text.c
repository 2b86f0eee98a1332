/* Users' text stays text. */
#include "rules/text.h"
#include "tests/unit/unit.h"

TEST(each_function_gives_the_expected_text)
{
    static const struct {
        char *(*function)(const char *text);
        const char *given;
        const char *expected;
    } cases[] = {
        { mb_text_line, "a\nb\033[0m\xff", "a\\nb\\x1b[0m\xef\xbf\xbd" },
        { mb_text_line, "a\xe2\x80\xa8z", "a\\u2028z" },
        { mb_text_code, "@all", "`@all`" },
        { mb_text_code, "`a`` @all", "``` `a`` @all ```" },
        { mb_text_name, "release_v2.10", "release_v2.10" },
        { mb_text_name, "v1-@team", "`v1-@team`" },
        { mb_text_name, "GH-12", "`GH-12`" },
        { mb_text_prose, "changed on both sides", "changed on both sides" },
        { mb_text_prose, "moved to #12", "`moved to #12`" },
        { mb_text_shell_word, "release/1.2", "release/1.2" },
        { mb_text_shell_word, "a$(b)'", "'a$(b)'\\'''" },
        { mb_text_without_skip_ci, "a [skip ci] [bot]", "a [bot]" },
        { mb_text_without_skip_ci, "[CI Skip] a [no[skip ci] ci]", "a" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *result = cases[i].function(cases[i].given);
        assert_string_equal(result, cases[i].expected);
    }
}

TEST(a_block_is_fenced_longer_than_its_content)
{
    g_autofree char *block = mb_text_block("sh", "a\r\n```\n@all");
    assert_string_equal(block, "````sh\na\n```\n@all\n````\n");
}

TEST(shortening_keeps_characters_whole)
{
    g_autofree char *text = mb_text_shorten("a\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9", 7);
    assert_string_equal(text, "a\xc3\xa9\xe2\x80\xa6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_function_gives_the_expected_text),
        cmocka_unit_test(a_block_is_fenced_longer_than_its_content),
        cmocka_unit_test(shortening_keeps_characters_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
