/* Reads the kinds of value that are more than a text, a word or a list. */
#include "rules/schema_values.h"

#include "rules/cron.h"
#include "rules/pattern.h"
#include "rules/template.h"

bool mb_schema_clear_text(const MbSchemaKey *key, void *settings)
{
    char **field = &MB_SCHEMA_FIELD(char *, key, settings);
    g_free(*field);
    *field = g_strdup("");
    return true;
}

bool mb_schema_read_optional_text(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    return mb_schema_is_none(node) ? mb_schema_clear_text(key, settings)
                                   : mb_schema_read_text(key, node, settings, error);
}

bool mb_schema_read_duration(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    int64_t *seconds = &MB_SCHEMA_FIELD(int64_t, key, settings);
    g_autoptr(GError) fault = NULL;
    *seconds = 0;
    return mb_schema_is_none(node) || (mb_schema_expect_text(key, node, error) &&
                                       (mb_duration_parse(node->text, seconds, &fault) ||
                                        mb_yaml_fail(node, error, "'%s': %s, or none", key->path, fault->message)));
}

bool mb_schema_read_template(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    g_autoptr(GError) fault = NULL;
    if (!mb_schema_read_text(key, node, settings, error))
        return false;
    if (!mb_template_check(node->text, key->words, &fault))
        return mb_yaml_fail(node, error, "'%s': %s", key->path, fault->message);
    return true;
}

bool mb_schema_read_optional_template(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    return mb_schema_is_none(node) ? mb_schema_clear_text(key, settings)
                                   : mb_schema_read_template(key, node, settings, error);
}

bool mb_schema_read_required_template(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    if (!mb_schema_read_optional_template(key, node, settings, error))
        return false;
    if (!*MB_SCHEMA_FIELD(char *, key, settings))
        return mb_yaml_fail(node, error, "'%s' cannot be empty; remove the key to get the default", key->path);
    return true;
}

bool mb_schema_read_optional_pattern(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    MbPattern **field = &MB_SCHEMA_FIELD(MbPattern *, key, settings);
    if (!mb_schema_expect_text(key, node, error))
        return false;
    g_clear_pointer(field, mb_pattern_free);
    g_autofree char *source = g_strdup(node->text);
    if (g_str_has_suffix(source, "\n")) /* a block of YAML */
        g_strchomp(source);
    if (mb_schema_is_none(node) || !*source)
        return true;
    g_autoptr(GError) fault = NULL;
    *field = mb_pattern_new(source, MB_PATTERN_SEARCH, &fault);
    return *field || mb_yaml_fail(node, error, "'%s' is %s", key->path, fault->message);
}

bool mb_schema_read_file_path(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    static MbPattern *inside;
    static MbPattern *here;
    mb_pattern_builtin(&inside, "(?i)((?!(?:\\.\\.?|\\.git)(?:/|$))[^/\\\\\\x00-\\x1f]++)(?:/(?1))*+",
                       MB_PATTERN_WHOLE);
    mb_pattern_builtin(&here, "^\\s*+(?:\\./)?|\\s++$", MB_PATTERN_SEARCH);
    if (!mb_schema_expect_text(key, node, error))
        return false;
    char *path = MB_SCHEMA_FIELD(char *, key, settings) = mb_pattern_replace(here, node->text, "");
    return mb_pattern_test(inside, path) ||
           mb_yaml_fail(node, error, "'%s' takes a file's path from the repository's root, as ci/constraints.txt",
                        key->path);
}

bool mb_schema_read_optional_file_path(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    return mb_schema_is_none(node) ? mb_schema_clear_text(key, settings)
                                   : mb_schema_read_file_path(key, node, settings, error);
}

static bool read_each_pattern(const MbSchemaKey *key, const MbYaml *node, void *settings,
                              MbPattern *(*compile)(const char *, GError **), GError **error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    if (!mb_schema_read_list(&(MbSchemaKey){ .path = key->path }, node, &sources, error))
        return false;
    for (guint i = 0; i < sources->len; i++) {
        g_autoptr(GError) fault = NULL;
        MbPattern *pattern = compile(sources->pdata[i], &fault);
        if (!pattern)
            return mb_yaml_fail(node, error, "'%s': %s", key->path, fault->message);
        g_ptr_array_add(MB_SCHEMA_FIELD(GPtrArray *, key, settings), pattern);
    }
    return true;
}

bool mb_schema_read_globs(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    return read_each_pattern(key, node, settings, mb_pattern_new_glob, error);
}

static MbPattern *compile_search(const char *source, GError **error)
{
    return mb_pattern_new(source, MB_PATTERN_SEARCH, error);
}

bool mb_schema_read_patterns(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    return read_each_pattern(key, node, settings, compile_search, error);
}

bool mb_schema_read_new_list(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    g_ptr_array_set_size(MB_SCHEMA_FIELD(GPtrArray *, key, settings), 0);
    return mb_schema_is_none(node) || mb_schema_read_list(key, node, settings, error);
}

bool mb_schema_read_number(const MbSchemaKey *key, const MbYaml *node, void *settings, unsigned least, unsigned most,
                           GError **error)
{
    guint64 number = 0;
    if (!mb_schema_expect_text(key, node, error))
        return false;
    if (!g_ascii_string_to_unsigned(node->text, 10, least, most, &number, NULL))
        return mb_yaml_fail(node, error, "'%s' takes a number from %u to %u", key->path, least, most);
    MB_SCHEMA_FIELD(unsigned, key, settings) = (unsigned)number;
    return true;
}
