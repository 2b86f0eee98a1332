/* Goes from tracebacks and error messages to the packages that they speak of. */
#include "rules/triage/clues.h"

#include "rules/manifests/manifest.h"
#include "rules/pattern.h"
#include "rules/versions/pep508.h"

/* Modules that are published under another name, and the customary short names of some. All are normalised. */
static const struct {
    const char *module;
    const char *packages;
} publishers[] = {
    { "-pytest", "pytest" },
    { "absl", "absl-py" },
    { "attr", "attrs" },
    { "bs4", "beautifulsoup4" },
    { "crypto", "pycryptodome" },
    { "cv2", "opencv-python opencv-python-headless opencv-contrib-python opencv-contrib-python-headless opencv" },
    { "dateutil", "python-dateutil" },
    { "distutils", "setuptools" },
    { "dotenv", "python-dotenv" },
    { "faiss", "faiss-cpu faiss-gpu faiss" },
    { "fitz", "pymupdf" },
    { "git", "gitpython" },
    { "google-protobuf", "protobuf" },
    { "grpc", "grpcio" },
    { "jnp", "jax" },
    { "jwt", "pyjwt" },
    { "mpl-toolkits", "matplotlib" },
    { "np", "numpy" },
    { "openssl", "pyopenssl" },
    { "pd", "pandas" },
    { "pil", "pillow" },
    { "pkg-resources", "setuptools" },
    { "plt", "matplotlib" },
    { "psycopg2", "psycopg2 psycopg2-binary" },
    { "serial", "pyserial" },
    { "skimage", "scikit-image" },
    { "sklearn", "scikit-learn" },
    { "tensorflow", "tensorflow tensorflow-cpu" },
    { "tf", "tensorflow tensorflow-cpu" },
    { "yaml", "pyyaml" },
    { "zmq", "pyzmq" },
};

/* Each is a directory that many packages share. */
static const char *const namespaces[] = { "azure", "google", "google-cloud", "nvidia", "ruamel", "zope", NULL };

static void add_publishers(GStrvBuilder *names, const char *module)
{
    for (size_t i = 0; i < G_N_ELEMENTS(publishers); i++) {
        if (g_str_equal(module, publishers[i].module)) {
            g_auto(GStrv) packages = g_strsplit(publishers[i].packages, " ", -1);
            g_strv_builder_addv(names, (const char **)packages);
            return;
        }
    }
    if (!g_strv_contains(namespaces, module))
        g_strv_builder_add(names, module + (*module == '-'));
}

/* `a.b.c` may come from the package a, a-b or a-b-c. */
static GStrv name_packages(const char *module, bool is_npm)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    if (is_npm)
        g_strv_builder_add(names, module);
    for (const char *end = module; !is_npm && *end; end += *end == '.') {
        end += strcspn(end, ".");
        g_autofree char *start = g_strndup(module, (size_t)(end - module));
        g_autofree char *name = mb_python_name_normalize(start);
        add_publishers(names, name);
    }
    return g_strv_builder_end(names);
}

static void add_clue(GPtrArray *clues, MbClueKind kind, const char *module, bool is_npm, const MbFailure *failure)
{
    const MbClue clue = { kind, is_npm, name_packages(module, is_npm), failure };
    g_ptr_array_add(clues, g_memdup2(&clue, sizeof clue));
}

static char *find_group(MbPattern **cache, const char *source, const char *text)
{
    g_autoptr(MbMatch) match = mb_pattern_match(mb_pattern_builtin(cache, source, MB_PATTERN_SEARCH), text, NULL);
    return match ? mb_match_group(match, "it") : NULL;
}

/* A module that is missing altogether was not installed, which no release of it is to blame for. The exception is
 * the one that setuptools dropped. */
static char *find_named_module(const char *message)
{
    static MbPattern *cache;
    return find_group(&cache,
                      "No module named '(?<it>\\w++\\.[\\w.]++|pkg_resources)'|"
                      "module '(?<it>[\\w.]++)' has no attribute|"
                      "cannot import name '\\w++' from (?:partially initialized module )?'(?<it>[\\w.]++)'|"
                      "^(?:Attribute|Type)Error: '(?<it>\\w++\\.[\\w.]++)' object|"
                      "^[\\w.]++: `?(?<it>\\w++\\.[\\w.]++)(?:\\(\\))?`? (?:was|is|has been|size) "
                      "(?:removed|deprecated|changed)",
                      message);
}

static char *find_named_npm_package(const char *message)
{
    static MbPattern *cache;
    return find_group(&cache,
                      "Cannot find module '(?<it>(?:@[\\w.-]++/)?+\\w[\\w.-]*+)/|"
                      "requested module '(?<it>(?:@[\\w.-]++/)?+\\w[\\w.-]*+)[/']",
                      message);
}

/* `'Config' object has no attribute 'x'` names no module, but the line of code may: `jax.config.x`. */
static char *find_module_in_source(const MbFailure *failure)
{
    static MbPattern *cache;
    g_autofree char *member = find_group(
        &cache, "has no attribute '(?<it>\\w++)'|(?<it>\\w++)\\(\\) got an unexpected keyword", failure->text);
    if (!member || strstr(failure->text, "'NoneType' object"))
        return NULL;
    g_autofree char *source = g_strdup_printf("(?<![\\w.])(?<it>\\w++(?:\\.\\w++)*?)\\.%s\\b", member);
    g_autoptr(MbPattern) use = mb_pattern_new(source, MB_PATTERN_SEARCH, NULL);
    g_autoptr(MbMatch) match = use ? mb_pattern_match(use, failure->trace.source, NULL) : NULL;
    return match ? mb_match_group(match, "it") : NULL;
}

static void add_named(GPtrArray *clues, const MbFailure *failure, const char *message)
{
    static MbPattern *about_loading;
    g_autofree char *module = find_named_module(message);
    g_autofree char *npm = find_named_npm_package(message);
    g_autofree char *used = module ? NULL : find_module_in_source(failure);
    const char *importer = strstr(message, " from ");
    MbModule path;
    if (module || used)
        add_clue(clues, MB_CLUE_NAMED, module ? module : used, false, failure);
    else if (npm)
        add_clue(clues, MB_CLUE_NAMED, npm, true, failure);
    else if (mb_pattern_search(&about_loading, "^ImportError: |\\[ERR_(?:REQUIRE_ESM|PACKAGE_PATH)", message) &&
             mb_module_from_path(message, importer ? (size_t)(importer - message) : strlen(message), &path))
        add_clue(clues, MB_CLUE_NAMED, path.name, path.is_npm, failure);
}

/* A library that finds no file, module, server or memory only reports what it was given. */
static bool is_about_surroundings(const char *message)
{
    static MbPattern *cache;
    return mb_pattern_search(&cache,
                             "^[\\w.]*(?:FileNotFound|FileExists|ADirectory|Permission|Connect|Timeout|HTTP|URLError|"
                             "MemoryError|CalledProcess|KeyboardInterrupt|SystemExit)|No module named '\\w++'|"
                             "Cannot find module '(?:@[\\w.-]++/)?+[\\w.-]++'|\\[Errno |(?i:out of memory)|"
                             "\\b(?:ENOENT|EACCES|EADDRINUSE|ECONNREFUSED)\\b",
                             message);
}

/* pytest imports and patches the project's code, and raises the errors that it finds there. */
static bool is_test_runner(const MbModule *module)
{
    static MbPattern *cache;
    return mb_pattern_search(&cache, "^(?:_pytest|pluggy)\\b", module->name);
}

static void add_failure(GPtrArray *clues, const MbFailure *failure)
{
    static MbPattern *assertion;
    const char *message = mb_failure_get_message(failure);
    /* An assertion in a library, such as numpy.testing's, is the test's own. */
    if (!message || mb_pattern_search(&assertion, "^(?:assert |\\w*AssertionError|Failed: |Error: expect)", message))
        return;
    add_named(clues, failure, message);
    if (is_about_surroundings(message))
        return;
    for (size_t i = 0; i < failure->trace.count; i++) {
        const MbModule *module = &failure->trace.modules[i];
        if (!is_test_runner(module))
            add_clue(clues, i == 0 ? MB_CLUE_RAISED : MB_CLUE_CROSSED, module->name, module->is_npm, failure);
    }
}

static void clue_free(void *data)
{
    MbClue *clue = data;
    g_strfreev(clue->packages);
    g_free(clue);
}

static int compare_clues(const void *a, const void *b)
{
    return (int)(*(const MbClue *const *)a)->kind - (int)(*(const MbClue *const *)b)->kind;
}

GPtrArray *mb_clues_find(const MbFindings *findings)
{
    GPtrArray *clues = g_ptr_array_new_with_free_func(clue_free);
    for (size_t i = 0; i < findings->failure_count; i++)
        add_failure(clues, &findings->failures[i]);
    g_ptr_array_sort(clues, compare_clues);
    return clues;
}

bool mb_clue_points_at(const MbClue *clue, MbScheme scheme, const char *name)
{
    if (clue->is_npm != (scheme == MB_SCHEME_SEMVER))
        return false;
    const MbDependency dependency = {
        .name = (char *)name,
        .dialect = clue->is_npm                ? MB_DIALECT_NPM
                   : scheme == MB_SCHEME_CONDA ? MB_DIALECT_CONDA
                                               : MB_DIALECT_PEP440,
    };
    /* Every other name of a package contains the plain one, which is much quicker to rule out. */
    g_autofree char *spelt = g_strdelimit(g_strdup(name), clue->is_npm ? "" : "_.", '-');
    for (char **package = clue->packages; *package; package++)
        if (strstr(spelt, *package) && mb_package_is(*package, &dependency, NULL))
            return true;
    return false;
}
