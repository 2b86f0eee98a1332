/* Reading a ban, and the edits to ranges that keep it out. */
#include "rules/versions/ban.h"
#include "tests/unit/unit.h"

#define PIP MB_DIALECT_PEP440

static const struct {
    MbDialect dialect;
    bool lifts; /* lifting gives the range back */
    const char *ban;
    const char *range;
    const char *expected; /* "!" for a refusal */
} cases[] = {
    { PIP, true, "jax>=0.3.15", ">=0.2.9", ">=0.2.9,<0.3.15" },
    { PIP, true, "jax>0.3.14", "", "<=0.3.14" },
    { PIP, true, "a==3.30.0", ">=3.26.4, <4", ">=3.26.4, <4, !=3.30.0" },
    { PIP, true, "a==4.52.*", ">=4.40", ">=4.40,!=4.52.*" },
    { PIP, true, "a==1.1 || ==1.3", "~=1.0", "~=1.0,!=1.1,!=1.3" },
    { PIP, false, "a>=2", ">=1,<3,!=1.5", ">=1,<2,!=1.5" },
    { PIP, false, "a>=2.0", ">=1,<3.0a0", ">=1,<2.0a0" },
    { PIP, false, "a<1.24", ">=1.20,<2", ">=1.24,<2" },
    { PIP, false, "a>=2,<2.3", ">=2.1", ">=2.3" },
    { PIP, true, "a>=2,<2.3", ">=1", ">=1,<2" },
    { PIP, false, "a>=2", "<2.0a0", "<2.0a0" },
    { PIP, true, "a>=0.3.15", "==0.3.14", "==0.3.14" },
    { PIP, true, "a==3.30.0", ">=3.30.1", ">=3.30.1" },
    { PIP, false, "a==3.30.0", "==3.30", "!" },
    { PIP, false, "a==2.1.0", "==2.1.0+cu121", "!" },
    { PIP, false, "a>=2", ">=2.1", "!" },
    { PIP, false, "a>=2", "nonsense", "!" },
    { MB_DIALECT_SHARED, true, "a>=2.0", ">=1.23", ">=1.23,<2.0" },
    { MB_DIALECT_CONDA, true, "a>=2.0", ">=1.23", ">=1.23,<2.0a0" },
    { MB_DIALECT_CONDA, false, "a==1.2.5", "=1.2", "==1.2.*,!=1.2.5" },
    { MB_DIALECT_CONDA, false, "a>=2", "1.*|2.*", "!" },
    { MB_DIALECT_POETRY, true, "a==1.4.0", "^1.2", "^1.2,!=1.4.0" },
    { MB_DIALECT_POETRY, true, "a>=0.5", "^0.4.36", "^0.4.36" },
    { MB_DIALECT_POETRY, true, "a>=2", "*", "<2" },
    { MB_DIALECT_POETRY, false, "a>=1.5", "^1.2 || ^2.0", "^1.2,<1.5" },
    { MB_DIALECT_NPM, false, "a@1.4.2", "^1.2.0", ">=1.2.0 <1.4.2 || >1.4.2 <2.0.0" },
    { MB_DIALECT_NPM, true, "a==1.4.*", ">=1.0.0 <3.0.0", ">=1.0.0 <1.4.0 || >=1.5.0 <3.0.0" },
    { MB_DIALECT_NPM, true, "a>=1.5", "^1.2.0", "^1.2.0 <1.5.0" },
    { MB_DIALECT_NPM, false, "a@1.2.0", "~1.2.0", ">1.2.0 <1.3.0" },
    { MB_DIALECT_NPM, true, "a@1.0.0", "*", "<1.0.0 || >1.0.0" },
    { MB_DIALECT_NPM, false, "a>=1.5", "1.0.0 - 2.0.0", ">=1.0.0 <1.5.0" },
    { MB_DIALECT_MAVEN, true, "g:a==1.4", "[1,2)", "[1,1.4),(1.4,2)" },
    { MB_DIALECT_MAVEN, true, "g:a>=2", "[1,)", "[1,2)" },
    { MB_DIALECT_MAVEN, true, "g:a>=2", "1.9", "1.9" },
    { MB_DIALECT_MAVEN, false, "g:a>=2", "2.1", "!" },
};

TEST(a_range_gets_the_smallest_edit_once)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MbBan) ban = mb_ban_parse(cases[i].ban, NULL);
        assert_non_null(ban);
        g_autofree char *edited = mb_ban_exclude(ban, cases[i].dialect, cases[i].range, NULL);
        assert_string_equal(edited ? edited : "!", cases[i].expected);
        if (!edited)
            continue;
        g_autofree char *again = mb_ban_exclude(ban, cases[i].dialect, edited, NULL);
        g_autofree char *lifted = mb_ban_lift(ban, cases[i].dialect, edited);
        assert_string_equal(again, edited);
        if (cases[i].lifts)
            assert_string_equal(lifted, cases[i].range);
    }
}

TEST(a_ban_is_tidied_or_refused)
{
    static const char *const texts[][2] = {
        { " jax[cuda12] >= 0.3.15 ", "jax>=0.3.15" },
        { "lodash@4.17.20", "npm:lodash==4.17.20" },
        { "@scope/a>=2 <3", "@scope/a>=2,<3" },
        { "PyPI:a==1.x", "pypi:a==1.*" },
        { "org.acme:lib=1.0.Final", "org.acme:lib==1.0.Final" },
        { "a@1.2", "npm:a==1.2.*" },
        { "a@<=1.2", "npm:a<1.3" },
        { "jax", "!" },
        { "jax!=1", "!" },
        { "jax>=2,<1", "!" },
        { "jax>=1,>=2", "!" },
        { "jax>=1 || ", "!" },
        { "jax>=1; rm -rf", "!" },
        { "jax>=1\nother", "!" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(MbBan) ban = mb_ban_parse(texts[i][0], NULL);
        assert_string_equal(ban ? ban->text : "!", texts[i][1]);
    }
}

TEST(a_version_that_is_too_long_to_compare_is_refused)
{
    static const char *const texts[][2] = {
        { "g:a>=LONG,<2", NULL },
        { "a==LONG.*", NULL },
        { "g:a>=2", "LONG" },
        { "g:a>=2", "[1,LONG)" },
    };
    g_autoptr(GString) version = g_string_new("1");
    while (version->len <= 1024)
        g_string_append(version, ".1");
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *text = substitute(texts[i][0], "LONG", version->str);
        g_autofree char *range = texts[i][1] ? substitute(texts[i][1], "LONG", version->str) : NULL;
        g_autoptr(GError) error = NULL;
        g_autoptr(MbBan) ban = mb_ban_parse(text, &error);
        if (range)
            assert_null(mb_ban_exclude(ban, MB_DIALECT_MAVEN, range, &error));
        assert_true(g_error_matches(error, MB_ERROR, MB_ERROR_CONFIG));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_gets_the_smallest_edit_once),
        cmocka_unit_test(a_ban_is_tidied_or_refused),
        cmocka_unit_test(a_version_that_is_too_long_to_compare_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
