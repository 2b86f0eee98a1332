/* Templates: what is filled in and what is refused. */
#include "rules/template.h"
#include "tests/unit/unit.h"

static const char *const names[] = { "source", "target", NULL };

TEST(names_are_filled_in_once)
{
    const char *cases[][2] = {
        { "", "" },
        { "{source} to { target }", "{target} to main" },
        { "{{source}}", "{source}" },
        { "{{{target}}}", "{main}" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(mb_template_check(cases[i][0], names, NULL));
        g_autofree char *text =
            mb_template_fill(cases[i][0], (const char *[]){ "source", "{target}", "target", "main", NULL });
        assert_string_equal(text, cases[i][1]);
    }
}

TEST(stray_braces_and_unknown_names_are_refused)
{
    const char *cases[][2] = {
        { "a {", "stray '{'; write '{{' for a brace" },
        { "{source}}", "stray '}'; write '}}' for a brace" },
        { "{a{source}", "stray '{'; write '{{' for a brace" },
        { "{base}", "unknown name {base}; the names are {source}, {target}" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(mb_template_check(cases[i][0], names, &error));
        assert_string_equal(error->message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_filled_in_once),
        cmocka_unit_test(stray_braces_and_unknown_names_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
