/* Corrects lines that a clean merge brought in with the source's version still in them. */
#include "rules/resolve/stale.h"

#include "rules/resolve/diff.h"

void mb_stale_collect(const MbVersions *versions, const char *before, const char *after, GHashTable *lines)
{
    g_autoptr(GPtrArray) old_lines = mb_split_lines(before);
    g_autoptr(GPtrArray) new_lines = mb_split_lines(after);
    g_autoptr(GHashTable) known = mb_lines_as_set(old_lines);
    for (guint i = 0; i < new_lines->len; i++)
        if (!g_hash_table_contains(known, new_lines->pdata[i]) &&
            mb_versions_mentions_source(versions, new_lines->pdata[i]))
            g_hash_table_add(lines, g_strdup(new_lines->pdata[i]));
}

char *mb_stale_correct(const MbVersions *versions, const char *path, const char *text, GHashTable *lines,
                       GPtrArray *hunks)
{
    g_autoptr(GPtrArray) corrected = mb_split_lines(text);
    bool has_changed = false;
    for (guint i = 0; i < corrected->len; i++) {
        char *line = corrected->pdata[i];
        g_autofree char *carried = NULL;
        if (g_hash_table_contains(lines, line))
            mb_versions_carry(versions, path, line, &carried);
        if (!carried || g_str_equal(carried, line))
            continue;
        MbHunk *hunk = mb_hunks_add(hunks, path, i + 1, MB_LIKELY, "the target has its own version in such lines");
        hunk->source = line;
        hunk->result = g_strdup(carried);
        corrected->pdata[i] = g_steal_pointer(&carried);
        has_changed = true;
    }
    return has_changed ? mb_span_join(mb_span_of(corrected)) : NULL;
}
