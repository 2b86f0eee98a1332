/* Fuzzes mergebot.yml. */
#include "rules/config.h"
#include "rules/chain/names.h"
#include "rules/compat/rule.h"
#include "rules/template.h"
#include "tests/fuzz/fuzz.h"

static MbConfig *parse(const void *text, size_t size, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, size);
    return mb_config_parse("mergebot.yml", bytes, error);
}

/* A rule that mergebot writes into the file must read as the same rule. */
static void check_rule(const MbPinRule *rule)
{
    g_autoptr(GPtrArray) lines = mb_pin_rule_write(rule);
    g_autoptr(GString) text = g_string_new("compat:\n  rules:\n");
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(text, "  %c %s\n", i == 0 ? '-' : ' ', (const char *)lines->pdata[i]);

    g_autoptr(GError) error = NULL;
    g_autoptr(MbConfig) config = parse(text->str, text->len, &error);
    g_assert_no_error(error);
    const MbPinRule *again = mb_pin_rules_find(config->compat.rules, rule);
    g_assert_nonnull(again);
    g_assert_cmpstr(again->reason, ==, rule->reason);
    mb_pin_rule_covers_branch(rule, "branch-25.10");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MbConfig) config = parse(data, size, &error);
    if (!config) {
        g_assert_error(error, MB_ERROR, MB_ERROR_CONFIG);
        g_assert_true(g_str_has_prefix(error->message, "mergebot.yml:"));
        return 0;
    }
    MbNumber number;
    mb_name_match(config->branches.pattern, "branch-25.10", &number, NULL);
    mb_config_path_rule(config, "docs/a b/index.md");
    if (config->release.tag)
        g_free(mb_template_fill(config->release.tag, (const char *const[]){ "version", "1.2.3", NULL }));
    for (guint i = 0; i < config->compat.rules->len; i++)
        check_rule(config->compat.rules->pdata[i]);
    return 0;
}
