/* Merges changelogs by release section. */
#include "rules/resolve/changelog.h"

#include <string.h>

#include "rules/pattern.h"
#include "rules/resolve/entries.h"

bool mb_changelog_has_name(const char *path)
{
    static MbPattern *name;
    return mb_pattern_search(&name,
                             "(?i)(^|/)(change[-_]?log|changes|news|history|releases|release[-_ ]?notes|whats[-_]?new)"
                             "([-_.]v?\\d[\\d.x]*)?(\\.(md|markdown|mdx|rst|txt|text|rdoc))?$"
                             "|(^|/)change[-_]?log[-_.][^/]*\\.(md|rst|txt)$|(^|/)debian/[^/]+\\.changelog$",
                             path);
}

MbChangelog mb_changelog_read(const char *text)
{
    MbChangelog document = { .has_bom = g_str_has_prefix(text, MB_CHANGELOG_BOM) };
    text += document.has_bom ? strlen(MB_CHANGELOG_BOM) : 0;
    const char *first_end = strchr(text, '\n');
    document.line_end = first_end && first_end > text && first_end[-1] == '\r' ? "\r\n" : "\n";
    document.unterminated = *text && !g_str_has_suffix(text, "\n");
    g_autofree char *whole = g_strconcat(text, document.unterminated ? document.line_end : "", NULL);
    document.lines = mb_split_lines(whole);
    return document;
}

void mb_changelog_outline(MbChangelog *document, MbHeadingStyle style)
{
    MbSpan rest = mb_span_of(document->lines);
    document->tail = mb_outline_cut_gap(&rest);
    document->links = mb_outline_links(mb_outline_cut_links(&rest));
    document->gap = mb_outline_cut_gap(&rest);
    document->releases = mb_outline_releases(rest, style);
    document->by_key = mb_parts_index(document->releases);
}

void mb_changelog_clear(MbChangelog *document)
{
    g_clear_pointer(&document->by_key, g_hash_table_unref);
    g_clear_pointer(&document->releases, g_ptr_array_unref);
    g_clear_pointer(&document->links, g_ptr_array_unref);
    g_ptr_array_unref(document->lines);
}

typedef struct {
    const char *path;
    const MbChangelog *base;
    const MbChangelog *target;
    const MbChangelog *source;
    GPtrArray *hunks;
    bool target_has_released;
} Merge;

static MbSpan body_of(const MbPart *part)
{
    return part ? part->body : (MbSpan){ 0 };
}

static bool is_placeholder(const MbPart *part)
{
    return mb_outline_is_placeholder(body_of(part));
}

static bool is_unreleased(const MbPart *part)
{
    return g_str_equal(part->key, MB_UNRELEASED);
}

static bool is_numbered(const MbPart *part)
{
    return g_ascii_isdigit(*part->key);
}

static bool has_items(const MbPart *part)
{
    for (guint i = 0; i < part->body.count; i++)
        if (mb_outline_is_item(part->body.items[i]))
            return true;
    return false;
}

/* Returns how often each of @lines occurs. */
static GHashTable *tally(MbSpan lines)
{
    GHashTable *counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < lines.count; i++)
        g_hash_table_insert(counts, lines.items[i],
                            GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(counts, lines.items[i])) + 1));
    return counts;
}

static int count_in(GHashTable *counts, const char *line)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(counts, line));
}

/* Whether @part has a line of text that @other lacks. */
static bool adds_to(const MbPart *part, const MbPart *other)
{
    g_autoptr(GHashTable) known = tally(body_of(other));
    const MbSpan body = body_of(part);
    for (guint i = 0; i < body.count; i++)
        if (!count_in(known, body.items[i]) && mb_outline_is_text(body, i))
            return true;
    return false;
}

/* Whether the base and @other both lack this release. */
static bool is_new(const Merge *merge, const MbPart *release, const MbChangelog *other)
{
    return is_numbered(release) && !g_hash_table_lookup(merge->base->by_key, release->key) &&
           !g_hash_table_lookup(other->by_key, release->key);
}

static bool has_new_release(const Merge *merge, const MbChangelog *side, const MbChangelog *other)
{
    for (guint i = 0; i < side->releases->len; i++)
        if (is_new(merge, side->releases->pdata[i], other))
            return true;
    return false;
}

/* Where @side gave a release another number while @other added to it under the old heading, gives it back its old key,
 * so that the two meet. */
static void follow_renames(const Merge *merge, MbChangelog *side, const MbChangelog *other)
{
    for (guint i = 0; i < merge->base->releases->len; i++) {
        const MbPart *old = merge->base->releases->pdata[i];
        if (!is_numbered(old) || g_hash_table_lookup(side->by_key, old->key))
            continue;
        const MbPart *kept = g_hash_table_lookup(other->by_key, old->key);
        if (!kept || !mb_span_equal(kept->head, old->head) || !adds_to(kept, old) ||
            (side == merge->target && is_placeholder(old)))
            continue;
        for (guint j = side->releases->len; j-- > 0;) {
            MbPart *renamed = side->releases->pdata[j];
            if (is_new(merge, renamed, other) && !adds_to(old, renamed)) {
                g_hash_table_remove(side->by_key, renamed->key);
                g_free(renamed->key);
                renamed->key = g_strdup(old->key);
                g_hash_table_insert(side->by_key, renamed->key, renamed);
                renamed->renamed = true;
                break;
            }
        }
    }
}

static MbSpan merge_heading(MbSides match, MbRuling *ruling)
{
    const MbPart *target = match.target;
    const MbPart *source = match.source;
    if (!target || !source)
        return (target ? target : source)->head;
    if (mb_span_equal(target->head, source->head) || (match.base && mb_span_equal(match.base->head, source->head)))
        return target->head;
    if (match.base && mb_span_equal(match.base->head, target->head))
        return source->head;
    if (target->pending == source->pending)
        mb_ruling_note(ruling, MB_LIKELY, "took the source's of two headings for one release");
    return source->pending && !target->pending ? target->head : source->head;
}

static char *merge_body(MbSides match, MbRuling *ruling)
{
    const MbSpan base = body_of(match.base);
    const MbSpan target = body_of(match.target);
    const MbSpan source = body_of(match.source);
    if (mb_span_equal(base, target) || mb_span_equal(base, source) || mb_span_equal(target, source)) {
        mb_ruling_note(ruling, MB_CERTAIN, "merged a changelog section's heading and entries apart");
        return mb_span_join(mb_span_pick(base, target, source));
    }
    const MbPart *either = match.target ? match.target : match.source;
    bool is_release = *either->key;
    bool target_empty = is_release && is_placeholder(match.target);
    bool source_empty = is_release && is_placeholder(match.source);
    if (is_placeholder(match.base) && (target_empty || source_empty)) {
        mb_ruling_note(ruling, MB_CERTAIN, "a changelog section replaces its placeholder");
        return mb_span_join(source_empty ? target : source);
    }

    if (is_release && !either->pending && is_placeholder(match.base) && adds_to(match.target, match.source) &&
        adds_to(match.source, match.target))
        mb_ruling_note(ruling, MB_LIKELY, "joined two different accounts of one release");
    if ((target_empty || source_empty) && is_numbered(either))
        mb_ruling_note(ruling, MB_LIKELY, "kept the new entries of a changelog section that the other side emptied");
    mb_ruling_note(ruling, MB_CERTAIN, "kept both sides' entries in a changelog section");
    const MbSpan none = { 0 };
    g_autofree char *body = mb_entries_merge(base, target_empty ? none : target, source_empty ? none : source, ruling);
    return *body || !(target_empty || source_empty) ? g_steal_pointer(&body)
                                                    : mb_span_join(target_empty ? target : source);
}

/* Whether the target has closed the section that the source still took for open. */
static bool target_closed(const Merge *merge, MbSides match)
{
    const MbPart *source = match.source;
    if (is_unreleased(source))
        return merge->target_has_released;
    if (!*source->key) /* some list their unreleased entries above the first heading */
        return has_items(source) && merge->target_has_released;
    if (!match.target || match.target->pending || mb_span_equal(source->head, match.target->head))
        return false;
    return source->pending || (match.base && mb_span_equal(source->head, match.base->head));
}

/* Notes a doubt where new entries may belong to another release than the one that they end up under. */
static void judge_placement(const Merge *merge, MbSides match, MbRuling *ruling)
{
    if ((match.target && match.target->renamed) || (match.source && match.source->renamed))
        mb_ruling_note(ruling, MB_LIKELY, "new entries follow a release that the other side renumbered");
    if (adds_to(match.source, match.base) && adds_to(match.source, match.target) && target_closed(merge, match))
        mb_ruling_note(ruling, MB_LIKELY, "kept the source's unreleased entries, though the target has made a release");
}

static char *merge_release(const Merge *merge, MbSides match, MbRuling *ruling)
{
    if (!mb_part_equal(match.base, match.source))
        judge_placement(merge, match, ruling);
    const MbPart *outcome = NULL;
    if (mb_sides_pick(match, &outcome)) {
        if (!mb_part_equal(outcome, match.target))
            mb_ruling_note(ruling, MB_CERTAIN,
                           match.base ? "only the source changed this changelog section"
                                      : "a new changelog section takes its place by release");
        return mb_part_text(outcome);
    }

    const MbPart *either = match.target ? match.target : match.source;
    if (strchr(either->key, '\n'))
        mb_ruling_note(ruling, MB_LIKELY, "merged one of several changelog sections for one release");
    if (!match.target && is_numbered(either) && match.base && (match.base->pending || is_placeholder(match.base))) {
        mb_ruling_note(ruling, is_placeholder(match.base) ? MB_CERTAIN : MB_LIKELY,
                       "kept the source's release, whose placeholder the target took for its own");
        return mb_part_text(match.source);
    }
    if ((!match.target || !match.source) && is_numbered(either))
        mb_ruling_note(ruling, MB_UNSETTLED, "one side removed a section that the other changed");

    g_autofree char *head = mb_span_join(merge_heading(match, ruling));
    g_autofree char *body = merge_body(match, ruling);
    g_autofree char *lead = mb_span_join((body_of(match.target).count || !match.source ? either : match.source)->lead);
    return g_strconcat(head, *body ? lead : "", body, NULL);
}

static char *merge_link(G_GNUC_UNUSED const Merge *merge, MbSides match, MbRuling *ruling)
{
    const MbPart *outcome = NULL;
    if (mb_sides_pick(match, &outcome)) {
        if (!mb_part_equal(outcome, match.target))
            mb_ruling_note(ruling, MB_CERTAIN, "merged a changelog's links by label");
        return mb_part_text(outcome);
    }
    mb_ruling_note(ruling, MB_LIKELY, "both sides changed a changelog's link: the target's stays, if it has one");
    return mb_part_text(match.target ? match.target : match.source);
}

typedef char *MergePart(const Merge *merge, MbSides match, MbRuling *ruling);

/* Returns what @merge_part makes of all @matches, which follow @lines_before lines of the result. */
static char *merge_parts(const Merge *merge, const GArray *matches, MergePart *merge_part, unsigned lines_before)
{
    MbJoiner joiner = { .text = g_string_new(NULL) };
    for (guint i = 0; i < matches->len; i++) {
        const MbSides match = g_array_index(matches, MbSides, i);
        MbRuling ruling = { 0 };
        g_autofree char *text = merge_part(merge, match, &ruling);
        size_t length_before = joiner.text->len;
        mb_joiner_add(&joiner, match, text);
        lines_before += mb_count_lines(joiner.text->str + length_before);
        if (!ruling.rule)
            continue;
        MbHunk *hunk = mb_hunks_add(merge->hunks, merge->path, lines_before - mb_count_lines(text) + 1,
                                    ruling.certainty, ruling.rule);
        hunk->base = mb_part_text(match.base);
        hunk->target = mb_part_text(match.target);
        hunk->source = mb_part_text(match.source);
        hunk->result = g_steal_pointer(&text);
    }
    return g_string_free(joiner.text, false);
}

/* Sections merge apart, so only the whole shows what became of an entry that a side moved between them. Returns a
 * doubt, or NULL. */
static const char *audit(const Merge *merge, const char *result)
{
    g_autoptr(GPtrArray) lines = mb_split_lines(result);
    g_autoptr(GHashTable) in_result = tally(mb_span_of(lines));
    g_autoptr(GHashTable) in_base = tally(mb_span_of(merge->base->lines));
    g_autoptr(GHashTable) in_target = tally(mb_span_of(merge->target->lines));
    g_autoptr(GHashTable) in_source = tally(mb_span_of(merge->source->lines));
    const GPtrArray *sides[] = { merge->target->lines, merge->source->lines };
    for (guint side = 0; side < G_N_ELEMENTS(sides); side++)
        for (guint i = 0; i < sides[side]->len; i++) {
            const char *line = sides[side]->pdata[i];
            int base = count_in(in_base, line);
            int most = MAX(count_in(in_target, line), count_in(in_source, line));
            int least = MIN(count_in(in_target, line), count_in(in_source, line));
            int now = count_in(in_result, line);
            int expected = most > base && least < base ? most + least - base : most > base ? most : least;
            bool is_stock_phrase = base > 0 && least > base; /* "New upstream release" */
            if (now == expected || is_stock_phrase || !mb_outline_is_text(mb_span_of(sides[side]), i))
                continue;
            return now < expected ? "merged a changelog by release, without a line that a side wrote"
                   : now > most   ? "merged a changelog by release; an entry now stands in two places"
                                  : "merged a changelog by release, with an entry that a side removed";
        }
    return NULL;
}

static bool pick_flag(bool base, bool target, bool source)
{
    return base == target ? source : target;
}

static char *merge_documents(const Merge *merge)
{
    const MbChangelog *base = merge->base;
    const MbChangelog *target = merge->target;
    const MbChangelog *source = merge->source;
    g_autoptr(GArray) release_matches = mb_parts_match(base->releases, target->releases, source->releases);
    g_autoptr(GArray) link_matches = mb_parts_match(base->links, target->links, source->links);
    if (!release_matches || !link_matches)
        return NULL;

    g_autofree char *releases = merge_parts(merge, release_matches, merge_release, 0);
    g_autofree char *gap = mb_span_join(target->links->len ? target->gap : source->gap);
    g_autofree char *links =
        merge_parts(merge, link_matches, merge_link, mb_count_lines(releases) + mb_count_lines(gap));
    g_autofree char *tail = mb_span_join(mb_span_pick(base->tail, target->tail, source->tail));
    g_autofree char *text = g_strconcat(releases, *links ? gap : "", links, tail, NULL);
    if (mb_hunks_certainty(merge->hunks) == MB_UNSETTLED)
        return NULL;

    const char *doubt = audit(merge, text);
    if (doubt || !merge->hunks->len)
        mb_hunks_add(merge->hunks, merge->path, 0, doubt ? MB_LIKELY : MB_CERTAIN,
                     doubt ? doubt : "the target's changelog already has the source's changes");
    if (pick_flag(base->unterminated, target->unterminated, source->unterminated) &&
        g_str_has_suffix(text, target->line_end))
        text[strlen(text) - strlen(target->line_end)] = '\0';
    return g_strconcat(pick_flag(base->has_bom, target->has_bom, source->has_bom) ? MB_CHANGELOG_BOM : "", text, NULL);
}

char *mb_changelog_merge(const char *path, MbTexts texts, GPtrArray *hunks)
{
    g_auto(MbChangelog) base = mb_changelog_read(texts.base);
    g_auto(MbChangelog) target = mb_changelog_read(texts.target);
    g_auto(MbChangelog) source = mb_changelog_read(texts.source);
    const MbSpan sides[] = { mb_span_of(target.lines), mb_span_of(source.lines) };
    if (!mb_outline_is_readable(mb_span_of(base.lines)) || !mb_outline_is_readable(sides[0]) ||
        !mb_outline_is_readable(sides[1]))
        return NULL;
    const MbHeadingStyle style = mb_outline_find_style(sides, G_N_ELEMENTS(sides));
    if (!style || !g_str_equal(target.line_end, source.line_end))
        return NULL;
    mb_changelog_outline(&base, style);
    mb_changelog_outline(&target, style);
    mb_changelog_outline(&source, style);

    g_autoptr(GPtrArray) own_hunks = mb_hunks_new();
    Merge merge = { path, &base, &target, &source, own_hunks, false };
    follow_renames(&merge, &target, &source);
    follow_renames(&merge, &source, &target);
    merge.target_has_released = has_new_release(&merge, &target, &source);
    char *result = merge_documents(&merge);
    if (result)
        g_ptr_array_extend_and_steal(hunks, g_steal_pointer(&own_hunks));
    return result;
}
