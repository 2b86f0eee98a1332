/* Edits compat.rules in the text of a configuration file. The YAML reader tells where a node starts; where it ends is
 * judged by indentation or brackets, and reading the result again catches a misjudgement. */
#include "rules/compat/record.h"

#include <string.h>

#include "rules/config.h"

#define BOM "\xef\xbb\xbf"

/* A key of a map, with its value. */
typedef struct {
    const MbYaml *map;
    const MbYaml *key; /* NULL if the map lacks it */
    const MbYaml *value;
} Slot;

static Slot find_slot(const MbYaml *map, const char *name)
{
    for (guint i = 0; map && map->kind == MB_YAML_MAP && i < map->keys->len; i++) {
        const MbYaml *key = map->keys->pdata[i];
        if (g_ascii_strcasecmp(key->text, name) == 0)
            return (Slot){ map, key, map->values->pdata[i] };
    }
    return (Slot){ .map = map };
}

static size_t next_line(const GString *text, size_t offset)
{
    const char *end = strchr(text->str + offset, '\n');
    return end ? (size_t)(end + 1 - text->str) : text->len;
}

static size_t line_start(const GString *text, size_t offset)
{
    while (offset > 0 && text->str[offset - 1] != '\n')
        offset--;
    return offset;
}

static size_t offset_of(const GString *text, const MbYaml *node)
{
    size_t offset = 0;
    for (size_t line = 1; line < node->line; line++)
        offset = next_line(text, offset);
    const char *p = text->str + offset;
    for (size_t column = 1; column < node->column && *p; column++)
        p = g_utf8_next_char(p);
    return (size_t)(p - text->str);
}

static bool is_in_brackets(const GString *text, const MbYaml *node)
{
    return text->str[offset_of(text, node)] == (node->kind == MB_YAML_MAP ? '{' : '[');
}

static const char *line_end_of(const GString *text)
{
    return strstr(text->str, "\r\n") ? "\r\n" : "\n";
}

static void splice(GString *text, size_t start, size_t end, const char *bytes)
{
    g_string_insert(g_string_erase(text, (gssize)start, (gssize)(end - start)), (gssize)start, bytes);
}

/* The end of the lines from @start on that are indented by at least @depth. The first always counts, and blank lines
 * and shallower comments at the end do not. */
static size_t end_of_lines(const GString *text, size_t start, size_t depth)
{
    size_t end = next_line(text, start);
    for (size_t line = end; line < text->len; line = next_line(text, line)) {
        size_t indent = strspn(text->str + line, " ");
        char first = text->str[line + indent + strspn(text->str + line + indent, "\t")];
        if (strchr("\r\n", first) || (first == '#' && indent < depth))
            continue;
        if (indent < depth || g_str_has_prefix(text->str + line, "..."))
            break;
        end = next_line(text, line);
    }
    return end;
}

static size_t end_of_quotes(const GString *text, size_t start)
{
    char quote = text->str[start];
    for (size_t i = start + 1; i < text->len; i++) {
        if (quote == '"' ? text->str[i] == '\\' : g_str_has_prefix(text->str + i, "''"))
            i++;
        else if (text->str[i] == quote)
            return i + 1;
    }
    return text->len;
}

static size_t end_of_braces(const GString *text, size_t start)
{
    char last = '{'; /* a quote opens a scalar only at its start */
    for (size_t i = start; i < text->len; i++) {
        char c = text->str[i];
        if (c == '}')
            return i + 1;
        if (strchr("'\"", c) && strchr("{[,:", last))
            i = end_of_quotes(text, i) - 1;
        if (!g_ascii_isspace(c))
            last = c;
    }
    return text->len;
}

/* Puts whole @lines in the place of others. A file that lacks its last line end goes on lacking it. */
static void splice_lines(GString *text, size_t start, size_t end, const char *lines)
{
    const char *line_end = line_end_of(text);
    bool is_open = text->len > 0 && text->str[text->len - 1] != '\n';
    if (is_open) {
        start += start == text->len ? strlen(line_end) : 0;
        end += end == text->len ? strlen(line_end) : 0;
        g_string_append(text, line_end);
    }
    splice(text, start, end, lines);
    if (is_open && g_str_has_suffix(text->str, line_end))
        g_string_truncate(text, text->len - strlen(line_end));
}

/* Returns @rule as a list's item, below the @keys that are missing. */
static char *write_lines(const GString *text, const char *const *keys, size_t indent, const MbPinRule *rule)
{
    g_autoptr(GPtrArray) lines = mb_pin_rule_write(rule);
    GString *out = g_string_new(NULL);
    for (; *keys; keys++, indent += 2)
        g_string_append_printf(out, "%*s%s:%s", (int)indent, "", *keys, line_end_of(text));
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(out, "%*s%s %s%s", (int)indent, "", i == 0 ? "-" : " ", (const char *)lines->pdata[i],
                               line_end_of(text));
    return g_string_free(out, false);
}

/* The same in brackets. */
static char *write_bracketed(const char *const *keys, const MbPinRule *rule)
{
    if (*keys) {
        g_autofree char *inner = write_bracketed(keys + 1, rule);
        return g_strdup_printf(keys[1] ? "%s: {%s}" : "%s: [%s]", *keys, inner);
    }
    g_autoptr(GPtrArray) lines = mb_pin_rule_write(rule);
    g_autofree char *joined = g_strjoinv(", ", (char **)lines->pdata);
    return g_strconcat("{", joined, "}", NULL);
}

static const char *const path[] = { "compat", "rules", NULL };
static const char *const *const no_keys = path + 2;

static size_t dash_of(const GString *text, const MbYaml *item)
{
    size_t offset = offset_of(text, item);
    while (offset > 0 && text->str[--offset] != '-')
        continue;
    return offset;
}

static void insert_lines(GString *text, size_t place, const char *const *keys, size_t indent, const MbPinRule *rule)
{
    g_autofree char *lines = write_lines(text, keys, indent, rule);
    splice_lines(text, place, place, lines);
}

/* Adds @rule to the map or the list that @slot holds, which lacks @keys. The root's slot has no key. */
static void add_to(GString *text, Slot slot, const char *const *keys, const MbPinRule *rule)
{
    static MbPattern *nothing;
    mb_pattern_builtin(&nothing, "(?i)^([^:]*+:)[ \\t]++(?:~|null|\\[ *+\\]|\\{ *+\\})", MB_PATTERN_SEARCH);
    const MbYaml *node = slot.value;
    guint count = node->kind == MB_YAML_NULL ? 0 : node->values->len;
    if (count == 0 && slot.key && !is_in_brackets(text, slot.map)) {
        size_t start = offset_of(text, slot.key);
        g_autofree char *line = g_strndup(text->str + start, next_line(text, start) - start);
        g_autofree char *bare = mb_pattern_replace(nothing, line, "$1");
        splice(text, start, next_line(text, start), bare);
        insert_lines(text, next_line(text, start), keys, slot.key->column + 1, rule);
    } else if (node->kind == MB_YAML_NULL) {
        insert_lines(text, text->len, keys, 0, rule);
    } else if (is_in_brackets(text, node)) {
        g_autofree char *item = write_bracketed(keys, rule);
        g_autofree char *listed = g_strconcat(item, count > 0 ? ", " : "", NULL);
        g_string_insert(text, (gssize)offset_of(text, node) + 1, listed);
    } else if (count > 0 && node->kind == MB_YAML_MAP) {
        const MbYaml *last = node->keys->pdata[count - 1];
        insert_lines(text, end_of_lines(text, offset_of(text, last), last->column - 1), keys, last->column - 1, rule);
    } else if (count > 0) {
        size_t dash = dash_of(text, node->values->pdata[count - 1]);
        size_t indent = dash - line_start(text, dash);
        insert_lines(text, end_of_lines(text, dash, indent + 1), keys, indent, rule);
    }
}

/* Removes the line of a key that has nothing left below it, unless it bears a comment. */
static bool remove_key(GString *text, const MbYaml *key)
{
    size_t start = line_start(text, offset_of(text, key));
    size_t end = next_line(text, start);
    if (memchr(text->str + start, '#', end - start))
        return false;
    splice_lines(text, start, end, "");
    return true;
}

/* @rule is NULL to remove the item. */
static void replace_item(GString *text, const MbYaml *list, const MbYaml *item, const MbPinRule *rule)
{
    if (!is_in_brackets(text, list)) {
        size_t dash = dash_of(text, item);
        size_t start = line_start(text, dash);
        g_autofree char *lines = rule ? write_lines(text, no_keys, dash - start, rule) : g_strdup("");
        splice_lines(text, start, end_of_lines(text, dash, dash - start + 1), lines);
        return;
    }
    size_t start = offset_of(text, item);
    size_t end = end_of_braces(text, start);
    size_t comma = end + strspn(text->str + end, " \t\r\n");
    if (!rule && text->str[comma] == ',')
        end = comma + 1 + strspn(text->str + comma + 1, " ");
    g_autofree char *bracketed = rule ? write_bracketed(no_keys, rule) : g_strdup("");
    splice(text, start, end, bracketed);
}

/* Whether they are written alike from line @first on. */
static bool are_alike(const MbPinRule *a, const MbPinRule *b, guint first)
{
    g_autoptr(GPtrArray) one = mb_pin_rule_write(a);
    g_autoptr(GPtrArray) other = mb_pin_rule_write(b);
    return a->kind == b->kind &&
           g_strv_equal((const char *const *)one->pdata + first, (const char *const *)other->pdata + first);
}

/* Changes only the releases, so that the comments in the item stay. Returns whether it could. */
static bool replace_value(GString *text, const MbYaml *item, const MbPinRule *rule)
{
    g_autoptr(GPtrArray) lines = mb_pin_rule_write(rule);
    g_auto(GStrv) pair = g_strsplit(lines->pdata[0], ": ", 2);
    const MbYaml *value = find_slot(item, pair[0]).value;
    if (!value)
        return false;
    size_t start = offset_of(text, value);
    bool is_quoted = text->str[start] == '"' || text->str[start] == '\'';
    if (!is_quoted && !g_str_has_prefix(text->str + start, value->text))
        return false;
    splice(text, start, is_quoted ? end_of_quotes(text, start) : start + strlen(value->text), pair[1]);
    return true;
}

static void edit(GString *text, const MbYaml *root, const GPtrArray *rules, guint index, const MbPinRule *after)
{
    Slot section = find_slot(root, "compat");
    Slot list = find_slot(root, "compat.rules");
    if (!list.key)
        list = find_slot(section.value, "rules");

    if (index < rules->len && list.key) {
        const MbYaml *item = list.value->values->pdata[index];
        bool empties = !after && rules->len == 1 && !is_in_brackets(text, list.value);
        if (!after || !are_alike(rules->pdata[index], after, 1) || !replace_value(text, item, after))
            replace_item(text, list.value, item, after);
        if (empties && remove_key(text, list.key) && list.map == section.value && list.map->keys->len == 1)
            remove_key(text, section.key);
    } else if (list.key) {
        add_to(text, list, no_keys, after);
    } else if (section.key) {
        add_to(text, section, path + 1, after);
    } else {
        add_to(text, (Slot){ .value = root }, path, after);
    }
}

static MbConfig *parse(const char *file, const char *text, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return mb_config_parse(file, bytes, error);
}

static bool holds(const GPtrArray *rules, const MbPinRule *rule)
{
    for (guint i = 0; i < rules->len; i++)
        if (are_alike(rules->pdata[i], rule, 0))
            return true;
    return false;
}

static bool reads_as_intended(const char *text, const GPtrArray *former, guint index, const MbPinRule *after)
{
    g_autoptr(MbConfig) config = parse("", text, NULL);
    const GPtrArray *rules = config ? config->compat.rules : NULL;
    if (!rules || rules->len != former->len - (index < former->len) + (after != NULL) ||
        (after && !holds(rules, after)))
        return false;
    for (guint i = 0; i < former->len; i++)
        if (i != index && !holds(rules, former->pdata[i]))
            return false;
    return true;
}

char *mb_record_edit(const char *file, const char *text, const MbPinRule *before, const MbPinRule *after,
                     GError **error)
{
    g_autoptr(MbConfig) config = parse(file, text, error);
    if (!config)
        return NULL;
    GPtrArray *rules = config->compat.rules;
    const MbPinRule *found = before ? mb_pin_rules_find(rules, before) : NULL;
    if (after ? found && are_alike(found, after, 0) : !found)
        return g_strdup(text);
    guint index = rules->len;
    g_ptr_array_find(rules, found, &index);

    const char *bom = g_str_has_prefix(text, BOM) ? BOM : "";
    g_autoptr(GString) edited = g_string_new(text + strlen(bom));
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    g_autoptr(MbYaml) root = mb_yaml_parse(bytes, MB_CONFIG_SIZE_LIMIT, error);
    if (!root)
        return NULL;
    edit(edited, root, rules, index, after);
    g_string_prepend(edited, bom);
    if (reads_as_intended(edited->str, rules, index, after))
        return g_strdup(edited->str);
    mb_fail(error, MB_ERROR_CONFIG,
            "%s: its layout allows no safe edit of 'compat.rules'; change the rule there by hand", file);
    return NULL;
}
