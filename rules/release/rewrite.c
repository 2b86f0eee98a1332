/* Reads and applies the rules of release.rewrite. */
#include "rules/release/rewrite.h"

#include <string.h>

#include "rules/chain/number.h"
#include "rules/pattern.h"
#include "rules/template.h"

typedef struct {
    GPtrArray *files; /* of MbPattern; empty for all */
    MbPattern *find;
    char *replace; /* a template, which gives a replacement of PCRE2's */
} Rewrite;

static void rewrite_free(void *data)
{
    Rewrite *rule = data;
    g_ptr_array_unref(rule->files);
    mb_pattern_free(rule->find);
    g_free(rule->replace);
    g_free(rule);
}

GPtrArray *mb_rewrites_new(void)
{
    return g_ptr_array_new_with_free_func(rewrite_free);
}

static bool read_files(const MbSchemaKey *key, const MbYaml *node, Rewrite *rule, GError **error)
{
    g_autoptr(GPtrArray) globs = g_ptr_array_new_with_free_func(g_free);
    if (!mb_schema_read_list(&(MbSchemaKey){ .path = key->path }, node, &globs, error))
        return false;
    for (guint i = 0; i < globs->len; i++) {
        g_autoptr(GError) fault = NULL;
        MbPattern *pattern = mb_pattern_new_glob(globs->pdata[i], &fault);
        if (!pattern)
            return mb_yaml_fail(node, error, "'%s': %s", key->path, fault->message);
        g_ptr_array_add(rule->files, pattern);
    }
    return true;
}

static bool read_find(const MbSchemaKey *key, const MbYaml *node, Rewrite *rule, GError **error)
{
    g_autoptr(GError) fault = NULL;
    if (!mb_schema_expect_text(key, node, error))
        return false;
    g_autofree char *source = g_strdup(node->text);
    if (g_str_has_suffix(source, "\n")) /* a block of YAML */
        g_strchomp(source);
    if (!*source)
        return mb_yaml_fail(node, error, "'%s': 'find' is empty; give a PCRE2 pattern", key->path);
    rule->find = mb_pattern_new(source, MB_PATTERN_LINES, &fault);
    return rule->find || mb_yaml_fail(node, error, "'%s': 'find' is %s", key->path, fault->message);
}

static bool read_replace(const MbSchemaKey *key, const MbYaml *node, Rewrite *rule, GError **error)
{
    static const char *const names[] = { "version", "line", "major", "minor", "patch", "branch", NULL };
    g_autoptr(GError) fault = NULL;
    if (!mb_schema_expect_text(key, node, error))
        return false;
    if (!mb_template_check(node->text, names, &fault))
        return mb_yaml_fail(node, error, "'%s': %s", key->path, fault->message);

    /* In braces, a group's number cannot run into the digits of a value, as it would in $1{version}. */
    g_autoptr(GString) template = g_string_new(NULL);
    for (const char *at = node->text; *at; at++) {
        if (*at == '$' && g_ascii_isdigit(at[1])) {
            unsigned group = (unsigned)g_ascii_digit_value(*++at);
            if (group > mb_pattern_count_groups(rule->find))
                return mb_yaml_fail(node, error, "'%s': 'find' has no group %u; write $$ for a dollar", key->path,
                                    group);
            g_string_append_printf(template, "${{%u}}", group);
        } else if (*at == '$') {
            g_string_append(template, "$$");
            at += at[1] == '$';
        } else {
            g_string_append_c(template, *at);
        }
    }
    rule->replace = g_strdup(template->str);
    return true;
}

static bool read_rule(const MbSchemaKey *key, const MbYaml *map, Rewrite *rule, GError **error)
{
    const MbYaml *files = NULL;
    const MbYaml *find = NULL;
    const MbYaml *replace = NULL;
    for (guint i = 0; map->kind == MB_YAML_MAP && i < map->keys->len; i++) {
        const MbYaml *name = map->keys->pdata[i];
        const char *word = name->text ? name->text : "";
        const MbYaml **field = g_ascii_strcasecmp(word, "files") == 0     ? &files
                               : g_ascii_strcasecmp(word, "find") == 0    ? &find
                               : g_ascii_strcasecmp(word, "replace") == 0 ? &replace
                                                                          : NULL;
        if (!field)
            return mb_yaml_fail(name, error, "'%s' takes find, replace and files, not '%.60s'", key->path, word);
        *field = map->values->pdata[i];
    }
    if (!find || !replace)
        return mb_yaml_fail(map, error, "each rule of '%s' needs 'find' and 'replace'", key->path);
    return (!files || read_files(key, files, rule, error)) && read_find(key, find, rule, error) &&
           read_replace(key, replace, rule, error);
}

bool mb_rewrites_read(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    if (node->kind != MB_YAML_LIST)
        return mb_yaml_fail(node, error, "'%s' takes a list, each item opening as '- find: …'", key->path);
    for (guint i = 0; i < node->values->len; i++) {
        Rewrite *rule = g_new0(Rewrite, 1);
        rule->files = g_ptr_array_new_with_free_func((GDestroyNotify)mb_pattern_free);
        g_ptr_array_add(MB_SCHEMA_FIELD(GPtrArray *, key, settings), rule);
        if (!read_rule(key, node->values->pdata[i], rule, error))
            return false;
    }
    return true;
}

static bool covers(const Rewrite *rule, const char *path)
{
    return rule->files->len == 0 || mb_patterns_test(rule->files, path);
}

bool mb_rewrites_cover(const GPtrArray *rules, const char *path)
{
    for (guint i = 0; i < rules->len; i++)
        if (covers(rules->pdata[i], path))
            return true;
    return false;
}

static char *fill(const char *template, const char *version, const char *branch)
{
    static MbPattern *beyond_line;
    static MbPattern *dollar;
    mb_pattern_builtin(&beyond_line, "^\\d+\\.\\d+\\K.*", MB_PATTERN_SEARCH);
    mb_pattern_builtin(&dollar, "\\$", MB_PATTERN_SEARCH);
    const MbNumber number = mb_number_parse(version, ".");
    g_autofree char *line = mb_pattern_replace(beyond_line, version, "");
    g_autofree char *major = g_strdup_printf("%u", number.parts[0]);
    g_autofree char *minor = g_strdup_printf("%u", number.parts[1]);
    g_autofree char *patch = g_strdup_printf("%u", number.parts[2]);
    g_autofree char *name = mb_pattern_replace(dollar, branch, "$$$$");
    return mb_template_fill(template, (const char *const[]){ "version", version, "line", line, "major", major, "minor",
                                                             minor, "patch", patch, "branch", name, NULL });
}

char *mb_rewrites_apply(const GPtrArray *rules, const char *path, const char *text, const char *version,
                        const char *branch, GError **error)
{
    static MbPattern *names_branch;
    g_autofree char *result = g_strdup(text);
    for (guint i = 0; i < rules->len; i++) {
        const Rewrite *rule = rules->pdata[i];
        if (!covers(rule, path) || (!branch && mb_pattern_search(&names_branch, "\\{\\s*branch\\s*}", rule->replace)))
            continue;
        g_autofree char *replacement = fill(rule->replace, version, branch ? branch : "");
        g_autofree char *before = g_steal_pointer(&result);
        result = mb_pattern_substitute(rule->find, before, replacement, error);
        if (!result) {
            g_prefix_error(error, "rule %u of 'release.rewrite', in '%s': ", i + 1, path);
            return NULL;
        }
    }
    return g_steal_pointer(&result);
}
