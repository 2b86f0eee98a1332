/* Merges the entries of one release of a changelog, by subsection. */
#include "rules/resolve/entries.h"

#include <string.h>

#include "rules/pattern.h"

/* One side's entries in a subsection. */
typedef struct {
    GPtrArray *entries;
    GPtrArray *keys;
    GHashTable *has;
} List;

static List list_read(const MbPart *subsection)
{
    List list = { mb_outline_entries(subsection ? subsection->body : (MbSpan){ 0 }), g_ptr_array_new(),
                  g_hash_table_new(g_str_hash, g_str_equal) };
    for (guint i = 0; i < list.entries->len; i++) {
        MbPart *entry = list.entries->pdata[i];
        g_ptr_array_add(list.keys, entry->key);
        g_hash_table_insert(list.has, entry->key, entry);
    }
    return list;
}

static void list_clear(List *list)
{
    g_hash_table_unref(list->has);
    g_ptr_array_unref(list->keys);
    g_ptr_array_unref(list->entries);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(List, list_clear)

static const MbPart *find(const List *list, const char *key)
{
    return g_hash_table_lookup(list->has, key);
}

/* Counts the entries in @extent of @list that neither of the others has, filler aside. */
static guint count_own(const List *list, MbExtent extent, const List *second, const List *third)
{
    guint count = 0;
    for (guint i = extent.start; i < extent.end; i++) {
        const char *key = list->keys->pdata[i];
        count += !find(second, key) && !find(third, key) && !mb_outline_is_filler(key);
    }
    return count;
}

static bool has_prose(const List *list, MbExtent extent)
{
    for (guint i = extent.start; i < extent.end; i++)
        if (!mb_outline_is_item(list->keys->pdata[i]) && !mb_outline_is_filler(list->keys->pdata[i]))
            return true;
    return false;
}

/* Judges a region that both sides changed, and of which both sides' entries are kept. */
static void judge_union(const List *base, const List *target, const List *source, MbRegion region, MbRuling *ruling)
{
    bool replaced = count_own(base, region.base, target, source) > 0;
    bool target_adds = count_own(target, region.target, base, source) > 0;
    bool source_adds = count_own(source, region.source, base, target) > 0;
    if (replaced && target_adds && source_adds)
        mb_ruling_note(ruling, MB_UNSETTLED, "both sides reworded an entry");
    else if (replaced && (target_adds || source_adds))
        mb_ruling_note(ruling, MB_LIKELY, "kept an entry that one side may have reworded, and the other removed");
    else if ((target_adds || source_adds) && (has_prose(target, region.target) || has_prose(source, region.source)))
        mb_ruling_note(ruling, MB_LIKELY, "kept both sides' text in a changelog section");
}

static char *merge_lists(MbSides subsection, MbRuling *ruling)
{
    g_auto(List) base = list_read(subsection.base);
    g_auto(List) target = list_read(subsection.target);
    g_auto(List) source = list_read(subsection.source);
    g_autoptr(GArray) regions =
        mb_diff3(mb_span_of(base.keys), mb_span_of(target.keys), mb_span_of(source.keys), false);
    MbJoiner joiner = { .text = g_string_new(NULL) };
    for (guint r = 0; r < regions->len; r++) {
        const MbRegion region = g_array_index(regions, MbRegion, r);
        bool both = region.target_changed && region.source_changed;
        if (both)
            judge_union(&base, &target, &source, region, ruling);
        for (guint i = region.target.start; i < region.target.end && (both || !region.source_changed); i++) {
            const MbPart *entry = target.entries->pdata[i];
            const MbSides match = { find(&base, entry->key), entry, find(&source, entry->key) };
            bool source_removed = both && match.base && !match.source;
            if (!source_removed)
                mb_joiner_add(&joiner, match, entry->key);
        }
        for (guint i = region.source.start; i < region.source.end && region.source_changed; i++) {
            const MbPart *entry = source.entries->pdata[i];
            bool is_old = find(&base, entry->key);
            bool arrived = !is_old && find(&target, entry->key) && (both || mb_outline_is_item(entry->key));
            if (!arrived && !(both && is_old))
                mb_joiner_add(&joiner, (MbSides){ .source = entry }, entry->key);
        }
    }
    return g_string_free(joiner.text, false);
}

/* Returns the date (2025-10-31) in @part if it is one line that is no entry, and stores the text around it. */
static char *find_stamp(const MbPart *part, char **rest)
{
    static MbPattern *date;
    mb_pattern_builtin(&date, "(?<date>\\d{4}-\\d\\d-\\d\\d)", MB_PATTERN_SEARCH);
    if (!part || part->body.count != 1 || mb_outline_is_item(part->body.items[0]))
        return NULL;
    g_autofree char *text = mb_part_text(part);
    *rest = mb_pattern_replace(date, text, "");
    bool has_one = strlen(text) - strlen(*rest) == strlen("2025-10-31");
    g_autoptr(MbMatch) match = has_one ? mb_pattern_match(date, text, NULL) : NULL;
    return match ? mb_match_group(match, "date") : NULL;
}

/* Of two lines such as "Generated on 2025-10-31", lends the later; else NULL. */
static const MbPart *later_stamp(MbSides match)
{
    g_autofree char *target_rest = NULL;
    g_autofree char *source_rest = NULL;
    g_autofree char *target_date = find_stamp(match.target, &target_rest);
    g_autofree char *source_date = find_stamp(match.source, &source_rest);
    if (!target_date || !source_date || g_strcmp0(target_rest, source_rest) != 0)
        return NULL;
    return strcmp(source_date, target_date) > 0 ? match.source : match.target;
}

static char *merge_subsection(MbSides match, MbRuling *ruling)
{
    const MbPart *outcome = NULL;
    if (mb_sides_pick(match, &outcome))
        return mb_part_text(outcome);
    if ((outcome = later_stamp(match))) {
        mb_ruling_note(ruling, MB_LIKELY, "kept the later of two dates in a changelog");
        return mb_part_text(outcome);
    }
    const MbPart *frame = match.target && (match.target->body.count || !match.source) ? match.target : match.source;
    g_assert(frame);
    if (frame->body.count == 1 && mb_outline_is_signature(frame->body.items[0]) && match.source &&
        match.source->body.count == 1) {
        mb_ruling_note(ruling, MB_LIKELY, "kept both sides' entries, over the target's signature");
        return mb_part_text(frame);
    }

    g_autofree char *body = merge_lists(match, ruling);
    if (!*body && (!match.target || !match.source))
        return g_strdup("");
    bool on_all = match.base && match.target && match.source;
    g_autofree char *head =
        mb_span_join(on_all ? mb_span_pick(match.base->head, match.target->head, match.source->head) : frame->head);
    g_autofree char *lead = mb_span_join(frame->lead);
    return g_strconcat(head, *body ? lead : "", body, NULL);
}

char *mb_entries_merge(MbSpan base, MbSpan target, MbSpan source, MbRuling *ruling)
{
    g_autoptr(GPtrArray) base_parts = mb_outline_subsections(base);
    g_autoptr(GPtrArray) target_parts = mb_outline_subsections(target);
    g_autoptr(GPtrArray) source_parts = mb_outline_subsections(source);
    g_autoptr(GArray) matches = mb_parts_match(base_parts, target_parts, source_parts);
    if (!matches) {
        mb_ruling_note(ruling, MB_UNSETTLED, "the subsections are in different orders");
        return g_strdup("");
    }
    MbJoiner joiner = { .text = g_string_new(NULL) };
    for (guint i = 0; i < matches->len; i++) {
        const MbSides match = g_array_index(matches, MbSides, i);
        g_autofree char *text = merge_subsection(match, ruling);
        if (*text && strchr((match.target ? match.target : match.source)->key, '\n') &&
            !mb_part_equal(match.target, match.source))
            mb_ruling_note(ruling, MB_LIKELY, "merged a changelog section in which a subheading repeats");
        mb_joiner_add(&joiner, match, text);
    }
    return g_string_free(joiner.text, false);
}
