/* Hands a manifest to the formats that claim it, and splices new ranges into the places that they find. */
#include "rules/manifests/manifest.h"

#include <string.h>

#include "rules/manifests/rapids.h"
#include "rules/versions/pep508.h"

enum {
    DEPENDENCY_LIMIT = 20000,
    NAMESAKE_LIMIT = 500, /* lifting a pin reads the file again for each */
};

/* A row names the MbFormat mb_format_NAME of a file here. Where two find the same dependency, the earlier row stands.
 */
#define FORMATS(ROW)                                                                                                   \
    ROW(requirements)                                                                                                  \
    ROW(pyproject)                                                                                                     \
    ROW(setup_cfg)                                                                                                     \
    ROW(setup_py)                                                                                                      \
    ROW(package_json)                                                                                                  \
    ROW(pom)                                                                                                           \
    ROW(conda_environment)                                                                                             \
    ROW(conda_recipe)                                                                                                  \
    ROW(conda_variants)                                                                                                \
    ROW(rapids)                                                                                                        \
    ROW(dockerfile)                                                                                                    \
    ROW(workflow)                                                                                                      \
    ROW(script)

#define DECLARE(name) extern const MbFormat mb_format_##name;
#define POINT_AT(name) &mb_format_##name,
FORMATS(DECLARE)
static const MbFormat *const formats[] = { FORMATS(POINT_AT) };

/* Folders that hold other people's code, or samples for tests. */
static const char *const foreign_folders[] = {
    "vendor",    "vendored",     "_vendor",      "_vendored",        "third_party",   "third-party", "thirdparty",
    "3rdparty",  "_thirdparty",  "node_modules", "bower_components", "site-packages", ".venv",       ".tox",
    "fixtures",  "__fixtures__", "fixture",      "test-fixtures",    "test_fixtures", "testdata",    "test_data",
    "test-data", NULL,
};

const char *mb_format_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

size_t mb_format_bom_length(const char *text)
{
    return g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
}

static void dependency_free(void *data)
{
    MbDependency *dependency = data;
    g_free(dependency->name);
    g_free(dependency->range);
    g_free(dependency->obstacle);
    g_free(dependency);
}

void mb_dependencies_add(GPtrArray *dependencies, MbDependency dependency)
{
    if (dependencies->len > DEPENDENCY_LIMIT) /* the file will be refused */
        g_ptr_array_set_size(dependencies, DEPENDENCY_LIMIT);
    g_ptr_array_add(dependencies, g_memdup2(&dependency, sizeof dependency));
}

static bool is_foreign(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_auto(GStrv) parts = g_strsplit(lower, "/", -1);
    for (char **part = parts; part[0] && part[1]; part++)
        if (g_strv_contains(foreign_folders, *part))
            return true;
    return strstr(lower, "src/test/resources/") != NULL;
}

bool mb_manifest_has_name(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->claims(path))
            return !is_foreign(path);
    return false;
}

static int compare_places(const void *a, const void *b)
{
    const MbDependency *first = *(MbDependency *const *)a;
    const MbDependency *second = *(MbDependency *const *)b;
    return (first->start > second->start) - (first->start < second->start);
}

static bool check_counts(const GPtrArray *dependencies, GError **error)
{
    if (dependencies->len > DEPENDENCY_LIMIT)
        return mb_fail(error, MB_ERROR_CONFIG,
                       "it has more than %d dependencies; split it, or list it in compat.ignore", DEPENDENCY_LIMIT);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; dependencies->len > NAMESAKE_LIMIT && i < dependencies->len; i++) {
        const MbDependency *dependency = dependencies->pdata[i];
        char *name = mb_python_name_normalize(dependency->name);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name)) + 1;
        g_hash_table_insert(counts, name, GUINT_TO_POINTER(count));
        if (count > NAMESAKE_LIMIT)
            return mb_fail(error, MB_ERROR_CONFIG,
                           "it names %.100s more than %d times; split it, or list it in compat.ignore",
                           dependency->name, NAMESAKE_LIMIT);
    }
    return true;
}

GPtrArray *mb_manifest_read(const char *path, const char *text, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(dependency_free);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->claims(path) && !formats[i]->read(path, text, found, error))
            return NULL;
    if (!check_counts(found, error))
        return NULL;
    g_ptr_array_sort(found, compare_places); /* stable */
    mb_rapids_share_dialects(text, found);

    GPtrArray *dependencies = g_ptr_array_new_with_free_func(dependency_free);
    const MbDependency *last = NULL;
    for (guint i = 0; i < found->len; i++) {
        const MbDependency *dependency = found->pdata[i];
        if (last && last->start == dependency->start && g_str_equal(last->name, dependency->name))
            continue;
        last = dependency;
        g_ptr_array_add(dependencies, found->pdata[i]);
        found->pdata[i] = g_new0(MbDependency, 1);
    }
    return dependencies;
}

unsigned mb_dependency_line(const MbDependency *dependency, const char *text)
{
    unsigned line = 1;
    const char *end = text + strnlen(text, dependency->start);
    for (const char *at = text; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        line++;
    return line;
}

/* Appends to @result the text from *@copied on, up to the end of @dependency, which gets @range. Fails if that place
 * has been passed. */
static bool splice(GString *result, const char *text, size_t *copied, const MbDependency *dependency, const char *range)
{
    bool quotes = dependency->unsafe && strpbrk(range, dependency->unsafe);
    size_t first = quotes ? dependency->word_start : dependency->start;
    size_t last = quotes ? dependency->word_end : dependency->end;
    const char *quote = quotes ? dependency->quote : "";
    const char *joint = dependency->joint ? dependency->joint : "";
    if (first < *copied)
        return false;

    g_string_append_len(result, text + *copied, (gssize)(first - *copied));
    g_string_append(result, quote);
    g_string_append_len(result, text + first, (gssize)(dependency->start - first));
    if (!*dependency->range)
        g_string_append(result, joint);
    else if (!*range && g_str_has_suffix(result->str, joint))
        g_string_truncate(result, result->len - strlen(joint));
    g_string_append(result, range);
    g_string_append_len(result, text + dependency->end, (gssize)(last - dependency->end));
    g_string_append(result, quote);
    *copied = last;
    return true;
}

static bool refuse(const MbDependency *dependency, const char *text, GError **error)
{
    return mb_fail(error, MB_ERROR_CONFIG, "line %u: the new range of %s would be misread there; edit it by hand",
                   mb_dependency_line(dependency, text), dependency->name);
}

/* Whether @after holds the dependencies of @before, with @ranges. */
static bool check_edit(const char *text, const GPtrArray *before, const GPtrArray *ranges, const GPtrArray *after,
                       GError **error)
{
    for (guint i = 0; i < before->len; i++) {
        const MbDependency *old = before->pdata[i];
        const MbDependency *new = i < after->len ? after->pdata[i] : NULL;
        if (!new || !g_str_equal(new->name, old->name) || !g_str_equal(new->range, ranges->pdata[i]) ||
            (new->obstacle && !old->obstacle))
            return refuse(old, text, error);
    }
    return after->len == before->len ||
           mb_fail(error, MB_ERROR_CONFIG, "a new range would be read as a further dependency; edit the file by hand");
}

char *mb_manifest_edit(const char *path, const char *text, MbRangeEditor *edit, void *data, GError **error)
{
    g_autoptr(GPtrArray) before = mb_manifest_read(path, text, error);
    if (!before)
        return NULL;
    g_autoptr(GPtrArray) ranges = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) result = g_string_new(NULL);
    size_t copied = 0;
    for (guint i = 0; i < before->len; i++) {
        const MbDependency *dependency = before->pdata[i];
        g_autofree char *range = edit(dependency, data);
        bool changes = range && !dependency->obstacle && !g_str_equal(range, dependency->range);
        if (changes && !splice(result, text, &copied, dependency, range)) {
            refuse(dependency, text, error);
            return NULL;
        }
        g_ptr_array_add(ranges, g_strdup(changes ? range : dependency->range));
    }
    g_string_append(result, text + copied);
    if (copied) {
        g_autoptr(GPtrArray) after = mb_manifest_read(path, result->str, error);
        if (!after)
            g_prefix_error(error, "the edit would break the file; make it by hand: ");
        if (!after || !check_edit(text, before, ranges, after, error))
            return NULL;
    }
    return mb_rapids_sort(text, result->str);
}
