/* What the server does about a diagnosed run, and how it says so. */
#include "rules/triage/plan.h"
#include "rules/triage/words.h"
#include "tests/unit/unit.h"

TEST(only_a_clear_finding_in_a_trusted_log_leads_to_a_pin)
{
    static const MbDiagnosis lost = { .verdict = MB_VERDICT_INFRASTRUCTURE };
    static const MbDiagnosis base = { .verdict = MB_VERDICT_BASE_FAILS };
    static const MbDiagnosis moved = { .verdict = MB_VERDICT_DEPENDENCY, .block = (char *)"a>=2" };
    static const MbDiagnosis several = { .verdict = MB_VERDICT_DEPENDENCY };
    static const MbDiagnosis driver = { .verdict = MB_VERDICT_DRIVER, .driver = (char *)"550.54.14" };
    static const MbDiagnosis unknown = { .verdict = MB_VERDICT_UNKNOWN };
    static const struct {
        MbFailureFacts facts;
        MbTriageStep step;
    } cases[] = {
        { { &lost, .attempt = 2 }, MB_STEP_RERUN },
        { { &lost, .attempt = 3 }, MB_STEP_TELL },
        { { &base, .attempt = 1 }, MB_STEP_AWAIT_BASE },
        { { &base, .is_bots = true }, MB_STEP_TELL },
        { { &moved, .is_trusted = true, .is_live = true }, MB_STEP_PIN },
        { { &moved, .is_live = true }, MB_STEP_TELL },
        { { &moved, .is_trusted = true }, MB_STEP_TELL },
        { { &moved, .is_trusted = true, .is_live = true, .is_bots = true }, MB_STEP_TELL },
        { { &moved, .is_trusted = true, .is_live = true, .has_changed_requirement = true }, MB_STEP_TELL },
        { { &several, .is_trusted = true, .is_live = true }, MB_STEP_TELL },
        { { &driver, .is_trusted = true, .is_live = true }, MB_STEP_PIN },
        { { &driver, .is_live = true }, MB_STEP_TELL },
        { { &unknown, .is_trusted = true, .is_live = true }, MB_STEP_NONE },
    };
    g_autoptr(MbConfig) config = mb_config_new_default();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(mb_triage_plan(&cases[i].facts, config).step, cases[i].step);
}

#define SUSPECT .parent_was_green = true, .is_read_whole = true
#define CONFIRMED SUSPECT, .was_red_before = true

TEST(a_revert_lands_only_within_every_limit)
{
    static const struct {
        MbCulpritFacts facts;
        MbCulprit setting;
        MbTriageStep step;
    } cases[] = {
        { { CONFIRMED }, MB_CULPRIT_OFF, MB_STEP_NONE },
        { { CONFIRMED }, MB_CULPRIT_PROPOSE, MB_STEP_PROPOSE_REVERT },
        { { CONFIRMED, .age = 86400, .landed_today = 1 }, MB_CULPRIT_REVERT, MB_STEP_REVERT },
        { { CONFIRMED, .age = 86401 }, MB_CULPRIT_REVERT, MB_STEP_PROPOSE_REVERT },
        { { CONFIRMED, .landed_today = 2 }, MB_CULPRIT_REVERT, MB_STEP_PROPOSE_REVERT },
        { { CONFIRMED, .has_rival = true }, MB_CULPRIT_REVERT, MB_STEP_PROPOSE_REVERT },
        { { CONFIRMED, .is_frozen = true }, MB_CULPRIT_REVERT, MB_STEP_PROPOSE_REVERT },
        { { CONFIRMED, .is_in_older = true }, MB_CULPRIT_REVERT, MB_STEP_PROPOSE_REVERT },
        { { CONFIRMED, .is_revert = true }, MB_CULPRIT_REVERT, MB_STEP_TELL },
        { { SUSPECT, .attempt = 2 }, MB_CULPRIT_REVERT, MB_STEP_CONFIRM },
        { { .is_read_whole = true, .was_red_before = true }, MB_CULPRIT_REVERT, MB_STEP_NONE },
        { { .parent_was_green = true, .was_red_before = true }, MB_CULPRIT_REVERT, MB_STEP_NONE },
    };
    g_autoptr(MbConfig) config = mb_config_new_default();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        config->revert.culprit = cases[i].setting;
        assert_int_equal(mb_triage_plan_culprit(&cases[i].facts, config).step, cases[i].step);
    }
}

TEST(the_names_and_the_address_of_a_run_stay_text)
{
    g_autoptr(MbRunLog) log = mb_run_log_parse("OSError: [Errno 28] No space left on device\n", NULL);
    g_autoptr(MbDiagnosis) diagnosis = mb_diagnose(&(MbDiagnosisFacts){ .red = log });
    const MbFailedJob failure = { "CI`", "@all\n/merge", "https://forge.invalid/1) @all", diagnosis };

    g_autofree char *text = mb_triage_tell(&failure, "");

    g_autofree char *prose = substitute(text, "`` ?CI`[^`\n]*/merge ?``", "NAME");
    assert_non_null(strstr(prose, "NAME. "));
    assert_null(strstr(prose, "@all"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_clear_finding_in_a_trusted_log_leads_to_a_pin),
        cmocka_unit_test(a_revert_lands_only_within_every_limit),
        cmocka_unit_test(the_names_and_the_address_of_a_run_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
