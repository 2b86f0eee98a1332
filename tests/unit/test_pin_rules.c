/* The compat section of the configuration: reading its rules, and editing them in place. */
#include "rules/compat/record.h"
#include "rules/config.h"
#include "tests/unit/unit.h"

#define BOM "\xef\xbb\xbf"

static MbConfig *parse(const char *text, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return mb_config_parse("m.yml", bytes, error);
}

static MbPinRule *block(const char *requirement, const char *reason)
{
    MbPinRule *rule = mb_pin_rule_new(MB_PIN_BLOCK, requirement, NULL);
    assert_true(mb_pin_rule_set(rule, "reason", reason, NULL));
    return rule;
}

static void each_kind_comes_to_its_ban(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        { "cuda-driver: 550.54.14", "nvidia-cuda-nvcc-cu12>=12.5" },
        { "CUDA_Driver: '550.54.13'", "nvidia-cuda-nvcc-cu12>=12.4" },
        { "cuda-driver: 565.57.01", "nvidia-cuda-nvcc-cu12>=12.7" },
        { "cuda-driver: 520.61.5", "nvidia-cuda-nvcc-cu11>=11.9" },
        { "cuda-driver: 580.95.05", "nvidia-cuda-nvcc>=13.1" },
        { "tested: jax == 0.3.14", "jax>0.3.14" },
        { "block: jax>=1, reason: r, when: torch<2.5, branches: ['release/*'], review: 2030-01-01", "jax>=1" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("compat: {rules: [{%s}]}", cases[i][0]);
        g_autoptr(MbConfig) config = parse(text, NULL);
        assert_non_null(config);
        assert_string_equal(((MbPinRule *)config->compat.rules->pdata[0])->ban->text, cases[i][1]);
    }
}

static void faults_are_named_with_their_place(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        { "rules:\n  - block: jax>=1", "m.yml:3:5: this block lacks a 'reason'" },
        { "rules:\n  - reason: r", "exactly one of the keys" },
        { "rules:\n  - {block: a>1, tested: a==1}", "exactly one of the keys" },
        { "rules:\n  - {block: a>1, raeson: r}", "m.yml:3:18: unknown key 'raeson'" },
        { "rules:\n  - cuda-driver: 12.4", "is no driver version" },
        { "rules:\n  - cuda-driver: 418.39", "is older than" },
        { "rules:\n  - tested: jax>=1", "is not one release" },
        { "rules:\n  - cooldown: 7", "lacks 'packages'" },
        { "rules:\n  - {cooldown: soon, package: a}", "not a number of days" },
        { "rules: jax>=1", "takes a list" },
        { "constraints: ../c.txt", "from the repository's root" },
        { "constraints: a/.git/c.txt", "from the repository's root" },
        { "limit: 0", "from 1 to" },
        { "merge: always", "never or green" },
        { "aliases: [a]", "takes lines such as" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("compat:\n  ", cases[i][0], NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(MbConfig) config = parse(text, &error);
        assert_null(config);
        if (!strstr(error->message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error->message);
    }
}

static void a_rule_is_added_in_the_files_layout_and_removed_without_trace(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        { "", "compat:\n  rules:\n    - block: a>1\n      reason: r\n" },
        { "# note", "# note\ncompat:\n  rules:\n    - block: a>1\n      reason: r" },
        { BOM "forward:\r\n  via: push\r\n",
          BOM "forward:\r\n  via: push\r\ncompat:\r\n  rules:\r\n    - block: a>1\r\n      reason: r\r\n" },
        { "---\ncompat:\n    ignore:\n    - é\n\n# next\nforward:\n...\n",
          "---\ncompat:\n    ignore:\n    - é\n    rules:\n      - block: a>1\n        reason: r\n\n# "
          "next\nforward:\n...\n" },
        { "compat:\n  rules:\n  - block: b>1 # old\n    reason: |\n      x\n\n      # y\n  limit: 2\n",
          "compat:\n  rules:\n  - block: b>1 # old\n    reason: |\n      x\n\n      # y\n  - block: a>1\n    reason: "
          "r\n"
          "  limit: 2\n" },
        { "compat:\n  rules: # none\n", "compat:\n  rules: # none\n    - block: a>1\n      reason: r\n" },
        { "compat: {rules: [{tested: b==1}]}\n", "compat: {rules: [{block: a>1, reason: r}, {tested: b==1}]}\n" },
    };
    g_autoptr(MbPinRule) rule = block("a>1", "r");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *added = mb_record_edit("m.yml", cases[i][0], rule, rule, NULL);
        assert_non_null(added);
        assert_string_equal(added, cases[i][1]);
        g_autofree char *again = mb_record_edit("m.yml", added, rule, rule, NULL);
        assert_string_equal(again, added);
        g_autofree char *removed = mb_record_edit("m.yml", added, rule, NULL, NULL);
        assert_non_null(removed);
        assert_string_equal(removed, cases[i][0]);
    }
}

static void any_reason_reads_back_in_any_layout(G_GNUC_UNUSED void **state)
{
    static const char *const reasons[] = { "null", "a: b # c", "\"q\" \\ 'r'}", "two\nlines\u2028\t€", "- x", "1.0" };
    static const char *const layouts[] = { "compat:\n", "compat: {}\n", "compat:\n  rules: ~\n", "{\"forward\": {}}" };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons) * G_N_ELEMENTS(layouts); i++) {
        g_autoptr(MbPinRule) rule = block("@scope/a>=2", reasons[i / G_N_ELEMENTS(layouts)]);
        g_autofree char *text = mb_record_edit("m.yml", layouts[i % G_N_ELEMENTS(layouts)], NULL, rule, NULL);
        assert_non_null(text);
        g_autoptr(MbConfig) config = parse(text, NULL);
        assert_string_equal(((MbPinRule *)config->compat.rules->pdata[0])->reason, rule->reason);
        g_autofree char *removed = mb_record_edit("m.yml", text, rule, NULL, NULL);
        assert_true(removed && !strstr(removed, "block"));
    }
}

static void narrowing_a_block_keeps_its_comments(G_GNUC_UNUSED void **state)
{
    g_autoptr(MbPinRule) wide = block("a>1", "r");
    g_autoptr(MbPinRule) narrow = mb_pin_rule_derive(wide, MB_PIN_BLOCK, "a==2", NULL);
    g_autofree char *text = mb_record_edit(
        "m.yml", "compat:\n  rules:\n    - reason: r # why\n      block: 'a > 1' # what\n", wide, narrow, NULL);
    assert_string_equal(text, "compat:\n  rules:\n    - reason: r # why\n      block: a==2 # what\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_comes_to_its_ban),
        cmocka_unit_test(faults_are_named_with_their_place),
        cmocka_unit_test(a_rule_is_added_in_the_files_layout_and_removed_without_trace),
        cmocka_unit_test(any_reason_reads_back_in_any_layout),
        cmocka_unit_test(narrowing_a_block_keeps_its_comments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
