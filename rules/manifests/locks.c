/* Lock files: what they hold, what they follow and what refreshes them. They are read, never edited. */
#include <string.h>

#include "rules/manifests/json_members.h"
#include "rules/manifests/manifest.h"
#include "rules/manifests/python.h"
#include "rules/toml.h"

enum {
    VERSION_LIMIT = 100 /* of one package */
};

typedef struct {
    const char *package;
    GHashTable *aliases;
    MbDialect dialect;
    GPtrArray *versions;
    char *name; /* of the TOML table that is being read */
} Search;

static void note(Search *search, char *name, const char *version)
{
    MbDependency dependency = { .name = name, .dialect = search->dialect };
    if (name && version && search->versions->len < VERSION_LIMIT &&
        mb_package_is(search->package, &dependency, search->aliases) &&
        !g_ptr_array_find_with_equal_func(search->versions, version, g_str_equal, NULL))
        g_ptr_array_add(search->versions, g_strdup(version));
}

static void visit_toml(const MbTomlString *string, void *data)
{
    Search *search = data;
    if (mb_toml_string_is_at(string, "package.name")) {
        g_free(search->name);
        search->name = g_strdup(string->value);
    } else if (mb_toml_string_is_at(string, "package.version")) {
        note(search, search->name, string->value);
    }
}

static void search_toml(Search *search, const char *text)
{
    g_free(mb_toml_visit_strings(text, 0, visit_toml, search));
    g_clear_pointer(&search->name, g_free);
}

/* Takes the entries of npm's `packages` or its older, nested `dependencies`, or of a section of Pipfile.lock. */
static void search_json_table(Search *search, const char *text, const MbJsonMember *table)
{
    g_autoptr(GPtrArray) entries = mb_json_list_members(text, table->value_start);
    for (guint i = 0; i < entries->len; i++) {
        const MbJsonMember *entry = entries->pdata[i];
        g_autoptr(GPtrArray) fields = mb_json_list_members(text, entry->value_start);
        const MbJsonMember *version = mb_json_get_member(fields, "version");
        const MbJsonMember *real_name = mb_json_get_member(fields, "name");
        const MbJsonMember *nested = mb_json_get_member(fields, "dependencies");
        char *folder = g_strrstr(entry->key, "node_modules/");
        char *name = !folder ? entry->key : real_name ? real_name->string : folder + strlen("node_modules/");
        if (version && version->string)
            note(search, name, version->string + strspn(version->string, "="));
        if (nested)
            search_json_table(search, text, nested);
    }
}

static void search_json(Search *search, const char *text)
{
    size_t root = 0;
    if (!mb_json_find_root(text, &root, NULL))
        return;
    g_autoptr(GPtrArray) tables = mb_json_list_members(text, root);
    for (guint i = 0; i < tables->len; i++)
        search_json_table(search, text, tables->pdata[i]);
}

/* The first two groups of @source are a name and a version. Programs write these files, so their layout is fixed. */
static void search_lines(Search *search, const char *text, const char *source)
{
    g_autoptr(GRegex) regex = g_regex_new(source, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *version = g_match_info_fetch(match, 2);
        note(search, name, version);
    }
}

static void search_yarn(Search *search, const char *text)
{
    search_lines(search, text, "^\"?(@?[^@\\s\"]+)@.*:\\s+version:? \"?([^\"\\s]+)");
}

static void search_pnpm(Search *search, const char *text)
{
    search_lines(search, text,
                 "^  ['\"]?/?((?:@[\\w.-]+/)?[\\w.-]+)[@/](\\d+\\.\\d+\\.[A-Za-z0-9.+-]+)\\S*:(?: \\{\\})?\\s*$");
}

static void search_conda(Search *search, const char *text)
{
    search_lines(search, text, "^ *[- ] name: ['\"]?([\\w.-]+)['\"]?\\s+version: ['\"]?([^'\"\\s]+)");
    search_lines(search, text, "/([\\w.-]+)-([^-/\\s]+)-[^-/\\s]+\\.(?:conda|tar\\.bz2)\\b");
}

static void search_requirements(Search *search, const char *text)
{
    search_lines(search, text, "^[ \\t]*(\\w[\\w.-]*)(?:\\[[\\w., -]*\\])? *===? *([^\\s;\\\\]+)");
}

typedef struct {
    const char *name;
    const char *command;
    void (*search)(Search *search, const char *text);
    const char *manifests[4]; /* globs for the files beside it that it is made from */
    MbDialect dialect;
    bool has_workspaces; /* it follows those in the folders below it too */
} Lock;

static const Lock locks[] = {
    { "uv.lock", "uv lock", search_toml, { "pyproject.toml" }, MB_DIALECT_PEP440, true },
    { "poetry.lock", "poetry lock", search_toml, { "pyproject.toml" }, MB_DIALECT_PEP440, false },
    { "pdm.lock", "pdm lock --update-reuse", search_toml, { "pyproject.toml" }, MB_DIALECT_PEP440, false },
    { "Pipfile.lock", "pipenv lock", search_json, { "Pipfile" }, MB_DIALECT_PEP440, false },
    { "package-lock.json", "npm install --package-lock-only", search_json, { "package.json" }, MB_DIALECT_NPM, true },
    { "npm-shrinkwrap.json", "npm install --package-lock-only", search_json, { "package.json" }, MB_DIALECT_NPM, true },
    { "yarn.lock", "yarn install", search_yarn, { "package.json" }, MB_DIALECT_NPM, true },
    { "pnpm-lock.yaml", "pnpm install --lockfile-only", search_pnpm, { "package.json" }, MB_DIALECT_NPM, true },
    { "conda-lock.yml",
      "conda-lock lock",
      search_conda,
      { "env*.y*ml", "pyproject.toml", "meta.yaml" },
      MB_DIALECT_SHARED,
      false },
    { "pixi.lock", "pixi lock", search_conda, { "pixi.toml", "pyproject.toml" }, MB_DIALECT_SHARED, false },
};

/* Its name and command vary. */
static const Lock compiled_requirements = {
    NULL, NULL, search_requirements, { "pyproject.toml", "setup.py", "setup.cfg" }, MB_DIALECT_PEP440, false,
};

static const Lock *find_lock(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(locks); i++)
        if (g_str_equal(mb_format_file_name(path), locks[i].name))
            return &locks[i];
    return mb_requirements_has_name(path) ? &compiled_requirements : NULL;
}

const char *mb_lock_get_command(const char *path, const char *text)
{
    const Lock *lock = find_lock(path);
    if (lock == &compiled_requirements && text)
        return mb_requirements_get_compiler(text);
    return lock ? lock->command : NULL;
}

GPtrArray *mb_lock_find_versions(const char *path, const char *text, const char *package, GHashTable *aliases)
{
    Search search = { .package = package, .aliases = aliases, .versions = g_ptr_array_new_with_free_func(g_free) };
    const Lock *lock = find_lock(path);
    if (lock) {
        search.dialect = lock->dialect;
        lock->search(&search, text + mb_format_bom_length(text));
    }
    return search.versions;
}

bool mb_lock_follows(const char *path, const char *manifest)
{
    const Lock *lock = find_lock(path);
    size_t folder_length = (size_t)(mb_format_file_name(path) - path);
    if (!lock || strncmp(path, manifest, folder_length) != 0)
        return false;
    const char *name = mb_format_file_name(manifest);
    if (name != manifest + folder_length && !lock->has_workspaces)
        return false;
    /* The `.in` files of one folder include each other. */
    if (lock == &compiled_requirements && g_str_has_suffix(name, ".in"))
        return true;
    for (const char *const *glob = lock->manifests; *glob; glob++)
        if (g_pattern_match_simple(*glob, name))
            return true;
    return false;
}
