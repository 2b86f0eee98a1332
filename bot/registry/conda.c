/* A conda channel. The index of each subdirectory is reduced to an SQLite file with a row a release. */
#include <glib/gstdio.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/utsname.h>

#include "bot/registry/private.h"
#include "bot/sys/environment.h"
#include "bot/sys/lock.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

enum {
    DOWNLOAD_LIMIT = 1024 * 1024 * 1024
};

/* Old records count in seconds. Like conda, take a time after the year 9999 for milliseconds. */
static const double LAST_SECOND = 253402300799;

static const char SCHEMA[] = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16384; BEGIN;"
                             "CREATE TABLE releases (name, version, first, last, removed, depends,"
                             " PRIMARY KEY (name, version))";

/* A release dates from its first build, and needs what its last build does. */
static const char INSERT[] = "INSERT INTO releases VALUES (?1, ?2, ?3, ?3, ?4, ?5) ON CONFLICT (name, version)"
                             " DO UPDATE SET first = iif(first = 0 OR (?3 > 0 AND ?3 < first), ?3, first),"
                             " last = max(last, ?3), removed = removed AND ?4,"
                             " depends = iif(?3 >= last AND NOT ?4, ?5, depends)";

typedef struct {
    sqlite3_stmt *insert;
    bool has_failed;
} Writer;

static void write_record(const json_t *record, void *context)
{
    Writer *writer = context;
    const json_t *published = json_object_get(record, "indexed_timestamp");
    double time = json_number_value(published ? published : json_object_get(record, "timestamp"));
    time = time > LAST_SECOND ? time / 1000 : time;

    g_autoptr(GString) depends = g_string_new(NULL);
    const json_t *specs = json_object_get(record, "depends");
    for (size_t i = 0; i < json_array_size(specs); i++) {
        const char *spec = json_string_value(json_array_get(specs, i));
        g_string_append_c(g_string_append(depends, spec ? spec : ""), '\n');
    }
    sqlite3_bind_text(writer->insert, 1, json_string_value(json_object_get(record, "name")), -1, SQLITE_STATIC);
    sqlite3_bind_text(writer->insert, 2, json_string_value(json_object_get(record, "version")), -1, SQLITE_STATIC);
    sqlite3_bind_int64(writer->insert, 3, (sqlite3_int64)CLAMP(time, 0, LAST_SECOND));
    sqlite3_bind_int(writer->insert, 4, json_is_true(json_object_get(record, "removed")));
    sqlite3_bind_text(writer->insert, 5, depends->str, -1, SQLITE_STATIC);
    writer->has_failed |= sqlite3_step(writer->insert) != SQLITE_DONE;
    sqlite3_reset(writer->insert);
}

static bool fail_cache(GError **error, const char *path)
{
    return mb_fail(error, MB_ERROR_SYSTEM, "cannot use '%s'; make room, or set MERGEBOT_CACHE_DIR", path);
}

static bool write_table(FILE *index, const char *path, GError **error)
{
    g_autoptr(sqlite3) database = NULL;
    g_autoptr(sqlite3_stmt) insert = NULL;
    if (sqlite3_open(path, &database) != SQLITE_OK || sqlite3_exec(database, SCHEMA, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(database, INSERT, -1, &insert, NULL) != SQLITE_OK)
        return fail_cache(error, path);
    Writer writer = { .insert = insert };
    if (!mb_repodata_read(index, write_record, &writer)) {
        mb_fetch_fail_nonsense(error, "a whole conda index (of up to 4 GiB, and 1 MiB a record)");
        return false;
    }
    return (!writer.has_failed && sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) == SQLITE_OK) ||
           fail_cache(error, path);
}

static json_t *reduce(const MbDocument *document, const char *path, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    g_remove(draft);
    if (write_table(document->file, draft, error) && (g_rename(draft, path) == 0 || fail_cache(error, path)))
        return json_true();
    g_remove(draft);
    return NULL;
}

/* Brings the table of one form of an index up to date, and stores its path; NULL if the channel lacks that form. */
static bool update_table(const MbLookup *lookup, const char *subdir, const char *form, char **table, GError **error)
{
    g_autofree char *url = g_strjoin("/", lookup->source->url, subdir, form, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, url, -1);
    const char *directory = mb_fetcher_get_directory(lookup->fetcher);
    g_autofree char *path = g_strconcat(directory, "/", hash, ".sqlite", NULL);
    g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);
    if (g_mkdir_with_parents(directory, 0700) != 0)
        return fail_cache(error, directory);

    /* The lock keeps a table and its ETag together, and lets one download serve all who wait. */
    MbLock *lock = mb_lock_take(lock_path, error);
    if (!lock)
        return false;
    MbFetch fetch = { .url = url,
                      .size_limit = DOWNLOAD_LIMIT,
                      .is_large = true,
                      .is_optional = g_str_has_suffix(form, ".zst"),
                      .reduce = reduce,
                      .subject = path };
    g_autoptr(json_t) exists = mb_fetch(lookup->fetcher, lookup->source, &fetch, error);
    if (json_is_true(exists) && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        fetch.ignores_cache = true;
        exists = mb_fetch(lookup->fetcher, lookup->source, &fetch, error);
    }
    mb_lock_release(lock);
    if (json_is_true(exists))
        *table = g_steal_pointer(&path);
    return exists != NULL;
}

typedef struct {
    GPtrArray *releases; /* or else: */
    const char *version;
    GPtrArray *needs;
} Query;

/* Each line is NAME [RANGE [BUILD]]. */
static void add_needs(GPtrArray *needs, const char *depends)
{
    g_auto(GStrv) lines = g_strsplit(depends ? depends : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        size_t length = strcspn(*line, " <>=!~[");
        const char *rest = *line + length + strspn(*line + length, " ");
        g_autofree char *name = g_strndup(*line, length);
        g_autofree char *range = g_strndup(rest, strcspn(rest, " ["));
        if (*name)
            mb_registry_add_need(needs, name, range, NULL);
    }
}

static bool read_table(const char *path, const char *package, const Query *query, GError **error)
{
    g_autofree char *name = g_ascii_strdown(package, -1);
    g_autoptr(sqlite3) database = NULL;
    g_autoptr(sqlite3_stmt) select = NULL;
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK)
        sqlite3_prepare_v2(database, "SELECT version, first, removed, depends FROM releases WHERE name = ?", -1,
                           &select, NULL);
    int status = select ? sqlite3_bind_text(select, 1, name, -1, SQLITE_STATIC) : SQLITE_ERROR;
    while (select && (status = sqlite3_step(select)) == SQLITE_ROW) {
        const char *version = (const char *)sqlite3_column_text(select, 0);
        if (version && query->releases)
            mb_registry_add_release(query->releases, version, sqlite3_column_int64(select, 1),
                                    sqlite3_column_int(select, 2));
        else if (g_strcmp0(version, query->version) == 0 && query->needs && query->needs->len == 0)
            add_needs(query->needs, (const char *)sqlite3_column_text(select, 3));
    }
    if (status == SQLITE_DONE)
        return true;
    g_remove(path);
    return mb_fail(error, MB_ERROR_SYSTEM, "'%s' was damaged and has been removed; try again", path);
}

static char *find_platform(void)
{
    struct utsname system = { 0 };
    uname(&system);
    g_autofree char *usual = g_strconcat("linux-", g_str_equal(system.machine, "x86_64") ? "64" : system.machine, NULL);
    return g_uri_escape_string(mb_environment_get("CONDA_SUBDIR", usual), NULL, false);
}

static bool ask_channel(const MbLookup *lookup, const Query *query, GError **error)
{
    g_autofree char *platform = find_platform();
    const char *const subdirs[] = { platform, "noarch" };
    bool is_channel = false;
    for (size_t i = 0; i < G_N_ELEMENTS(subdirs); i++) {
        g_autofree char *table = NULL;
        if (!update_table(lookup, subdirs[i], "repodata.json.zst", &table, error) ||
            (!table && !update_table(lookup, subdirs[i], "repodata.json", &table, error)) ||
            (table && !read_table(table, lookup->package, query, error)))
            return false;
        is_channel = is_channel || table;
    }
    return is_channel || mb_fail(error, MB_ERROR_NETWORK, "it has no noarch/repodata.json; give the URL of a channel");
}

bool mb_registry_conda_releases(const MbLookup *lookup, GPtrArray *releases, GError **error)
{
    return ask_channel(lookup, &(Query){ .releases = releases }, error);
}

bool mb_registry_conda_needs(const MbLookup *lookup, const char *version, GPtrArray *needs, GError **error)
{
    return ask_channel(lookup, &(Query){ .version = version, .needs = needs }, error);
}
