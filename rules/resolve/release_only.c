/* Tells from messages and texts what is meant for one release branch alone. */
#include "rules/resolve/release_only.h"

#include "rules/chain/messages.h"
#include "rules/pattern.h"
#include "rules/resolve/diff.h"

bool mb_release_only_is_marked(const char *message)
{
    static MbPattern *trailer;
    mb_pattern_builtin(&trailer,
                       "(?im)^[ \\t]*+(?:[*-] )?release[-_]only[ \\t]*+:[ \\t]*+([\"']?)(?:true|yes)\\1[ \\t\\r]*+$"
                       /* Prose after it makes it a quotation. A squash goes on with its next item. */
                       "(?=\\s*+(?:\\z|[\\w-]++:\\s|[*-] |---|\\(cherry picked|commit [0-9a-f]{7}))"
                       "|\\APrepare \\S+ \\[release only\\]",
                       MB_PATTERN_SEARCH);
    if (!mb_pattern_test(trailer, message))
        return false;
    /* A squashed forward lists the messages of all that it brought, and of what it left out. */
    g_auto(MbMergeNames) names = mb_merge_names_read(message);
    return !names.automatic;
}

MbOid mb_release_only_find_reverted(const char *message)
{
    static MbPattern *line;
    mb_pattern_builtin(&line, "This reverts commit (?<id>[0-9a-f]{40})", MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(line, message, NULL);
    g_autofree char *id = match ? mb_match_group(match, "id") : NULL;
    return mb_oid_parse(id);
}

/* The commit may set a version that neither branch has now, so @from is first spelt as @to. */
static GPtrArray *mask_lines(const MbVersions *versions, const GPtrArray *lines, const char *from, const char *to)
{
    GPtrArray *masks = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < lines->len; i++) {
        g_autoptr(GString) line = g_string_new(lines->pdata[i]);
        /* Either may hold the other: 1.2.0-SNAPSHOT and 1.2.0, or 1.2 and 1.2.1. */
        if (from && to && (strstr(from, to) || !strstr(line->str, to)))
            g_string_replace(line, from, to, 0);
        g_ptr_array_add(masks, mb_versions_mask(versions, line->str));
    }
    return masks;
}

char *mb_release_only_keep_version(const MbVersions *versions, MbReleaseText before, MbReleaseText after)
{
    g_autoptr(GPtrArray) old_lines = mb_split_lines(before.text);
    g_autoptr(GPtrArray) new_lines = mb_split_lines(after.text);
    g_autoptr(GPtrArray) old_masks = mask_lines(versions, old_lines, before.version, after.version);
    g_autoptr(GPtrArray) new_masks = mask_lines(versions, new_lines, before.version, after.version);
    g_autoptr(GArray) regions = mb_diff3(mb_span_of(old_masks), mb_span_of(old_masks), mb_span_of(new_masks), false);

    GString *kept = g_string_new("");
    for (guint i = 0; i < regions->len; i++) {
        MbRegion region = g_array_index(regions, MbRegion, i);
        const GPtrArray *lines = region.source_changed ? old_lines : new_lines;
        MbExtent extent = region.source_changed ? region.base : region.source;
        for (guint line = extent.start; line < extent.end; line++)
            g_string_append(kept, lines->pdata[line]);
    }
    return g_string_free(kept, false);
}
