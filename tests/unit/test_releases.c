/* What a package's releases mean for the rules, and what checks mean for a commit. */
#include "rules/ci.h"
#include "rules/compat/releases.h"
#include "tests/unit/unit.h"

/* Their versions are borrowed. */
static GPtrArray *list_known(void)
{
    static const char *const versions[] = { "1.0",    "1.1.0", "1.1.1", "1.2.0", "1.20.0",
                                            "2.0rc1", "2.0",   "2.1",   "2.2",   "3.0a1" };
    static const char *const yanked[] = { "1.1.0", "1.2.0", "2.2", NULL };
    GPtrArray *releases = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        const MbPackageRelease release = { (char *)versions[i], 0, g_strv_contains(yanked, versions[i]) };
        g_ptr_array_add(releases, g_memdup2(&release, sizeof release));
    }
    return releases;
}

TEST(a_good_release_eases_a_rule_unless_it_is_the_one_that_was_blocked)
{
    const struct {
        MbPinKind kind;
        const char *value;
        const char *eased;
    } cases[] = {
        { MB_PIN_BLOCK, "a>=2.0", "a==2.0" }, { MB_PIN_BLOCK, "a>1.2.0", "a==1.20.0 || ==2.0" },
        { MB_PIN_BLOCK, "a>=2.1", "none" },   { MB_PIN_BLOCK, "a>2.0", "none" },
        { MB_PIN_BLOCK, "a>=3", "none" },     { MB_PIN_TESTED, "a==2.0", "a==2.1" },
        { MB_PIN_TESTED, "a==2.1", "none" },
    };
    g_autoptr(GPtrArray) releases = list_known();
    const char *newest = mb_releases_get_newest(MB_SCHEME_PEP440, releases);
    assert_string_equal(newest, "2.1");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MbPinRule) rule = mb_pin_rule_new(cases[i].kind, cases[i].value, NULL);
        g_autoptr(MbPinRule) eased = mb_rule_ease(rule, MB_SCHEME_PEP440, releases, newest, NULL);
        assert_true(mb_rule_invites_probes(rule));
        assert_string_equal(eased ? eased->value : "none", cases[i].eased);
    }
}

static bool is_not(const MbPackageRelease *release, void *version)
{
    return !g_str_equal(release->version, version);
}

TEST(a_yanked_pin_moves_up_within_its_series_or_else_back)
{
    const char *cases[][3] = {
        { "1.1.0", "", "1.1.1" }, { "1.1", "", "1.1.1" }, { "1.1.0", "1.1.1", "1.0" }, { "1.2.0", "", "1.1.1" },
        { "2.2", "", "2.1" },     { "2.1", "", "none" },  { "9", "", "none" },         { "x y", "", "none" },
    };
    g_autoptr(GPtrArray) releases = list_known();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *other =
            mb_releases_replace_yanked(MB_SCHEME_PEP440, releases, cases[i][0], is_not, (void *)cases[i][1]);
        assert_string_equal(other ? other : "none", cases[i][2]);
    }
}

TEST(checks_are_green_only_if_one_has_passed_and_none_is_open_or_failed)
{
    const struct {
        const char *first;
        const char *second;
        MbCi verdict;
    } cases[] = {
        { "skipped", "neutral", MB_CI_NONE }, { "success", "skipped", MB_CI_GREEN },
        { "success", NULL, MB_CI_PENDING },   { "cancelled", "success", MB_CI_PENDING },
        { "failure", "pending", MB_CI_RED },  { "success", "timed_out", MB_CI_RED },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(mb_ci_weigh(mb_ci_weigh(MB_CI_NONE, cases[i].first), cases[i].second), cases[i].verdict);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_good_release_eases_a_rule_unless_it_is_the_one_that_was_blocked),
        cmocka_unit_test(a_yanked_pin_moves_up_within_its_series_or_else_back),
        cmocka_unit_test(checks_are_green_only_if_one_has_passed_and_none_is_open_or_failed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
