/* Keeps the mirrors in a cache within their disk budget.
 *
 * 1. ROOT/budget/mirrors/NAME has a mirror's size and last use, and ROOT/budget/total their sum and the time of the
 *    last recount. Only the holder of ROOT/budget/lock touches them.
 * 2. A job measures its own mirror alone. All entries are read only past the budget, and then a tenth of it is freed,
 *    so that the next jobs need not do so again.
 * 3. An entry outlives its mirror, so a removal that was killed is taken up again. What else a killed run left
 *    uncounted is found by the daily recount.
 * 4. The holder of that lock never waits for a mirror's, so holders of mirrors may wait for it. */
#include "bot/git/budget.h"

#include <glib/gstdio.h>

#include "bot/git/mirror.h"
#include "bot/sys/environment.h"
#include "bot/sys/files.h"
#include "bot/sys/lock.h"
#include "bot/sys/log.h"
#include "rules/pattern.h"

typedef struct {
    int64_t bytes;
    int64_t time; /* microseconds since the epoch */
} Figures;

typedef struct {
    char *name;
    Figures figures;
} Entry;

typedef struct {
    const char *root;
    const char *entries;
} Ledger;

bool mb_budget_read(int64_t *budget, GError **error)
{
    static const char units[] = "kmgt";
    static MbPattern *form;
    const char *text = mb_environment_get("MERGEBOT_MIRROR_BUDGET", "20G");
    if (g_ascii_strcasecmp(text, "off") == 0) {
        *budget = INT64_MAX;
        return true;
    }
    mb_pattern_builtin(&form, "(?i)\\s*\\d{1,6}(?:\\.\\d+)? ?(?<unit>[kmgt])(?:i?b?)\\s*", MB_PATTERN_WHOLE);
    g_autoptr(MbMatch) match = mb_pattern_match(form, text, NULL);
    if (!match)
        return mb_fail(error, MB_ERROR_CONFIG,
                       "MERGEBOT_MIRROR_BUDGET is '%.40s'; give a size with its unit, such as 500M or 20G, or off",
                       text);
    g_autofree char *unit = mb_match_group(match, "unit");
    int64_t factor = (int64_t)1024 << (10 * (strchr(units, g_ascii_tolower(*unit)) - units));
    *budget = (int64_t)(g_ascii_strtod(text, NULL) * (double)factor);
    return true;
}

static bool read_figures(const char *path, Figures *figures)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return false;
    g_auto(GStrv) words = g_strsplit(g_strstrip(text), " ", 2);
    Figures found = { 0 };
    if (g_strv_length(words) != 2 || !g_ascii_string_to_signed(words[0], 10, 0, INT64_MAX >> 12, &found.bytes, NULL) ||
        !g_ascii_string_to_signed(words[1], 10, 0, INT64_MAX, &found.time, NULL))
        return false;
    *figures = found;
    return true;
}

/* One that is lost or torn reads as missing, so none is worth a sync. */
static void write_figures(const char *path, Figures figures)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", figures.bytes, figures.time);
    g_autoptr(GError) error = NULL;
    g_unlink(path);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error))
        mb_log(MB_LOG_WARNING, "cannot keep count of the mirrors: %s", error->message);
}

/* Measures each mirror that has no entry, or has got a pack since it was measured. A repository without the
 * lock file beside it is someone else's. */
static void recount(const Ledger *ledger)
{
    g_autoptr(GDir) root = g_dir_open(ledger->root, 0, NULL);
    for (const char *name; root && (name = g_dir_read_name(root));) {
        g_autofree char *directory = g_build_filename(ledger->root, name, NULL);
        g_autofree char *packs = g_build_filename(directory, MB_MIRROR_NAME, "objects", "pack", NULL);
        g_autofree char *entry = g_build_filename(ledger->entries, name, NULL);
        g_autofree char *lock = g_build_filename(directory, MB_MIRROR_NAME MB_MIRROR_LOCK_SUFFIX, NULL);
        GStatBuf status;
        Figures figures = { 0 };
        if (g_stat(packs, &status) < 0 || !g_file_test(lock, G_FILE_TEST_EXISTS))
            continue;
        int64_t changed = (int64_t)status.st_mtime * G_USEC_PER_SEC;
        if (!read_figures(entry, &figures) || figures.time < changed)
            write_figures(entry, (Figures){ mb_files_measure_tree(directory), changed });
    }
}

static void entry_clear(void *entry)
{
    g_free(((Entry *)entry)->name);
}

static int by_last_use(const void *a, const void *b)
{
    int64_t one = ((const Entry *)a)->figures.time;
    int64_t other = ((const Entry *)b)->figures.time;
    return (one > other) - (one < other);
}

/* Returns the Entries, the least recently used first. */
static GArray *list_entries(const Ledger *ledger)
{
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    g_autoptr(GDir) directory = g_dir_open(ledger->entries, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(ledger->entries, name, NULL);
        g_autofree char *home = g_build_filename(ledger->root, name, NULL);
        Entry entry = { 0 };
        if (!g_file_test(home, G_FILE_TEST_IS_DIR) || !read_figures(path, &entry.figures)) {
            g_unlink(path);
            continue;
        }
        entry.name = g_strdup(name);
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, by_last_use);
    return entries;
}

static bool evict(const Ledger *ledger, const char *name)
{
    g_autofree char *mirror = g_build_filename(ledger->root, name, MB_MIRROR_NAME, NULL);
    g_autofree char *entry = g_build_filename(ledger->entries, name, NULL);
    if (!mb_mirror_remove_if_idle(mirror))
        return false;
    mb_log(MB_LOG_DEBUG, "removed the mirror at '%s' to keep within MERGEBOT_MIRROR_BUDGET", mirror);
    g_unlink(entry);
    return true;
}

/* Returns the bytes that remain. */
static int64_t make_room(const Ledger *ledger, int64_t budget)
{
    g_autoptr(GArray) entries = list_entries(ledger);
    int64_t total = 0;
    for (guint i = 0; i < entries->len; i++)
        total += g_array_index(entries, Entry, i).figures.bytes;
    int64_t goal = total > budget ? budget - budget / 10 : budget;
    for (guint i = 0; i < entries->len && total > goal; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (evict(ledger, entry->name))
            total -= entry->figures.bytes;
    }
    return total;
}

void mb_budget_charge(const char *directory, int64_t budget)
{
    g_autofree char *root = g_path_get_dirname(directory);
    g_autofree char *name = g_path_get_basename(directory);
    g_autofree char *entries = g_build_filename(root, "budget", "mirrors", NULL);
    g_autofree char *entry = g_build_filename(entries, name, NULL);
    g_autofree char *total_path = g_build_filename(root, "budget", "total", NULL);
    g_autofree char *lock_path = g_build_filename(root, "budget", "lock", NULL);
    int64_t bytes = mb_files_measure_tree(directory);

    g_autoptr(GError) error = NULL;
    g_mkdir_with_parents(entries, 0700); /* if that fails, so does the lock */
    MbLock *lock = mb_lock_take(lock_path, &error);
    if (!lock) {
        mb_log(MB_LOG_WARNING, "cannot keep count of the mirrors: %s", error->message);
        return;
    }
    const Ledger ledger = { root, entries };
    int64_t now = g_get_real_time();
    Figures before = { 0 };
    Figures total = { 0 };
    bool is_recent = read_figures(total_path, &total) && ABS(now - total.time) < G_TIME_SPAN_DAY;
    read_figures(entry, &before);
    write_figures(entry, (Figures){ bytes, now });
    total.bytes += bytes - before.bytes;
    g_unlink(total_path); /* whoever follows a run that is killed from here on counts anew */
    if (!is_recent) {
        recount(&ledger);
        total.time = now;
    }
    if (!is_recent || total.bytes > budget)
        total.bytes = make_room(&ledger, budget);
    write_figures(total_path, total);
    mb_lock_release(lock);
}
