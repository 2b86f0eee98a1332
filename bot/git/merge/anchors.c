/* Merges text a second time, without a diff, from the lines that can be matched in one way only. */
#include "bot/git/merge/anchors.h"

#include <string.h>

enum {
    BASE,
    TARGET,
    SOURCE,
    VERSIONS,
};

typedef struct {
    const char *start;
    size_t length;
} Span;

typedef struct {
    Span line;
    size_t counts[VERSIONS];
} Tally;

static bool span_equal(Span a, Span b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static Span span_of(GBytes *bytes)
{
    return (Span){ g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "", g_bytes_get_size(bytes) };
}

static Span take(Span *text, size_t length)
{
    Span taken = { text->start, length };
    *text = (Span){ text->start + length, text->length - length };
    return taken;
}

static Span take_line(Span *text)
{
    const char *end = memchr(text->start, '\n', text->length);
    return take(text, end ? (size_t)(end - text->start) + 1 : text->length);
}

static guint tally_hash(const void *tally)
{
    Span line = ((const Tally *)tally)->line;
    guint hash = 0;
    for (size_t i = 0; i < line.length; i++)
        hash = hash * 33 + (guchar)line.start[i];
    return hash;
}

static gboolean tally_equal(const void *a, const void *b)
{
    return span_equal(((const Tally *)a)->line, ((const Tally *)b)->line);
}

/* Returns a set with a Tally for each distinct line. */
static GHashTable *count_lines(const Span texts[VERSIONS])
{
    GHashTable *tallies = g_hash_table_new_full(tally_hash, tally_equal, g_free, NULL);
    for (int version = 0; version < VERSIONS; version++) {
        for (Span rest = texts[version]; rest.length > 0;) {
            Tally key = { .line = take_line(&rest) };
            Tally *tally = g_hash_table_lookup(tallies, &key);
            if (!tally)
                g_hash_table_add(tallies, tally = g_memdup2(&key, sizeof key));
            tally->counts[version]++;
        }
    }
    return tallies;
}

static gboolean is_repeated(void *key, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
    const size_t *counts = ((Tally *)key)->counts;
    return counts[BASE] > 1 || counts[TARGET] > 1 || counts[SOURCE] > 1;
}

/* A diff may match the base's one line with either copy. */
static gboolean is_copied(void *key, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *data)
{
    return ((Tally *)key)->counts[BASE] == 1 && is_repeated(key, NULL, NULL);
}

/* Takes the stretch before the next anchor, and then the anchor, which is empty at the end of @text. */
static Span take_stretch(Span *text, GHashTable *tallies, Span *anchor)
{
    Span stretch = { text->start, 0 };
    while ((*anchor = take_line(text)).length > 0) {
        const Tally *tally = g_hash_table_lookup(tallies, &(Tally){ .line = *anchor });
        if (tally->counts[BASE] == 1 && tally->counts[TARGET] == 1 && tally->counts[SOURCE] == 1)
            break;
        stretch.length += anchor->length;
    }
    return stretch;
}

static bool take_expected(Span *text, Span expected)
{
    return text->length >= expected.length && span_equal(take(text, expected.length), expected);
}

/* Steps over the union of @stretches in @merged, up to @anchor. */
static bool take_union(Span *merged, const Span stretches[VERSIONS], Span anchor)
{
    g_autoptr(GHashTable) tallies = count_lines(stretches);
    for (Span rest = *merged; rest.length > 0 && !span_equal(take_line(&rest), anchor);)
        *merged = rest;
    return !g_hash_table_find(tallies, is_repeated, NULL);
}

bool mb_anchors_confirm(GBytes *base, GBytes *target, GBytes *source, GBytes *merged, bool is_union)
{
    Span texts[VERSIONS] = { span_of(base), span_of(target), span_of(source) };
    Span result = span_of(merged);
    g_autoptr(GHashTable) tallies = count_lines(texts);
    if (g_hash_table_find(tallies, is_copied, NULL))
        return false;
    for (;;) {
        Span stretches[VERSIONS];
        Span anchors[VERSIONS];
        for (int version = 0; version < VERSIONS; version++)
            stretches[version] = take_stretch(&texts[version], tallies, &anchors[version]);
        if (!span_equal(anchors[BASE], anchors[TARGET]) || !span_equal(anchors[BASE], anchors[SOURCE]))
            return false;

        bool matches = false;
        if (span_equal(stretches[BASE], stretches[TARGET]))
            matches = take_expected(&result, stretches[SOURCE]);
        else if (span_equal(stretches[BASE], stretches[SOURCE]) || span_equal(stretches[TARGET], stretches[SOURCE]))
            matches = take_expected(&result, stretches[TARGET]);
        else if (is_union)
            matches = take_union(&result, stretches, anchors[BASE]);
        if (!matches || !take_expected(&result, anchors[BASE]))
            return false;
        if (anchors[BASE].length == 0)
            return result.length == 0;
    }
}
