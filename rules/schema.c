/* Fills a struct from a YAML file by a table of keys. */
#include "rules/schema.h"

#include <string.h>

enum {
    LONGEST_NAME = 60
}; /* no more of a name is compared in the search for the nearest key */

typedef struct {
    const MbSchemaKey *keys;
    void *settings;
    GHashTable *seen; /* paths: the YAML reader cannot tell that `flow` and `Flow` are one key */
} Walk;

static char *normalize(const char *word)
{
    return g_strdelimit(g_ascii_strdown(word, -1), "_", '-');
}

/* The number of insertions, deletions, replacements and swaps of neighbours that turn @a into @b. */
static size_t distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_NAME);
    size_t columns = strnlen(b, LONGEST_NAME);
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

/* Compares the last part of @name with every key and section. One outside @section must be a better match to win. */
static bool fail_unknown(const Walk *walk, const char *section, const MbYaml *key, const char *name, GError **error)
{
    const char *last_dot = strrchr(name, '.');
    const char *wanted = last_dot ? last_dot + 1 : name;
    g_autofree char *nearest = NULL;
    g_autofree char *home = NULL;
    size_t best = G_MAXSIZE;
    for (const MbSchemaKey *known = walk->keys; known->path; known++) {
        for (const char *part = known->path; *part; part += strspn(part, ".")) {
            g_autofree char *parent = g_strndup(known->path, part - known->path);
            g_autofree char *word = g_strndup(part, strcspn(part, "."));
            size_t score = 2 * distance(wanted, word) + (g_str_equal(parent, section) ? 0 : 3);
            part += strlen(word);
            if (score >= best)
                continue;
            best = score;
            g_free(nearest);
            g_free(home);
            nearest = g_steal_pointer(&word);
            home = g_steal_pointer(&parent);
        }
    }
    g_assert(home);
    g_autofree char *where = NULL;
    if (!g_str_equal(home, section))
        where = *home ? g_strdup_printf(", under '%.*s'", (int)strlen(home) - 1, home) : g_strdup(", at the top level");
    return mb_yaml_fail(key, error, "unknown key '%s%.60s'; the nearest known one is '%s'%s", section, key->text,
                        nearest, where ? where : "");
}

static bool read_section(const Walk *walk, const char *section, const MbYaml *map, GError **error);

static bool read_entry(const Walk *walk, const char *section, const MbYaml *key, const MbYaml *value, GError **error)
{
    g_autofree char *name = normalize(key->text);
    g_autofree char *path = g_strconcat(section, name, NULL);
    g_autofree char *inner = g_strconcat(path, ".", NULL);
    const MbSchemaKey *known = walk->keys;
    while (known->path && !g_str_equal(known->path, path) && !g_str_has_prefix(known->path, inner))
        known++;
    if (!known->path)
        return fail_unknown(walk, section, key, name, error);
    if (!g_hash_table_add(walk->seen, g_strdup(path)))
        return mb_yaml_fail(key, error, "'%s' is given twice; keep one", path);
    if (value->kind == MB_YAML_NULL)
        return true;
    if (g_str_equal(known->path, path))
        return known->read(known, value, walk->settings, error);
    if (value->kind != MB_YAML_MAP)
        return mb_yaml_fail(value, error, "'%s' takes keys, such as '%s: …', indented on the lines below it", path,
                            known->path + strlen(inner));
    return read_section(walk, inner, value, error);
}

/* @section is "" or ends in a dot. */
static bool read_section(const Walk *walk, const char *section, const MbYaml *map, GError **error)
{
    for (guint i = 0; i < map->keys->len; i++) {
        if (!read_entry(walk, section, map->keys->pdata[i], map->values->pdata[i], error))
            return false;
    }
    return true;
}

static bool read_root(const Walk *walk, const MbYaml *root, GError **error)
{
    if (root->kind == MB_YAML_NULL)
        return true;
    if (root->kind != MB_YAML_MAP)
        return mb_yaml_fail(root, error, "expected lines of the form 'key: value'");
    return read_section(walk, "", root, error);
}

bool mb_schema_read(const MbSchemaKey *keys, const char *file, GBytes *text, size_t size_limit, void *settings,
                    GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(MbYaml) root = mb_yaml_parse(text, size_limit, error);
    if (root && read_root(&(Walk){ keys, settings, seen }, root, error))
        return true;
    g_prefix_error(error, "%s:", file);
    return false;
}

bool mb_schema_expect_text(const MbSchemaKey *key, const MbYaml *node, GError **error)
{
    if (node->kind == MB_YAML_TEXT)
        return true;
    if (node->kind == MB_YAML_NULL)
        return mb_yaml_fail(node, error, "'%s' lacks a value here", key->path);
    return mb_yaml_fail(node, error, "'%s' needs a text here, not a %s; quote a text that opens with '[' or '{'",
                        key->path, node->kind == MB_YAML_LIST ? "list" : "map");
}

bool mb_schema_find_word(const MbSchemaKey *key, const MbYaml *node, int *index, GError **error)
{
    if (!mb_schema_expect_text(key, node, error))
        return false;
    g_autofree char *word = g_strstrip(normalize(node->text));
    g_autoptr(GString) choices = g_string_new(NULL);
    for (int i = 0; key->words[i]; i++) {
        if (g_str_equal(word, key->words[i])) {
            *index = i;
            return true;
        }
        if (i > 0)
            g_string_append(choices, key->words[i + 1] ? ", " : " or ");
        g_string_append(choices, key->words[i]);
    }
    return mb_yaml_fail(node, error, "'%s' takes %s, not '%.60s'", key->path, choices->str, node->text);
}

bool mb_schema_is_none(const MbYaml *node)
{
    return node->plain && (g_ascii_strcasecmp(node->text, "none") == 0 || g_ascii_strcasecmp(node->text, "false") == 0);
}

bool mb_schema_read_text(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    if (!mb_schema_expect_text(key, node, error))
        return false;
    char **field = &MB_SCHEMA_FIELD(char *, key, settings);
    g_free(*field);
    *field = g_strstrip(g_strdup(node->text));
    return true;
}

bool mb_schema_read_word(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    return mb_schema_find_word(key, node, &MB_SCHEMA_FIELD(int, key, settings), error);
}

bool mb_schema_read_list(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_list = node->kind == MB_YAML_LIST;
    for (guint i = 0; i < (is_list ? node->values->len : 1); i++) {
        const MbYaml *item = is_list ? node->values->pdata[i] : node;
        if (!mb_schema_expect_text(key, item, error))
            return false;
        char *text = g_strstrip(g_strdup(item->text));
        g_ptr_array_add(MB_SCHEMA_FIELD(GPtrArray *, key, settings), text);
        if (!*text)
            return mb_yaml_fail(item, error, "'%s' holds an empty name; remove it", key->path);
        if (!g_hash_table_add(seen, text))
            return mb_yaml_fail(item, error, "'%s' names '%.60s' twice; keep one", key->path, text);
    }
    return true;
}
