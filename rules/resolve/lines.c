/* Settles one conflicting hunk, by merging it ever more finely with the project's version masked. */
#include "rules/resolve/lines.h"

#include <string.h>

#include "rules/pattern.h"
#include "rules/resolve/draft.h"

#define REAL_CONFLICT "both sides changed the same lines"

enum {
    HUNK_SIZE_LIMIT = 512 * 1024, /* of each side */
    WORD_MERGE_LINES = 20,
    WORD_MERGE_SIZE = 64 * 1024,
    LINE_LIMIT = 2000,
    TOKEN_LIMIT = 2000,
};

typedef struct {
    MbDraft draft;
    MbHunkPlace place;
} Hunk;

/* What to do with a stretch in which both sides made different real edits. */
typedef void Fallback(Hunk *hunk, MbRuns runs);

static void merge(Hunk *hunk, MbRuns runs, bool touching, Fallback *fallback)
{
    g_autoptr(GArray) regions = mb_diff3(runs.base.masks, runs.target.masks, runs.source.masks, touching);
    for (guint i = 0; i < regions->len && hunk->draft.certainty != MB_UNSETTLED; i++) {
        const MbRegion *region = &g_array_index(regions, MbRegion, i);
        const MbRuns part = { mb_run_slice(runs.base, region->base), mb_run_slice(runs.target, region->target),
                              mb_run_slice(runs.source, region->source) };
        if (!region->target_changed && !region->source_changed)
            mb_draft_keep(&hunk->draft, part);
        else if (!region->source_changed)
            mb_draft_take_target(&hunk->draft, part);
        else if (!region->target_changed)
            mb_draft_take_source(&hunk->draft, part);
        else if (mb_span_equal(part.target.masks, part.source.masks))
            mb_draft_take_both(&hunk->draft, part);
        else
            fallback(hunk, part);
    }
}

static void append(Hunk *hunk, MbRun run)
{
    g_autofree char *text = mb_span_join(run.texts);
    g_string_append(hunk->draft.text, text);
}

static bool has_line(MbSpan lines, const char *line)
{
    for (guint i = 0; i < lines.count; i++)
        if (g_str_equal(lines.items[i], line))
            return true;
    return false;
}

/* Whether @whole has, in order, every line that @part added to @base, and none that it deleted. */
static bool has_edit(MbSpan base, MbSpan whole, MbSpan part)
{
    guint at = 0;
    guint added = 0;
    for (guint i = 0; i < part.count; i++) {
        if (has_line(base, part.items[i]))
            continue;
        while (at < whole.count && !g_str_equal(whole.items[at], part.items[i]))
            at++;
        if (at++ >= whole.count)
            return false;
        added++;
    }
    for (guint i = 0; i < base.count; i++)
        if (!has_line(part, base.items[i]) && has_line(whole, base.items[i]))
            return false;
    /* A line that one side deleted and the other rewrote is a true conflict. */
    for (guint i = 0; added == 0 && i < whole.count; i++)
        if (!has_line(base, whole.items[i]))
            return false;
    return added > 0 || part.count < base.count;
}

static MbNumber number_in(MbRun word)
{
    return word.texts.count == 1 ? mb_number_minor_line(mb_number_parse(word.texts.items[0], ".")) : (MbNumber){ 0 };
}

/* Whether both insertions open with the same separator, as items added before a list's closing bracket do. */
static bool are_items(MbRun target, MbRun source)
{
    const char *first = target.texts.items[0];
    return strchr(",\r\n", *first) && g_str_equal(first, source.texts.items[0]);
}

/* Of two new numbers, the target's is likely to stand if it is a later line, and either the source only patched the old
 * line or the target's is the project's own. */
static void settle_word(Hunk *hunk, MbRuns runs)
{
    if (runs.base.texts.count == 0 && hunk->place != MB_HUNK_NEW_FILE && are_items(runs.target, runs.source)) {
        append(hunk, runs.target);
        mb_draft_take_source(&hunk->draft, (MbRuns){ runs.base, runs.base, runs.source });
        return;
    }
    const MbRun first = mb_run_slice(runs.source, (MbExtent){ 0, MIN(runs.source.texts.count, 1) });
    MbNumber source = number_in(first);
    MbNumber target = number_in(runs.target);
    bool is_superseded = source.count == 2 && mb_number_precedes(source, target) &&
                         (mb_number_covers(source, number_in(runs.base)) ||
                          mb_number_covers(mb_versions_target_line(hunk->draft.versions), target));
    bool is_there = runs.source.texts.count == 1 && runs.source.tokens[0]->len == 1 &&
                    has_edit(runs.base.masks, runs.target.masks, runs.source.masks); /* 25.10 against 25.12.* */
    mb_draft_note(&hunk->draft, is_superseded || is_there ? MB_LIKELY : MB_UNSETTLED, REAL_CONFLICT);
    append(hunk, runs.target);
    append(hunk, mb_run_slice(runs.source, (MbExtent){ first.texts.count, runs.source.texts.count }));
}

/* Of the longest side. */
static size_t size_of(MbTexts texts)
{
    return MAX(strlen(texts.base), MAX(strlen(texts.target), strlen(texts.source)));
}

static void merge_words(Hunk *hunk, MbRuns runs)
{
    if (MAX(runs.target.texts.count, runs.source.texts.count) > WORD_MERGE_LINES) {
        mb_draft_note(&hunk->draft, MB_UNSETTLED, REAL_CONFLICT);
        return;
    }
    g_autofree char *base_text = mb_span_join(runs.base.texts);
    g_autofree char *target_text = mb_span_join(runs.target.texts);
    g_autofree char *source_text = mb_span_join(runs.source.texts);
    if (size_of((MbTexts){ base_text, target_text, source_text }) > WORD_MERGE_SIZE) {
        mb_draft_note(&hunk->draft, MB_UNSETTLED, REAL_CONFLICT);
        return;
    }
    g_auto(MbPieces) base = mb_pieces_by_word(hunk->draft.versions, base_text);
    g_auto(MbPieces) target = mb_pieces_by_word(hunk->draft.versions, target_text);
    g_auto(MbPieces) source = mb_pieces_by_word(hunk->draft.versions, source_text);
    mb_draft_note(&hunk->draft, MB_LIKELY, "merged word by word");
    merge(hunk, (MbRuns){ mb_run_of(&base), mb_run_of(&target), mb_run_of(&source) }, true, settle_word);
}

static bool is_list(MbSpan lines)
{
    static MbPattern *item;
    mb_pattern_builtin(&item,
                       "\\s*+(?:[-*+] .*|[^(){}]*,|(?:import|from|use|using|#include) .*|<([\\w.-]+)>[^<]*</\\1>|"
                       "[^\\s(){};]+(?: ?[<>=!~]=? ?[^\\s(){};]+)*)\\s*+",
                       MB_PATTERN_WHOLE);
    for (guint i = 0; i < lines.count; i++)
        if (!mb_pattern_test(item, lines.items[i]))
            return false;
    return true;
}

static void settle_overlap(Hunk *hunk, MbRuns runs)
{
    bool in_list = is_list(runs.target.texts) && is_list(runs.source.texts);
    if (runs.base.texts.count > 0 || hunk->place == MB_HUNK_NEW_FILE || (!in_list && hunk->place != MB_HUNK_AT_END)) {
        merge_words(hunk, runs);
        return;
    }
    mb_draft_note(&hunk->draft, MB_LIKELY,
                  in_list ? "both sides added to a list; both are kept" : "both sides added at the end; both are kept");
    append(hunk, runs.target);
    for (guint i = 0; i < runs.source.texts.count; i++) {
        const MbRuns line = { runs.base, runs.base, mb_run_slice(runs.source, (MbExtent){ i, i + 1 }) };
        if (!in_list || !has_line(runs.target.masks, line.source.masks.items[0]))
            mb_draft_take_source(&hunk->draft, line);
    }
}

static void settle_neighbours(Hunk *hunk, MbRuns runs)
{
    if (MAX(runs.base.texts.count, MAX(runs.target.texts.count, runs.source.texts.count)) > LINE_LIMIT) {
        mb_draft_note(&hunk->draft, MB_UNSETTLED, REAL_CONFLICT);
    } else if (has_edit(runs.base.masks, runs.target.masks, runs.source.masks)) {
        mb_draft_note(&hunk->draft, MB_LIKELY, "the target already has the source's change");
        append(hunk, runs.target);
    } else {
        merge(hunk, runs, false, settle_overlap);
        mb_draft_note(&hunk->draft, MB_LIKELY, "the sides changed neighbouring lines; both changes are kept");
    }
}

static bool has_too_many_tokens(const MbPieces *pieces)
{
    g_autoptr(GPtrArray) tokens = mb_run_tokens(mb_run_of(pieces));
    return tokens->len > TOKEN_LIMIT;
}

static MbSettlement past_limit(const char *rule)
{
    return (MbSettlement){ .certainty = MB_UNSETTLED, .rule = rule, .is_past_limit = true };
}

static bool lacks_line_end(const char *text)
{
    return *text && !g_str_has_suffix(text, "\n");
}

MbSettlement mb_lines_settle(const MbVersions *versions, const char *path, MbTexts texts, MbHunkPlace place)
{
    if (size_of(texts) > HUNK_SIZE_LIMIT)
        return past_limit("a hunk is larger than the limit of 512 KiB");

    /* Where no side ends its last line, lines added after it would otherwise change that line too. */
    bool is_open = lacks_line_end(texts.base) && lacks_line_end(texts.target) && lacks_line_end(texts.source);
    const char *ending = !is_open ? "" : strstr(texts.target, "\r\n") || strstr(texts.source, "\r\n") ? "\r\n" : "\n";
    g_autofree char *base_text = g_strconcat(texts.base, ending, NULL);
    g_autofree char *target_text = g_strconcat(texts.target, ending, NULL);
    g_autofree char *source_text = g_strconcat(texts.source, ending, NULL);
    g_auto(MbPieces) base = mb_pieces_by_line(versions, base_text);
    g_auto(MbPieces) target = mb_pieces_by_line(versions, target_text);
    g_auto(MbPieces) source = mb_pieces_by_line(versions, source_text);

    if (has_too_many_tokens(&base) || has_too_many_tokens(&target) || has_too_many_tokens(&source))
        return past_limit("a hunk holds more than 2,000 versions");

    g_autoptr(GString) text = g_string_new(NULL);
    Hunk hunk = { { .versions = versions, .path = path, .text = text }, place };
    merge(&hunk, (MbRuns){ mb_run_of(&base), mb_run_of(&target), mb_run_of(&source) }, true, settle_neighbours);
    if (!hunk.draft.rule)
        mb_draft_note(&hunk.draft, MB_LIKELY, "the changes do not touch when the lines are paired another way");
    if (g_str_has_suffix(text->str, ending))
        g_string_truncate(text, text->len - strlen(ending));
    return (MbSettlement){ hunk.draft.certainty, hunk.draft.rule,
                           hunk.draft.certainty == MB_UNSETTLED ? NULL : g_strdup(text->str), hunk.draft.drops_release,
                           false };
}
