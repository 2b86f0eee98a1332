/* package.json: its dependency tables, and the overrides of npm, Yarn and pnpm. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/manifests/json_members.h"
#include "rules/pattern.h"

enum {
    DEPTH_LIMIT = 20, /* overrides nest as deep as the tree of packages; anything far deeper is no such tree */
    KEY_LIMIT = 1024,
};

static const char *const tables[] = {
    "dependencies", "devDependencies", "peerDependencies", "optionalDependencies", "overrides", "resolutions", NULL,
};

/* The package that a key ends in: `a@1`, Yarn's `parent/@scope/a`, pnpm's `parent@1>a`. */
static char *get_package(const char *key)
{
    static MbPattern *cache;
    static const char source[] = "(?:^|/|(?<![ |@])>)(?<name>(?:@[\\w.-]+/)?[\\w.-]+)(?:@(?:[^/>]|(?<=[ |@])>)*)?$";
    g_autoptr(MbMatch) match = mb_pattern_match(mb_pattern_builtin(&cache, source, MB_PATTERN_SEARCH), key, NULL);
    return match ? mb_match_group(match, "name") : g_strdup(key);
}

static const char *find_obstacle(const char *text, const MbJsonMember *member)
{
    static MbPattern *cache;
    const char *value = member->string;
    if (g_str_has_prefix(value, "npm:"))
        return "it is an alias of another package";
    if (g_str_has_prefix(value, "workspace:") || g_str_has_prefix(value, "catalog:"))
        return "its version comes from the workspace";
    if (strpbrk(value, ":/") || *value == '.' || g_str_has_suffix(value, ".tgz"))
        return "it is installed from a URL or a path";
    if (mb_pattern_test(mb_pattern_builtin(&cache, "^\\s*(?!v\\d|[xX](?![\\w-]))[A-Za-z]", MB_PATTERN_SEARCH), value))
        return "it names a tag, not a range";
    if (member->end - member->value_start != strlen(value) + 2 ||
        !g_str_has_prefix(text + member->value_start + 1, value))
        return "it is written with escapes";
    return NULL;
}

static void add_table(GPtrArray *dependencies, const char *text, const MbJsonMember *table, int depth)
{
    g_autoptr(GPtrArray) members = mb_json_list_members(text, table->value_start);
    for (guint i = 0; i < members->len; i++) {
        const MbJsonMember *member = members->pdata[i];
        if (strlen(member->key) > KEY_LIMIT)
            continue;
        if (!member->string) {
            if (depth < DEPTH_LIMIT)
                add_table(dependencies, text, member, depth + 1);
        } else if (*member->string != '$') { /* `$name` follows the dependency of that name */
            MbDependency dependency = {
                .name = get_package(g_str_equal(member->key, ".") ? table->key : member->key),
                .dialect = MB_DIALECT_NPM,
                .range = g_strdup(member->string),
                .obstacle = g_strdup(find_obstacle(text, member)),
                .start = member->value_start + 1,
                .end = member->end - 1,
            };
            mb_dependencies_add(dependencies, dependency);
        }
    }
}

static void add_tables(GPtrArray *dependencies, const char *text, const GPtrArray *members)
{
    for (const char *const *name = tables; *name; name++) {
        const MbJsonMember *table = mb_json_get_member(members, *name);
        if (table)
            add_table(dependencies, text, table, 0);
    }
}

static bool claims(const char *path)
{
    return g_str_equal(mb_format_file_name(path), "package.json");
}

static bool read_package_json(G_GNUC_UNUSED const char *path, const char *text, GPtrArray *dependencies, GError **error)
{
    size_t root = 0;
    if (!mb_json_find_root(text, &root, error))
        return false;
    g_autoptr(GPtrArray) members = mb_json_list_members(text, root);
    add_tables(dependencies, text, members);
    const MbJsonMember *pnpm = mb_json_get_member(members, "pnpm");
    if (pnpm) {
        g_autoptr(GPtrArray) settings = mb_json_list_members(text, pnpm->value_start);
        add_tables(dependencies, text, settings);
    }
    return true;
}

const MbFormat mb_format_package_json = { "package.json", claims, read_package_json };
