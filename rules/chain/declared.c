/* The version that a project declares for itself in one of the usual files. */
#include "rules/chain/declared.h"

#include <jansson.h>
#include <string.h>

#include "rules/pattern.h"
#include "rules/xml.h"

/* Keeps the elements that may hold the version. A plain one of the project's own ends the reading. */
static bool note_version(const char *path, const char *text, void *values)
{
    bool is_own = g_str_equal(path, "/project/version");
    if (is_own || g_str_equal(path, "/project/parent/version") || g_str_has_prefix(path, "/project/properties/"))
        g_hash_table_insert(values, g_strdup(path), g_strdup(text));
    return !is_own || g_str_has_prefix(text, "${");
}

static char *read_pom(const char *text)
{
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!mb_xml_visit(text, strlen(text), note_version, values))
        return NULL;

    const char *version = g_hash_table_lookup(values, "/project/version");
    if (!version)
        version = g_hash_table_lookup(values, "/project/parent/version");
    if (!version || !g_str_has_prefix(version, "${"))
        return g_strdup(version);
    g_autofree char *property =
        g_strdup_printf("/project/properties/%.*s", (int)strcspn(version + 2, "}"), version + 2);
    return g_strdup(g_hash_table_lookup(values, property));
}

static char *read_json(const char *text)
{
    json_t *root = json_loads(text, 0, NULL);
    json_t *version = json_object_get(root, "version");
    /* Composer packages leave the version to tags, and say in an alias which line a branch develops. */
    json_t *aliases = json_object_get(json_object_get(root, "extra"), "branch-alias");
    if (!version && json_object_size(aliases) == 1)
        version = json_object_iter_value(json_object_iter(aliases));
    char *found = g_strdup(json_string_value(version));
    json_decref(root);
    return found;
}

#define VALUE "(?<version>v?\\d[\\w.+-]*)"
#define QUOTED "[\"']" VALUE "[\"']"
#define BLANK "[ \\t]*"
#define ALONE                                                                                                          \
    "\\A(?:\\s*#.*\\n)*+\\s*(?i:version" BLANK "[=:]" BLANK ")?[\"']?" VALUE "[\"']?" BLANK "(?:[#\\r\\n]|\\z)"
/* A `version` key between one of these section headers and the next header. */
#define IN_SECTION(names)                                                                                              \
    "(?m)^" BLANK "\\[" BLANK "(?:" names ")" BLANK "\\].*\\n(?:(?!" BLANK "\\[).*\\n)*?" BLANK                        \
    "[\"']?version[\"']?" BLANK "[=:]" BLANK "[\"']?" VALUE
#define GRADLE "(?m)^" BLANK "version" BLANK "=?" BLANK QUOTED

/* Each has a reader or a pattern. */
static struct {
    const char *name;
    char *(*read)(const char *text);
    const char *pattern;
    MbPattern *compiled;
} files[] = {
    { "VERSION", .pattern = ALONE },
    { "VERSION.txt", .pattern = ALONE },
    { "version.txt", .pattern = ALONE },
    { "version", .pattern = ALONE },
    { ".version", .pattern = ALONE },
    { "pom.xml", .read = read_pom },
    { "pyproject.toml", .pattern = IN_SECTION("project|tool\\.poetry") },
    { "setup.cfg", .pattern = IN_SECTION("metadata") },
    { "setup.py", .pattern = "(?m)^(?:[^#\\n]*[(,])?" BLANK "(?:version|VERSION|__version__)" BLANK "=" BLANK QUOTED },
    { "Cargo.toml", .pattern = IN_SECTION("package|workspace\\.package") },
    { "gradle.properties",
      .pattern = "(?m)^" BLANK "(?:version|VERSION_NAME|projectVersion)" BLANK "[=:]" BLANK VALUE },
    { "build.gradle", .pattern = GRADLE },
    { "build.gradle.kts", .pattern = GRADLE },
    { "version.sbt", .pattern = "(?m)^[^\\n]*?\\bversion\\b[^\\n]*:=" BLANK QUOTED },
    { "CMakeLists.txt", .pattern = "(?im)^" BLANK "project" BLANK "\\([^)]*?\\sVERSION\\s+\"?" VALUE },
    { "configure.ac", .pattern = "(?m)^AC_INIT\\([^,]*,\\s*\\[?" VALUE },
    { "meson.build", .pattern = "(?m)^project\\([^)]*?\\bversion\\s*:\\s*" QUOTED },
    { "composer.json", .read = read_json },
    { "lerna.json", .read = read_json },
    { "package.json", .read = read_json },
};

const char *mb_declared_file(size_t index)
{
    return index < G_N_ELEMENTS(files) ? files[index].name : NULL;
}

static char *read_file(size_t index, const char *text)
{
    if (files[index].read)
        return files[index].read(text);
    const MbPattern *pattern = mb_pattern_builtin(&files[index].compiled, files[index].pattern, MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(pattern, text, NULL);
    return match ? mb_match_group(match, "version") : NULL;
}

char *mb_declared_version(const char *name, const char *text)
{
    static MbPattern *cache;
    const MbPattern *real =
        mb_pattern_builtin(&cache, "(?!0(?:\\.0)+(?![.\\d]))\\d+\\.[\\dx][\\w.+-]*", MB_PATTERN_WHOLE);
    if (g_str_has_prefix(text, "\xEF\xBB\xBF"))
        text += 3;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *found = g_str_equal(files[i].name, name) ? read_file(i, text) : NULL;
        const char *version = found && found[0] == 'v' ? found + 1 : found;
        if (version && mb_pattern_test(real, version))
            return g_strdup(version);
    }
    return NULL;
}
