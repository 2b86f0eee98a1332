/* Reads the lines in which pip, uv, Poetry, conda, mamba and npm tell of versions. */
#include "rules/triage/installs.h"

#include "rules/pattern.h"

enum {
    PACKAGE_LIMIT = 20000,
    NAME_SIZE = 128,
    VERSION_SIZE = 64,
};

typedef struct {
    const char *start;
    size_t length;
} Word;

typedef enum {
    IS_INSTALLED,
    MAY_BE_INSTALLED, /* a nested copy, a build environment or a listed pin: it overrides nothing */
    IS_REMOVED,
    IS_LOCAL, /* built from a directory or an address, not taken from a registry */
} Event;

typedef enum {
    NO_TABLE,
    PYTHON_TABLE,
    CONDA_TABLE,
} Table;

/* Names and versions are checked only when they are listed, once each. */
typedef struct {
    char key[NAME_SIZE]; /* a digit for the scheme, then the name */
    char version[VERSION_SIZE];
    bool is_local;
} Package;

struct MbInstalls {
    GHashTable *packages;  /* a set of Packages, found by their key */
    Table table;           /* whose rows are passing */
    bool freezes;          /* `pip freeze` was run, so NAME==VERSION is no mere requirement */
    char wheel[NAME_SIZE]; /* the package that pip built last */
};

MbInstalls *mb_installs_new(void)
{
    MbInstalls *installs = g_new0(MbInstalls, 1);
    installs->packages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return installs;
}

void mb_installs_free(MbInstalls *installs)
{
    g_hash_table_unref(installs->packages);
    g_free(installs);
}

static Word word_until(const char *text, char stop)
{
    const char *end = text;
    while (*end && *end != ' ' && *end != stop)
        end++;
    return (Word){ text, (size_t)(end - text) };
}

static const char *end_of(Word word)
{
    return word.start + word.length;
}

static Word first_word(const char *text)
{
    return word_until(mb_after_spaces(text), ' ');
}

static Word next_word(Word word)
{
    return first_word(end_of(word));
}

static bool is_word(Word word, const char *text)
{
    return word.length == strlen(text) && memcmp(word.start, text, word.length) == 0;
}

/* Cuts @word at its last @separator, and returns the part after it; an empty word if there is none. */
static Word cut_last(Word *word, char separator)
{
    const char *at = memrchr(word->start, separator, word->length);
    if (!at)
        return (Word){ word->start, 0 };
    Word last = { at + 1, (size_t)(end_of(*word) - at - 1) };
    word->length = (size_t)(at - word->start);
    return last;
}

static Word name_at(const char *text)
{
    const char *end = text;
    while (g_ascii_isalnum(*end) || *end == '-' || *end == '_' || *end == '.')
        end++;
    return (Word){ text, (size_t)(end - text) };
}

/* As mb_python_name_normalize, without its allocation: a log may name millions. */
static void write_key(char *key, MbScheme scheme, Word name)
{
    *key++ = (char)('0' + scheme);
    if (scheme != MB_SCHEME_PEP440) {
        mb_copy_text(key, NAME_SIZE - 1, name.start, name.length);
        return;
    }
    for (const char *at = name.start; at < end_of(name); at++) {
        if (*at != '-' && *at != '_' && *at != '.')
            *key++ = (char)(g_ascii_isupper(*at) ? *at | 0x20 : *at);
        else if (key[-1] != '-')
            *key++ = '-';
    }
    *key = '\0';
}

/* Returns whether the words can be a package and its version. */
static bool note(MbInstalls *installs, Event event, MbScheme scheme, Word name, Word version)
{
    bool has_version = version.length > 0 && version.length < VERSION_SIZE && g_ascii_isdigit(*version.start);
    if (name.length == 0 || name.length >= NAME_SIZE - 1 || (!has_version && event != IS_LOCAL))
        return false;
    char key[NAME_SIZE];
    write_key(key, scheme, name);
    Package *package = g_hash_table_lookup(installs->packages, key);
    if (!package) {
        if (event == IS_REMOVED || g_hash_table_size(installs->packages) == PACKAGE_LIMIT)
            return true;
        package = g_new0(Package, 1);
        g_strlcpy(package->key, key, sizeof package->key);
        g_hash_table_add(installs->packages, package);
    }
    if (event == IS_LOCAL)
        package->is_local = true;
    else if (event == IS_REMOVED && is_word(version, package->version))
        *package->version = '\0';
    else if (event == IS_INSTALLED || (event == MAY_BE_INSTALLED && !*package->version))
        mb_copy_text(package->version, sizeof package->version, version.start, version.length);
    return true;
}

static void note_local(MbInstalls *installs, const char *name)
{
    note(installs, IS_LOCAL, MB_SCHEME_PEP440, name_at(name), (Word){ name, 0 });
}

/* NAME-VERSION, or NAME@VERSION. */
static void note_joined(MbInstalls *installs, Event event, MbScheme scheme, Word word, char separator)
{
    Word version = cut_last(&word, separator);
    note(installs, event, scheme, word, version);
}

/* NAME-VERSION-BUILD */
static void note_conda(MbInstalls *installs, Event event, Word word)
{
    cut_last(&word, '-');
    note_joined(installs, event, MB_SCHEME_CONDA, word, '-');
}

/* `A 1.0 requires B<2, but you have B 2.0.0 which is incompatible.` It shows even under `pip -q`. */
static void read_clash(MbInstalls *installs, const char *text)
{
    Word name = first_word(text);
    const char *rest = mb_after(strstr(text, ", but you have "), ", but you have ");
    if (!rest)
        return;
    note(installs, IS_INSTALLED, MB_SCHEME_PEP440, name, next_word(name));
    note(installs, IS_INSTALLED, MB_SCHEME_PEP440, first_word(rest), next_word(first_word(rest)));
}

static bool read_pip(MbInstalls *installs, const MbRunLine *line)
{
    const char *text = line->text;
    const char *rest = NULL;
    Event event = line->indent > 0 ? MAY_BE_INSTALLED : IS_INSTALLED; /* `pip -v` indents its build environment */
    if ((rest = mb_after(text, "Successfully installed "))) {
        for (Word word = first_word(rest); word.length > 0; word = next_word(word))
            note_joined(installs, event, MB_SCHEME_PEP440, word, '-');
    } else if ((rest = mb_after(text, "Successfully uninstalled "))) {
        note_joined(installs, IS_REMOVED, MB_SCHEME_PEP440, first_word(rest), '-');
    } else if ((rest = mb_after(text, "Requirement already satisfied: "))) {
        const char *bracket = strrchr(rest, '(');
        if (bracket && text[line->length - 1] == ')')
            note(installs, event, MB_SCHEME_PEP440, name_at(rest), word_until(bracket + 1, ')'));
    } else if ((rest = mb_after(text, "Building editable for "))) {
        note_local(installs, rest);
    } else if ((rest = mb_after(text, "Created wheel for "))) {
        mb_copy_text(installs->wheel, sizeof installs->wheel, rest, name_at(rest).length);
    } else if ((rest = mb_after(text, "Stored in directory: ")) && strstr(rest, "pip-ephem-wheel-cache")) {
        note_local(installs, installs->wheel);
    }
    return rest != NULL;
}

/* `[{"name": "a", "version": "1.0"}, …]` */
static void read_pip_json(MbInstalls *installs, const char *text)
{
    for (const char *at = text; (at = strchr(at, '{')); at++) {
        const char *name = mb_after(at, "{\"name\":");
        if (!name || !(name = mb_after(mb_after_spaces(name), "\"")))
            continue;
        const char *rest = mb_after(end_of(name_at(name)), "\",");
        rest = rest ? mb_after(mb_after_spaces(rest), "\"version\":") : NULL;
        if (rest && (rest = mb_after(mb_after_spaces(rest), "\"")))
            note(installs, IS_INSTALLED, MB_SCHEME_PEP440, name_at(name), word_until(rest, '"'));
    }
}

/* `Installing NAME (1.0)`, `Updating NAME (1.0 -> 2.0)` */
static bool read_poetry(MbInstalls *installs, Word verb)
{
    bool removes = is_word(verb, "Removing");
    if (!removes && !is_word(verb, "Installing") && !is_word(verb, "Updating") && !is_word(verb, "Downgrading"))
        return false;
    Word name = next_word(verb);
    const char *version = mb_after(end_of(name), " (");
    if (!version || strstr(version, "): Failed") || strstr(version, "): Skipped"))
        return true;
    const char *arrow = strstr(version, " -> ");
    note(installs, removes ? IS_REMOVED : IS_INSTALLED, MB_SCHEME_PEP440, name,
         word_until(arrow ? arrow + strlen(" -> ") : version, ')'));
    return true;
}

/* What follows a sign: uv's `NAME==VERSION`, mamba's `NAME VERSION BUILD CHANNEL SIZE`, or Poetry's verb. */
static void read_signed(MbInstalls *installs, const MbRunLine *line)
{
    Event event = *line->text == '-' ? IS_REMOVED : IS_INSTALLED;
    Word name = word_until(line->text + 2, '=');
    const char *pinned = mb_after(end_of(name), "==");
    if (pinned) {
        Word version = word_until(pinned, ' ');
        if (note(installs, event, MB_SCHEME_PEP440, name, version) && mb_after(end_of(version), " (from "))
            note_local(installs, name.start);
    } else if (!read_poetry(installs, name) && line->indent > 0) {
        Word version = next_word(name);
        if (next_word(next_word(version)).length > 0)
            note(installs, event, MB_SCHEME_CONDA, name, version);
    }
}

/* A branch of `npm ls`, in box-drawing characters or in ASCII. */
static void read_npm_tree(MbInstalls *installs, const MbRunLine *line)
{
    const char *at = line->text;
    size_t spaces = 0;
    for (; (guchar)*at >= 0x80 || (*at && strchr(" |+`-", *at)); at++)
        spaces += *at == ' ';
    bool is_nested = spaces > 1 || line->indent > 0;
    note_joined(installs, is_nested ? MAY_BE_INSTALLED : IS_INSTALLED, MB_SCHEME_SEMVER, first_word(at), '@');
}

/* `…/@scope/NAME/-/NAME-VERSION.tgz` */
static void read_npm_download(MbInstalls *installs, const char *text)
{
    const char *mark = strstr(text, "/-/");
    if (!mark)
        return;
    Word path = { text, (size_t)(mark - text) };
    Word name = cut_last(&path, '/');
    Word file = word_until(mark + strlen("/-/"), ' ');
    if (!is_word(cut_last(&file, '.'), "tgz") || file.length <= name.length ||
        memcmp(file.start, name.start, name.length) != 0)
        return;
    Word version = { file.start + name.length + 1, file.length - name.length - 1 };
    Word scope = cut_last(&path, '/');
    if (scope.length > 0 && *scope.start == '@')
        name = (Word){ scope.start, (size_t)(end_of(name) - scope.start) };
    note(installs, IS_INSTALLED, MB_SCHEME_SEMVER, name, version);
}

/* Returns whether the table goes on. */
static bool read_row(MbInstalls *installs, const MbRunLine *line)
{
    if (mb_after(line->text, "--") || mb_after(line->text, "─"))
        return true;
    Word name = name_at(line->text);
    Word version = next_word(name);
    bool is_conda = installs->table == CONDA_TABLE && !is_word(next_word(next_word(version)), "pypi");
    return *end_of(name) == ' ' &&
           note(installs, IS_INSTALLED, is_conda ? MB_SCHEME_CONDA : MB_SCHEME_PEP440, name, version);
}

/* conda's `NAME CHANNEL::NAME-VERSION-BUILD`, and `NAME OLD --> NEW`, where either may have a channel or not. */
static void read_conda_plan(MbInstalls *installs, Word name)
{
    Word release = next_word(name);
    bool is_change = is_word(next_word(release), "-->");
    if (is_change)
        release = next_word(next_word(release));
    Word channel = release;
    Word file = cut_last(&channel, ':');
    if (file.length > name.length && memcmp(file.start, name.start, name.length) == 0) {
        note_conda(installs, IS_INSTALLED, file);
    } else if (is_change && cut_last(&release, '-').length > 0) {
        note(installs, IS_INSTALLED, MB_SCHEME_CONDA, name, release);
    }
}

/* The lines that start with a plain word. */
static void read_worded(MbInstalls *installs, const MbRunLine *line)
{
    Word first = name_at(line->text + (mb_after(line->text, "# ") ? 2 : 0));
    const char *pinned = mb_after(end_of(first), "==");
    if (pinned && line->indent == 0 && !*end_of(first_word(pinned)))
        note(installs, installs->freezes ? IS_INSTALLED : MAY_BE_INSTALLED, MB_SCHEME_PEP440, first,
             first_word(pinned));
    if (first.length == 0 || *end_of(first) != ' ')
        return;
    if (is_word(first, "Package") || is_word(first, "Name")) {
        Word second = next_word(first);
        bool has_builds = is_word(next_word(second), "Build");
        if (is_word(second, "Version") && has_builds == is_word(first, "Name"))
            installs->table = has_builds ? CONDA_TABLE : PYTHON_TABLE;
    } else if (is_word(first, "Linking") || is_word(first, "Unlinking")) {
        note_conda(installs, *first.start == 'L' ? IS_INSTALLED : IS_REMOVED, next_word(first));
    } else if (line->indent == 2) {
        read_conda_plan(installs, first);
    }
}

void mb_installs_read(MbInstalls *installs, const MbRunLine *line, unsigned phrases)
{
    const char *text = line->text;
    if (installs->table != NO_TABLE && read_row(installs, line))
        return;
    installs->table = NO_TABLE;
    if (line->length == 0)
        return;
    if (phrases & MB_PHRASE_LISTING) {
        installs->freezes |= strstr(text, "freeze") != NULL;
        installs->table = g_str_has_suffix(text, "poetry show") ? PYTHON_TABLE : NO_TABLE;
    } else if (phrases & MB_PHRASE_CLASH) {
        read_clash(installs, text);
    } else if ((*text == '+' || *text == '-' || *text == '~') && text[1] == ' ') {
        read_signed(installs, line);
    } else if (mb_after(text, "• ")) {
        read_poetry(installs, first_word(text + strlen("• ")));
    } else if (mb_after(text, "├") || mb_after(text, "└") || mb_after(text, "│") || mb_after(text, "+-- ") ||
               mb_after(text, "`-- ") || mb_after(text, "| +-- ") || mb_after(text, "| `-- ")) {
        read_npm_tree(installs, line);
    } else if (mb_after(text, "npm http ")) {
        read_npm_download(installs, text);
    } else if (mb_after(text, "[{\"name\":")) {
        read_pip_json(installs, text);
    } else if (!read_pip(installs, line)) {
        read_worded(installs, line);
    }
}

static bool is_valid(MbScheme scheme, const char *name, const char *version)
{
    static MbPattern *caches[MB_SCHEME_SEMVER + 1];
    static const char *const names[] = {
        [MB_SCHEME_PEP440] = "^[a-z0-9]++(?:-[a-z0-9]++)*+$",
        [MB_SCHEME_CONDA] = "^[a-z0-9_][a-z0-9_.-]*+$",
        [MB_SCHEME_SEMVER] = "^(?:@[a-z0-9][\\w.-]*+/)?[A-Za-z0-9][\\w.-]*+$",
    };
    return mb_pattern_search(&caches[scheme], names[scheme], name) && mb_version_is_valid(scheme, version);
}

static void installed_free(void *data)
{
    MbInstalled *installed = data;
    g_free(installed->name);
    g_free(installed->version);
    g_free(installed);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

GPtrArray *mb_installs_list(const MbInstalls *installs)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(installed_free);
    g_autoptr(GList) packages = g_list_sort(g_hash_table_get_keys(installs->packages), compare_keys);
    for (const GList *item = packages; item; item = item->next) {
        const Package *package = item->data;
        MbScheme scheme = (MbScheme)(*package->key - '0');
        if (!is_valid(scheme, package->key + 1, package->version))
            continue;
        const MbInstalled installed = { scheme, g_strdup(package->key + 1), g_strdup(package->version),
                                        package->is_local };
        g_ptr_array_add(list, g_memdup2(&installed, sizeof installed));
    }
    return list;
}
