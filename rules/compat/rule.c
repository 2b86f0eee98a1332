/* One entry of compat.rules: read, checked and written. */
#include "rules/compat/rule.h"

#include <string.h>

#include "rules/compat/cuda.h"
#include "rules/pattern.h"

enum {
    TEXT_LIMIT = 2000,
    DAY_LIMIT = 3650,
};

static const char *const kinds[] = { "block", "cuda-driver", "tested", "cooldown", NULL }; /* as in MbPinKind */

void mb_pin_rule_free(MbPinRule *rule)
{
    if (!rule)
        return;
    g_free(rule->value);
    g_clear_pointer(&rule->ban, mb_ban_free);
    g_ptr_array_unref(rule->packages);
    g_free(rule->reason);
    g_free(rule->link);
    g_free(rule->review);
    g_clear_pointer(&rule->when, mb_ban_free);
    g_ptr_array_unref(rule->branches);
    g_free(rule);
}

GPtrArray *mb_pin_rules_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)mb_pin_rule_free);
}

static bool replace_text(char **field, const char *text)
{
    g_free(*field);
    *field = g_strdup(text);
    return true;
}

static char *requirement_above(const char *tested, GError **error)
{
    static MbPattern *exact;
    mb_pattern_builtin(&exact, "([^\\s=<>!~|,]++)\\s*+==\\s*+([\\w.+!-]++)", MB_PATTERN_WHOLE);
    if (mb_pattern_test(exact, tested))
        return mb_pattern_replace(exact, tested, "$1>$2");
    mb_fail(error, MB_ERROR_CONFIG, "'%.60s' is not one release; write it as jax==0.3.14", tested);
    return NULL;
}

static bool read_days(MbPinRule *rule, GError **error)
{
    static MbPattern *unit;
    mb_pattern_builtin(&unit, "(?i) ?d(?:ays?)?$", MB_PATTERN_SEARCH);
    g_autofree char *number = mb_pattern_replace(unit, rule->value, "");
    guint64 days = 0;
    if (!g_ascii_string_to_unsigned(number, 10, 1, DAY_LIMIT, &days, NULL))
        return mb_fail(error, MB_ERROR_CONFIG, "'%.60s' is not a number of days from 1 to %d", rule->value, DAY_LIMIT);
    rule->days = (unsigned)days;
    return true;
}

MbPinRule *mb_pin_rule_new(MbPinKind kind, const char *value, GError **error)
{
    g_autoptr(MbPinRule) rule = g_new(MbPinRule, 1);
    *rule = (MbPinRule){ .kind = kind,
                         .value = g_strstrip(g_utf8_make_valid(value, -1)),
                         .packages = g_ptr_array_new_with_free_func(g_free),
                         .branches = g_ptr_array_new_with_free_func(g_free) };
    if (kind == MB_PIN_COOLDOWN)
        return read_days(rule, error) ? g_steal_pointer(&rule) : NULL;

    g_autofree char *requirement = kind == MB_PIN_CUDA_DRIVER ? mb_cuda_requirement_for_driver(rule->value, error)
                                   : kind == MB_PIN_TESTED    ? requirement_above(rule->value, error)
                                                              : g_strdup(rule->value);
    if (!requirement || !(rule->ban = mb_ban_parse(requirement, error)))
        return NULL;
    if (kind == MB_PIN_BLOCK)
        replace_text(&rule->value, rule->ban->text);
    return g_steal_pointer(&rule);
}

static bool is_date(const char *text)
{
    static MbPattern *shape;
    mb_pattern_builtin(&shape, "\\d{4}-\\d\\d-\\d\\d", MB_PATTERN_WHOLE);
    g_autofree char *midnight = g_strconcat(text, "T00:00:00Z", NULL);
    g_autoptr(GDateTime) date = mb_pattern_test(shape, text) ? g_date_time_new_from_iso8601(midnight, NULL) : NULL;
    return date != NULL;
}

static bool add_name(GPtrArray *names, const char *key, const char *name, GError **error)
{
    static MbPattern *word;
    mb_pattern_builtin(&word, "[^\\s,<>=]++", MB_PATTERN_WHOLE);
    if (!mb_pattern_test(word, name))
        return mb_fail(error, MB_ERROR_CONFIG, "'%s': '%.60s' is not one name; give a list as [a, b]", key, name);
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, g_strdup(name));
    return true;
}

bool mb_pin_rule_set(MbPinRule *rule, const char *key, const char *text, GError **error)
{
    static MbPattern *address;
    mb_pattern_builtin(&address, "(?i)https?://[^\\x00-\\x20\\x7f<>`\"\\\\]++", MB_PATTERN_WHOLE);
    g_autofree char *value = g_strstrip(g_strdup(text));
    if (!*value || strlen(value) > TEXT_LIMIT || !g_utf8_validate(value, -1, NULL))
        return mb_fail(error, MB_ERROR_CONFIG, "'%.60s' takes a text of 1 to %d bytes in UTF-8", key, TEXT_LIMIT);

    if (g_str_equal(key, "reason"))
        return replace_text(&rule->reason, value);
    if (g_str_equal(key, "link"))
        return mb_pattern_test(address, value)
                   ? replace_text(&rule->link, value)
                   : mb_fail(error, MB_ERROR_CONFIG, "'link' takes an address that opens with https:// or http://");
    if (g_str_equal(key, "review"))
        return is_date(value)
                   ? replace_text(&rule->review, value)
                   : mb_fail(error, MB_ERROR_CONFIG, "'review' takes a date as YYYY-MM-DD, not '%.60s'", value);
    if (g_str_equal(key, "when")) {
        g_clear_pointer(&rule->when, mb_ban_free);
        rule->when = mb_ban_parse(value, error);
        if (!rule->when)
            g_prefix_error(error, "'when': ");
        return rule->when != NULL;
    }
    if (g_str_equal(key, "branches"))
        return add_name(rule->branches, key, value, error);
    if (rule->kind == MB_PIN_COOLDOWN && (g_str_equal(key, "packages") || g_str_equal(key, "package")))
        return add_name(rule->packages, key, value, error);
    return mb_fail(error, MB_ERROR_CONFIG, "unknown key '%.60s'; beside '%s', a rule takes %s", key, kinds[rule->kind],
                   rule->kind == MB_PIN_COOLDOWN ? "packages, reason, link, branches, review and when"
                                                 : "reason, link, branches, review and when");
}

static void copy_names(GPtrArray *to, const GPtrArray *from)
{
    for (guint i = 0; i < from->len; i++)
        g_ptr_array_add(to, g_strdup(from->pdata[i]));
}

MbPinRule *mb_pin_rule_derive(const MbPinRule *rule, MbPinKind kind, const char *value, GError **error)
{
    g_autoptr(MbPinRule) derived = mb_pin_rule_new(kind, value, error);
    if (!derived || (rule->when && !mb_pin_rule_set(derived, "when", rule->when->text, error)))
        return NULL;
    derived->reason = g_strdup(rule->reason);
    derived->link = g_strdup(rule->link);
    derived->review = g_strdup(rule->review);
    copy_names(derived->branches, rule->branches);
    if (kind == MB_PIN_COOLDOWN)
        copy_names(derived->packages, rule->packages);
    return g_steal_pointer(&derived);
}

static bool names_equal(const GPtrArray *a, const GPtrArray *b)
{
    bool equal = a->len == b->len;
    for (guint i = 0; equal && i < a->len; i++)
        equal = g_str_equal(a->pdata[i], b->pdata[i]);
    return equal;
}

const MbPinRule *mb_pin_rules_find(const GPtrArray *rules, const MbPinRule *rule)
{
    for (guint i = 0; i < rules->len; i++) {
        const MbPinRule *other = rules->pdata[i];
        if (other->kind == rule->kind && names_equal(other->packages, rule->packages) &&
            (!rule->ban || g_ascii_strcasecmp(other->ban->text, rule->ban->text) == 0))
            return other;
    }
    return NULL;
}

bool mb_pin_rule_covers_branch(const MbPinRule *rule, const char *branch)
{
    for (guint i = 0; i < rule->branches->len; i++)
        if (g_pattern_match_simple(rule->branches->pdata[i], branch))
            return true;
    return rule->branches->len == 0;
}

/* Without quotes only what every YAML reader takes for that very text, inside brackets too. */
static void append_scalar(GString *line, const char *text)
{
    static MbPattern *plain;
    mb_pattern_builtin(&plain,
                       "(?i)(?!(?:null|none|true|false|yes|no|on|off|y|n)$)[a-z](?:[\\w .<>=!*/()+-]|:(?=[/\\w]))*+",
                       MB_PATTERN_WHOLE);
    if (mb_pattern_test(plain, text)) {
        g_string_append(line, text);
        return;
    }
    g_string_append_c(line, '"');
    for (const char *p = text; *p; p = g_utf8_next_char(p)) {
        gunichar c = g_utf8_get_char(p);
        if (c == '"' || c == '\\')
            g_string_append_printf(line, "\\%c", *p);
        else if (c == ' ' || (g_unichar_isgraph(c) && !g_unichar_isspace(c)))
            g_string_append_unichar(line, c);
        else
            g_string_append_printf(line, c > 0xffff ? "\\U%08x" : "\\u%04x", c);
    }
    g_string_append_c(line, '"');
}

static void write_text(GPtrArray *lines, const char *key, const char *text)
{
    if (!text)
        return;
    GString *line = g_string_new(key);
    append_scalar(g_string_append(line, ": "), text);
    g_ptr_array_add(lines, g_string_free(line, false));
}

static void write_names(GPtrArray *lines, const char *key, const GPtrArray *names)
{
    if (names->len == 0)
        return;
    GString *line = g_string_new(key);
    for (guint i = 0; i < names->len; i++)
        append_scalar(g_string_append(line, i == 0 ? ": [" : ", "), names->pdata[i]);
    g_ptr_array_add(lines, g_string_free(g_string_append_c(line, ']'), false));
}

GPtrArray *mb_pin_rule_write(const MbPinRule *rule)
{
    GPtrArray *lines = g_ptr_array_new_null_terminated(0, g_free, true);
    write_text(lines, kinds[rule->kind], rule->value);
    write_names(lines, "packages", rule->packages);
    write_text(lines, "when", rule->when ? rule->when->text : NULL);
    write_text(lines, "reason", rule->reason);
    write_text(lines, "link", rule->link);
    write_names(lines, "branches", rule->branches);
    write_text(lines, "review", rule->review);
    return lines;
}

static char *name_of_key(const MbYaml *map, guint index)
{
    return g_strdelimit(g_ascii_strdown(((const MbYaml *)map->keys->pdata[index])->text, -1), "_", '-');
}

/* Returns the MbPinKind that the key at @index names, or -1. */
static int kind_of_key(const MbYaml *map, guint index)
{
    g_autofree char *name = name_of_key(map, index);
    for (int kind = 0; kinds[kind]; kind++)
        if (g_str_equal(name, kinds[kind]))
            return kind;
    return -1;
}

static MbPinRule *read_kind(const MbSchemaKey *key, const MbYaml *map, GError **error)
{
    guint count = 0;
    guint index = 0;
    for (guint i = 0; map->kind == MB_YAML_MAP && i < map->keys->len; i++) {
        if (kind_of_key(map, i) >= 0) {
            count++;
            index = i;
        }
    }
    if (count != 1) {
        mb_yaml_fail(map, error, "a rule has exactly one of the keys block, cuda-driver, tested and cooldown");
        return NULL;
    }
    const MbYaml *value = map->values->pdata[index];
    if (!mb_schema_expect_text(key, value, error))
        return NULL;
    g_autoptr(GError) fault = NULL;
    MbPinRule *rule = mb_pin_rule_new((MbPinKind)kind_of_key(map, index), value->text, &fault);
    if (fault)
        mb_yaml_fail(value, error, "%s", fault->message);
    return rule;
}

static bool read_detail(const MbSchemaKey *key, const MbYaml *map, guint index, MbPinRule *rule, GError **error)
{
    g_autofree char *name = name_of_key(map, index);
    const MbYaml *value = map->values->pdata[index];
    bool is_list = value->kind == MB_YAML_LIST && (g_str_equal(name, "branches") || g_str_has_prefix(name, "package"));
    for (guint i = 0; value->kind != MB_YAML_NULL && i < (is_list ? value->values->len : 1); i++) {
        const MbYaml *item = is_list ? value->values->pdata[i] : value;
        g_autoptr(GError) fault = NULL;
        if (!mb_schema_expect_text(key, item, error))
            return false;
        if (!mb_pin_rule_set(rule, name, item->text, &fault))
            return mb_yaml_fail(map->keys->pdata[index], error, "%s", fault->message);
    }
    return true;
}

bool mb_pin_rules_read(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    if (node->kind != MB_YAML_LIST)
        return mb_yaml_fail(node, error, "'%s' takes a list, each item opening as '- block: jax>=0.3.15'", key->path);
    for (guint i = 0; i < node->values->len; i++) {
        const MbYaml *map = node->values->pdata[i];
        MbPinRule *rule = read_kind(key, map, error);
        if (!rule)
            return false;
        g_ptr_array_add(MB_SCHEMA_FIELD(GPtrArray *, key, settings), rule);
        for (guint j = 0; j < map->keys->len; j++)
            if (kind_of_key(map, j) < 0 && !read_detail(key, map, j, rule, error))
                return false;
        if (rule->kind == MB_PIN_BLOCK && !rule->reason)
            return mb_yaml_fail(map, error, "this block lacks a 'reason'; say what the releases break");
        if (rule->kind == MB_PIN_COOLDOWN && rule->packages->len == 0)
            return mb_yaml_fail(map, error, "this cooldown lacks 'packages'; name them, as in [numpy, scipy]");
    }
    return true;
}
