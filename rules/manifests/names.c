/* Decides whether two names are one package. */
#include <string.h>

#include "rules/manifests/manifest.h"
#include "rules/pattern.h"
#include "rules/versions/pep508.h"

/* Packages whose conda name is another, with the same version numbers. */
static const struct {
    const char *pypi;
    const char *conda;
} conda_names[] = {
    { "build", "python-build" },
    { "dask", "dask-core" },
    { "duckdb", "python-duckdb" },
    { "flatbuffers", "python-flatbuffers" },
    { "graphviz", "python-graphviz" },
    { "kaleido", "python-kaleido" },
    { "matplotlib", "matplotlib-base" },
    { "msgpack", "msgpack-python" },
    { "seaborn", "seaborn-base" },
    { "tables", "pytables" },
    { "torch", "pytorch" },
    { "torch", "pytorch-cpu" },
    { "torch", "pytorch-gpu" },
    { "xgboost", "py-xgboost" },
    { "xxhash", "python-xxhash" },
};

/* `cudf-cu12` and `cupy-cuda12x` are builds of `cudf` and `cupy`. */
static char *without_cuda_suffix(const char *name)
{
    static MbPattern *cache;
    return mb_pattern_replace(mb_pattern_builtin(&cache, "-cu(?:da)?\\d{2,3}x?$", MB_PATTERN_SEARCH), name, "");
}

static bool is_python_package(const char *package, const char *other, MbDialect dialect)
{
    g_autofree char *wanted = mb_python_name_normalize(package);
    g_autofree char *name = mb_python_name_normalize(other);
    if (g_str_equal(wanted, name))
        return true;

    /* A rule on one build leaves the others alone, but conda has one name for them all. */
    bool is_conda = dialect == MB_DIALECT_CONDA || dialect == MB_DIALECT_SHARED;
    g_autofree char *plain_name = without_cuda_suffix(name);
    g_autofree char *plain_wanted = without_cuda_suffix(wanted);
    if (g_str_equal(wanted, plain_name) || (is_conda && g_str_equal(plain_wanted, name)))
        return true;

    for (size_t i = 0; i < G_N_ELEMENTS(conda_names); i++) {
        if (is_conda && g_str_equal(wanted, conda_names[i].pypi) && g_str_equal(name, conda_names[i].conda))
            return true;
        if (dialect != MB_DIALECT_CONDA && g_str_equal(wanted, conda_names[i].conda) &&
            g_str_equal(name, conda_names[i].pypi))
            return true;
    }
    return false;
}

static bool is_same(const char *package, const char *name, MbDialect dialect)
{
    if (dialect == MB_DIALECT_NPM || dialect == MB_DIALECT_MAVEN)
        return g_str_equal(package, name);
    return is_python_package(package, name, dialect);
}

static bool is_among(const char *name, MbDialect dialect, const char *first, const GPtrArray *others)
{
    for (guint i = 0; i < others->len; i++)
        if (is_same(others->pdata[i], name, dialect))
            return true;
    return is_same(first, name, dialect);
}

bool mb_package_is(const char *package, const MbDependency *dependency, GHashTable *aliases)
{
    if (is_same(package, dependency->name, dependency->dialect))
        return true;
    if (!aliases)
        return false;
    GHashTableIter iter;
    void *first = NULL;
    void *others = NULL;
    g_hash_table_iter_init(&iter, aliases);
    while (g_hash_table_iter_next(&iter, &first, &others))
        if (is_among(package, dependency->dialect, first, others) &&
            is_among(dependency->name, dependency->dialect, first, others))
            return true;
    return false;
}
