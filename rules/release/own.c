/* Tells a project's own packages and files from those of others. */
#include "rules/release/own.h"

#include <string.h>

#include "rules/chain/declared.h"
#include "rules/pattern.h"
#include "rules/release/mentions.h"
#include "rules/resolve/changelog.h"

#define FOLDER(names) "(?i)(?:^|/)(?:" names ")/"

MbPlace mb_own_classify(const char *path)
{
    static MbPattern *record;
    static MbPattern *foreign;
    static MbPattern *aside;
    if (mb_changelog_has_name(path) ||
        mb_pattern_search(&record,
                          FOLDER("change[-_]?logs?(?:\\.d)?|\\.changeset|release[-_]?notes|whats[-_]?new|_posts|"
                                 "versioned_docs") "|(?:^|/)(?:(?:changes|news|blog|releases?|archives?)/.*|"
                                                   "(?:migrat|upgrad|archive)[^/]*)\\.(?:mdx?|rst|adoc)$",
                          path))
        return MB_PLACE_RECORD;
    if (mb_pattern_search(
            &foreign,
            FOLDER("_?vendor(?:ed)?|(?:third|3rd)[-_]?party|node_modules|_?extern(?:als?)?|deps|"
                   "subprojects|site-packages|_*fixtures?_*|test[-_]?data|__snapshots__") "|\\.(?:patch|diff)$",
            path))
        return MB_PLACE_FOREIGN;
    return mb_pattern_search(&aside, FOLDER("_*tests?_*|e2e|it|examples?|samples?|demos?|templates?|bench(?:marks?)?"),
                             path)
               ? MB_PLACE_ASIDE
               : MB_PLACE_OWN;
}

bool mb_own_is_lock(const char *path)
{
    static MbPattern *lock;
    return mb_pattern_search(&lock, "(?:[-.]lock(?:file|\\.\\w+)?|shrinkwrap\\.json|\\bgo\\.sum)$", path);
}

bool mb_own_may_be_copy(const char *path)
{
    static MbPattern *nested;
    return mb_pattern_search(&nested,
                             "(?i)/[^/]+/(?:CMakeLists\\.txt|meson\\.build|configure\\.ac|version(?:\\.txt)?)$|"
                             "(?:^|/)contrib/",
                             path);
}

bool mb_own_is_manifest(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    for (size_t i = 0; mb_declared_file(i); i++)
        if (g_str_equal(name, mb_declared_file(i)))
            return true;
    return g_str_has_prefix(name, "settings.gradle");
}

#define NAME "(?<name>[\\w@][\\w@./-]*)"
#define IN_SECTION(names) "(?m)^\\[(?:" names ")\\].*\\n(?:(?!\\[).*\\n)*?[ \\t]*name\\s*[=:]\\s*[\"']?" NAME
/* Whatever else may hold coordinates is stepped over. */
#define IN_POM(element, skipped)                                                                                       \
    "(?s)(?:<!--.*?-->|<(" skipped "dependencies|dependencyManagement|build|profiles)>.*?</\\1>)(*SKIP)(*FAIL)|"       \
    "<" element ">\\s*(?<name>[^<\\s]+)"

static struct {
    const char *file;
    const char *pattern;
    MbPattern *compiled;
} namers[] = {
    { "pom.xml", .pattern = IN_POM("artifactId", "parent|") },
    { "pyproject.toml", .pattern = IN_SECTION("project|tool\\.poetry") },
    { "setup.cfg", .pattern = IN_SECTION("metadata") },
    { "Cargo.toml", .pattern = IN_SECTION("package") },
    { "setup.py", .pattern = "(?s)\\bsetup\\((?:[^()]|\\([^()]*\\))*?\\bname\\s*=\\s*[\"']" NAME },
    { "package.json", .pattern = "\\{(?:[^{}]|(\\{(?:[^{}]++|(?1))*+}))*?\"name\"\\s*:\\s*\"" NAME },
    { "CMakeLists.txt", .pattern = "(?im)^[ \\t]*project\\s*\\(\\s*\"?" NAME },
    { "meson.build", .pattern = "(?m)^project\\(\\s*'" NAME },
    { "configure.ac", .pattern = "(?m)^AC_INIT\\(\\s*\\[?" NAME },
    { "settings.gradle", .pattern = "rootProject\\.name\\s*=\\s*[\"']" NAME },
    { "settings.gradle.kts", .pattern = "rootProject\\.name\\s*=\\s*\"" NAME },
};

static char *find_name(MbPattern **cache, const char *source, const char *text)
{
    g_autoptr(MbMatch) match = mb_pattern_match(mb_pattern_builtin(cache, source, MB_PATTERN_SEARCH), text, NULL);
    g_autofree char *name = match ? mb_match_group(match, "name") : NULL;
    return name ? mb_name_fold(name) : NULL;
}

void mb_own_add_names(GHashTable *names, const char *path, const char *text)
{
    static MbPattern *own_group;
    static MbPattern *any_group;
    g_autofree char *file = g_path_get_basename(path);
    if (g_str_has_prefix(text, "\xEF\xBB\xBF"))
        text += 3;
    for (size_t i = 0; i < G_N_ELEMENTS(namers); i++) {
        char *name = g_str_equal(namers[i].file, file) ? find_name(&namers[i].compiled, namers[i].pattern, text) : NULL;
        if (!name)
            continue;
        if (g_str_equal(file, "pom.xml")) {
            g_autofree char *group = find_name(&own_group, IN_POM("groupId", "parent|"), text);
            if (!group)
                group = find_name(&any_group, IN_POM("groupId", ""), text);
            g_hash_table_add(names, g_strconcat(group ? group : "", ":", name, NULL));
        }
        g_hash_table_add(names, name);
    }
}

bool mb_own_is_common(const char *name)
{
    static MbPattern *common;
    return mb_pattern_search(
        &common,
        "^(?:api|app|base|bom|cli|client|commons?|core|dist|docs?|lib|model|parent|plugins?|runtime|"
        "sdk|server|shared|site|tests?|tools|ui|utils?|web|website)(?:-version)?$",
        name);
}

static bool is_package(GHashTable *names, const char *subject)
{
    static MbPattern *flavour;
    mb_pattern_builtin(&flavour, "^lib-?|-(?:cu\\d+|2-1\\d|\\$\\{scala[^}]*})$", MB_PATTERN_SEARCH);
    g_autofree char *bare = mb_pattern_replace(flavour, subject, "");
    return g_hash_table_contains(names, subject) || g_hash_table_contains(names, bare);
}

MbNameKind mb_own_match(GHashTable *names, const char *subject)
{
    static MbPattern *self;
    static MbPattern *version;
    if (is_package(names, subject))
        return MB_NAME_PACKAGE;
    if (mb_pattern_search(&self, "^(?:version|project-?(?:ver|version|number))$", subject))
        return MB_NAME_VARIABLE;
    mb_pattern_builtin(&version, "-?(?:version|ver)(?:-str(?:ing)?)?$", MB_PATTERN_SEARCH);
    g_autofree char *stem = mb_pattern_replace(version, subject, "");
    return is_package(names, stem) ? MB_NAME_VARIABLE : MB_NAME_OTHER;
}
