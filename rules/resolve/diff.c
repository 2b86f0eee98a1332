/* Compares short sequences of lines or words, by their longest common subsequence. */
#include "rules/resolve/diff.h"

#include <string.h>

enum {
    CELL_LIMIT = 4 * 1000 * 1000
};

typedef struct {
    MbExtent base;
    MbExtent side;
} Edit;

GPtrArray *mb_split_lines(const char *text)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (const char *end; *text; text = end) {
        end = strchrnul(text, '\n');
        end += *end == '\n';
        g_ptr_array_add(lines, g_strndup(text, (size_t)(end - text)));
    }
    return lines;
}

unsigned mb_count_lines(const char *text)
{
    unsigned count = 0;
    for (; (text = strchr(text, '\n')); text++)
        count++;
    return count;
}

GHashTable *mb_lines_as_set(const GPtrArray *lines)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < lines->len; i++)
        g_hash_table_add(set, lines->pdata[i]);
    return set;
}

bool mb_span_equal(MbSpan a, MbSpan b)
{
    for (guint i = 0; i < a.count && a.count == b.count; i++)
        if (!g_str_equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

char *mb_span_join(MbSpan span)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < span.count; i++)
        g_string_append(text, span.items[i]);
    return g_string_free(text, false);
}

/* Gives equal strings equal numbers. */
static guint *number(GHashTable *known, MbSpan span)
{
    guint *numbers = g_new0(guint, span.count + 1);
    for (guint i = 0; i < span.count; i++) {
        if (!g_hash_table_contains(known, span.items[i]))
            g_hash_table_insert(known, span.items[i], GUINT_TO_POINTER(g_hash_table_size(known)));
        numbers[i] = GPOINTER_TO_UINT(g_hash_table_lookup(known, span.items[i]));
    }
    return numbers;
}

static void add_edit(GArray *edits, guint base_start, guint base_end, guint side_start, guint side_end)
{
    const Edit edit = { { base_start, base_end }, { side_start, side_end } };
    if (base_end > base_start || side_end > side_start)
        g_array_append_val(edits, edit);
}

/* Adds the edits that turn @a into @b, both of which start at @offset. */
static void align(GArray *edits, const guint *a, guint n, const guint *b, guint m, guint offset)
{
    guint from_i = 0;
    guint from_j = 0;
    if ((guint64)(n + 1) * (m + 1) <= CELL_LIMIT) {
        const size_t width = m + 1;
        g_autofree guint16 *common = g_new0(guint16, (n + 1) * width); /* of the tails from i and j on */
        for (guint i = n; i-- > 0;)
            for (guint j = m; j-- > 0;)
                common[i * width + j] = a[i] == b[j] ? common[(i + 1) * width + j + 1] + 1
                                                     : MAX(common[(i + 1) * width + j], common[i * width + j + 1]);
        for (guint i = 0, j = 0; i < n && j < m;) {
            if (a[i] == b[j]) {
                add_edit(edits, offset + from_i, offset + i, offset + from_j, offset + j);
                from_i = ++i;
                from_j = ++j;
            } else if (common[(i + 1) * width + j] >= common[i * width + j + 1]) {
                i++;
            } else {
                j++;
            }
        }
    }
    add_edit(edits, offset + from_i, offset + n, offset + from_j, offset + m);
}

static GArray *diff(MbSpan base, MbSpan side)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree guint *a = number(known, base);
    g_autofree guint *b = number(known, side);
    guint start = 0;
    guint n = base.count;
    guint m = side.count;
    while (start < n && start < m && a[start] == b[start])
        start++;
    while (n > start && m > start && a[n - 1] == b[m - 1]) {
        n--;
        m--;
    }
    GArray *edits = g_array_new(false, false, sizeof(Edit));
    align(edits, a + start, n - start, b + start, m - start, start);
    return edits;
}

/* One side's edits, as far as they have been taken into regions. */
typedef struct {
    GArray *edits;
    guint next;
    gint64 shift; /* from a place in the base to the same place in this side */
} Cursor;

static const Edit *peek(const Cursor *cursor)
{
    return cursor->next < cursor->edits->len ? &g_array_index(cursor->edits, Edit, cursor->next) : NULL;
}

static void take(Cursor *cursor, MbExtent *base)
{
    const Edit *edit = peek(cursor);
    base->end = MAX(base->end, edit->base.end);
    cursor->shift = (gint64)edit->side.end - edit->base.end;
    cursor->next++;
}

static bool joins(const Edit *edit, MbExtent base, bool touching)
{
    if (!edit || edit->base.start > base.end)
        return false;
    bool both_insert = base.start == base.end && edit->base.start == edit->base.end;
    return touching || both_insert || edit->base.start < base.end;
}

/* An insertion comes before an edit that starts at the same place. */
static bool comes_first(const Edit *a, const Edit *b)
{
    return a && (!b || a->base.start < b->base.start || (a->base.start == b->base.start && a->base.end <= b->base.end));
}

GArray *mb_diff3(MbSpan base, MbSpan target, MbSpan source, bool touching)
{
    g_autoptr(GArray) target_edits = diff(base, target);
    g_autoptr(GArray) source_edits = diff(base, source);
    Cursor t = { target_edits, 0, 0 };
    Cursor s = { source_edits, 0, 0 };
    GArray *regions = g_array_new(false, false, sizeof(MbRegion));
    for (guint at = 0; at < base.count || peek(&t) || peek(&s);) {
        const Cursor t_before = t;
        const Cursor s_before = s;
        Cursor *first = comes_first(peek(&t), peek(&s)) ? &t : &s;
        MbExtent extent = { at, peek(first) ? peek(first)->base.start : base.count };
        if (extent.end == at) {
            take(first, &extent);
            while (joins(peek(&t), extent, touching) || joins(peek(&s), extent, touching))
                take(joins(peek(&t), extent, touching) ? &t : &s, &extent);
        }
        const MbRegion region = { extent,
                                  { (guint)(at + t_before.shift), (guint)(extent.end + t.shift) },
                                  { (guint)(at + s_before.shift), (guint)(extent.end + s.shift) },
                                  t.next > t_before.next,
                                  s.next > s_before.next };
        g_array_append_val(regions, region);
        at = extent.end;
    }
    return regions;
}
