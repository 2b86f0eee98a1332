/* mergebot.yml, from bytes to settings or to an error. */
#include "rules/config.h"
#include "tests/unit/unit.h"

#include <string.h>

static MbConfig *parse_bytes(const char *text, size_t size, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, size);
    return mb_config_parse("m.yml", bytes, error);
}

static MbConfig *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    MbConfig *config = parse_bytes(text, strlen(text), &error);
    if (!config)
        fail_msg("%s: %s", text, error->message);
    return config;
}

static void assert_refused(const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    assert_null(parse_bytes(text, strlen(text), &error));
    assert_true(g_error_matches(error, MB_ERROR, MB_ERROR_CONFIG));
    if (!g_pattern_match_simple(expected, error->message))
        fail_msg("expected \"%s\", got \"%s\"", expected, error->message);
}

TEST(silence_gives_the_defaults)
{
    const char *texts[] = {
        "", "# nothing\n", "---\n", "\xef\xbb\xbf", "{}", "branches:\nforward:\n  title: ~\n---\n"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(MbConfig) config = parse(texts[i]);
        assert_string_equal(config->file, "m.yml");
        assert_null(config->branches.last);
        assert_int_equal(config->branches.flow, MB_FLOW_DETECT);
        assert_int_equal(config->forward.labels->len, 0);
        assert_string_equal(config->forward.title, "[auto-merge] {source} to {target} [skip ci] [bot]");
        assert_string_equal(config->forward.comment, "**SUCCESS** - auto-merge");
    }
}

TEST(every_key_reaches_its_field)
{
    g_autoptr(MbConfig) config = parse("branches:\n  list: [25.10, &new 25.20]\n  last: main\n  Flow: To_Last\n"
                                       "  skip: *new\n  states: {25.10: frozen, '1.0': OPEN}\n"
                                       "forward:\n  via: push\n  bypass: always\n  labels: needs a look\n"
                                       "  title: T {source}\n  body: |\n    a\n    b\n  comment: ''\n  message: M\n");
    assert_int_equal(config->branches.list->len, 2);
    assert_string_equal(config->branches.list->pdata[0], "25.10");
    assert_string_equal(config->branches.last, "main");
    assert_int_equal(config->branches.flow, MB_FLOW_TO_LAST);
    assert_string_equal(config->branches.skip->pdata[0], "25.20");
    assert_int_equal(GPOINTER_TO_INT(g_hash_table_lookup(config->branches.states, "25.10")), MB_STATE_FROZEN);
    assert_true(g_hash_table_contains(config->branches.states, "1.0"));
    assert_int_equal(config->forward.via, MB_VIA_PUSH);
    assert_int_equal(config->forward.bypass, MB_BYPASS_ALWAYS);
    assert_string_equal(config->forward.labels->pdata[0], "needs a look");
    assert_string_equal(config->forward.title, "T {source}");
    assert_string_equal(config->forward.body, "a\nb");
    assert_string_equal(config->forward.comment, "");
    assert_string_equal(config->forward.message, "M");
}

TEST(the_gate_and_triage_have_their_keys)
{
    g_autoptr(MbConfig) config =
        parse("gate: {commands: off, label: none, hold-labels: wip, approvals: 0, method: Squash}\n"
              "triage: {reruns: 5, infrastructure: ['GPU \\d+ lost']}\n"
              "revert: {sign_off: never, culprit: revert, within: 2h, per-day: 1}\n");
    assert_true(config->gate.commands == MB_SWITCH_OFF && !*config->gate.label && config->gate.approvals == 0);
    assert_int_equal(config->gate.hold_labels->len, 1);
    assert_string_equal(config->gate.hold_labels->pdata[0], "wip");
    assert_true(config->gate.method == MB_METHOD_SQUASH && config->triage.reruns == 5);
    assert_true(mb_pattern_test(config->triage.infrastructure->pdata[0], "error: GPU 3 lost!"));
    assert_true(config->revert.sign_off == MB_SIGN_OFF_NEVER && config->revert.culprit == MB_CULPRIT_REVERT);
    assert_true(config->revert.within == 7200 && config->revert.per_day == 1);
    assert_refused("triage: {reruns: 21}", "m.yml:1:18: 'triage.reruns' takes a number from 0 to 20");
    assert_refused("triage: {infrastructure: '('}", "m.yml:1:26: 'triage.infrastructure': not a valid PCRE2*");
}

TEST(a_pattern_matches_whole_names)
{
    g_autoptr(MbConfig) config = parse("branches:\n  pattern: 'v(?<version>\\d+)'\n");
    assert_true(mb_pattern_test(config->branches.pattern, "v12"));
    assert_false(mb_pattern_test(config->branches.pattern, "v12-hotfix"));
}

TEST(none_means_no_last_branch_unless_quoted)
{
    const char *cases[][2] = { { "none", "" }, { "False", "" }, { "''", "" }, { "'none'", "none" } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("branches: {last: %s}", cases[i][0]);
        g_autoptr(MbConfig) config = parse(text);
        assert_string_equal(config->branches.last, cases[i][1]);
    }
}

TEST(files_saved_on_windows_read_the_same)
{
    const char *encodings[] = { "UTF-8", "UTF-16LE", "UTF-16BE" };
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        size_t size = 0;
        g_autofree char *text = g_convert("\xef\xbb\xbf"
                                          "forward: # how\r\n  \"body\": |\r\n    é\r\n    b\r\n",
                                          -1, encodings[i], "UTF-8", NULL, &size, NULL);
        g_autoptr(MbConfig) config = parse_bytes(text, size, NULL);
        assert_non_null(config);
        assert_string_equal(config->forward.body, "é\nb");
    }
}

TEST(a_fault_is_named_with_its_place)
{
    const char *cases[][2] = {
        { "brnaches: {}", "m.yml:1:1: unknown key 'brnaches'; the nearest known one is 'branches'" },
        { "branches:\n  flwo: chain", "m.yml:2:3: unknown key 'branches.flwo'; the nearest known one is 'flow'" },
        { "branches:\n  via: push", "m.yml:2:3: unknown key 'branches.via'; * 'via', under 'forward'" },
        { "skip: a", "m.yml:1:1: unknown key 'skip'; * 'skip', under 'branches'" },
        { "branches:\n  forward: {}", "m.yml:2:3: * 'forward', at the top level" },
        { "forward:\n  via: mail", "m.yml:2:8: 'forward.via' takes pull-request or push, not 'mail'" },
        { "forward:\n  via: push\n  via: push", "m.yml:3:3: 'via' is given twice, first on line 2*" },
        { "forward:\n  via: push\n  VIA: push", "m.yml:3:3: 'forward.via' is given twice*" },
        { "forward: push", "m.yml:1:10: 'forward' takes keys*" },
        { "forward:\n\tvia: push", "m.yml:2:1: not valid YAML*tabs*" },
        { "forward:\n  title: {source}", "m.yml:2:10: 'forward.title' needs a text*quote*" },
        { "forward:\n  title: a {sorce}", "m.yml:2:10: 'forward.title': unknown name {sorce}*" },
        { "forward:\n  title: ' '", "m.yml:2:10: 'forward.title' cannot be empty*" },
        { "forward:\n  title: \"a\\0b\"", "m.yml:2:10: *NUL*" },
        { "forward:\n  title: caf\xe9 au lait", "m.yml:2:*UTF-8*" },
        { "forward:\n  comment: **DONE**", "m.yml:2:*quotes*" },
        { "branches:\n  pattern: 'v\\d+'", "m.yml:2:12: *a group named version*" },
        { "branches:\n  pattern: '('", "m.yml:2:12: 'branches.pattern' is not a valid PCRE2 pattern*" },
        { "branches:\n  list: a\n  pattern: (?<version>1)", "m.yml:3:12: *keep one of them" },
        { "branches:\n  pattern: (?<version>1)\n  list: a", "m.yml:3:9: *keep one of them" },
        { "branches:\n  list: [a, b, a]", "m.yml:2:16: 'branches.list' names 'a' twice*" },
        { "branches:\n  skip: a, b", "m.yml:2:9: *not a branch name*" },
        { "branches:\n  skip: release/*", "m.yml:2:9: *not a branch name*" },
        { "branches:\n  states: [a]", "m.yml:2:11: 'branches.states' takes lines*" },
        { "branches:\n  states: {a: shut}", "m.yml:2:15: *open, frozen or closed, not 'shut'" },
        { "branches: {}\n---\nforward: {}", "m.yml:3:1: a second document*" },
        { "branches: &a {skip: *a}", "m.yml:1:21: no anchor*" },
        { "branches:\u00a0\n  last: main", "m.yml:2:7: *line 1 holds a no-break space*" },
        { "branches:\n\u00a0 last: main", "m.yml:2:1: this key holds a no-break space*" },
        { "branches:\n  skip: main\u00a0", "m.yml:2:9: *not a branch name*" },
        { "- branches", "m.yml:1:1: expected lines*" },
        { "\"a\\nb\": 1", "m.yml:1:1: unknown key 'a\\nb'*" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

TEST(input_past_a_limit_is_refused)
{
    g_autofree char *large = g_strnfill(MB_CONFIG_SIZE_LIMIT + 1, '#');
    assert_refused(large, "m.yml:1:1: *limit of 256 KiB");

    g_autofree char *deep = g_strnfill(MB_CONFIG_SIZE_LIMIT, '[');
    assert_refused(deep, "m.yml:1:*limit of 32 levels");

    g_autoptr(GString) doubling = g_string_new("- &a0 [x, x]\n");
    for (int i = 0; i < 28; i++)
        g_string_append_printf(doubling, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
    assert_refused(doubling->str, "m.yml:*aliases make the file too large*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(silence_gives_the_defaults),
        cmocka_unit_test(every_key_reaches_its_field),
        cmocka_unit_test(the_gate_and_triage_have_their_keys),
        cmocka_unit_test(a_pattern_matches_whole_names),
        cmocka_unit_test(none_means_no_last_branch_unless_quoted),
        cmocka_unit_test(files_saved_on_windows_read_the_same),
        cmocka_unit_test(a_fault_is_named_with_its_place),
        cmocka_unit_test(input_past_a_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
