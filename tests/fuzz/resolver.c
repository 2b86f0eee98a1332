/* Fuzzes the settling of a conflict. An input is a path, the base, the target and the source, with `%%` lines between.
 */
#include "rules/resolve/diff.h"
#include "rules/resolve/file.h"
#include "rules/resolve/report.h"
#include "rules/resolve/stale.h"
#include "tests/fuzz/fuzz.h"

static char *join(const GPtrArray *lines, MbExtent extent)
{
    return mb_span_join(mb_span_slice(mb_span_of(lines), extent.start, extent.end));
}

/* The merge by lines, which in the program is libgit2's work. */
static GPtrArray *merge_lines(MbTexts texts)
{
    g_autoptr(GPtrArray) base = mb_split_lines(texts.base);
    g_autoptr(GPtrArray) target = mb_split_lines(texts.target);
    g_autoptr(GPtrArray) source = mb_split_lines(texts.source);
    g_autoptr(GArray) regions = mb_diff3(mb_span_of(base), mb_span_of(target), mb_span_of(source), true);
    GPtrArray *chunks = mb_chunks_new();
    for (guint i = 0; i < regions->len; i++) {
        const MbRegion *region = &g_array_index(regions, MbRegion, i);
        MbChunk *chunk = g_new0(MbChunk, 1);
        if (region->target_changed && region->source_changed)
            *chunk =
                (MbChunk){ NULL, join(base, region->base), join(target, region->target), join(source, region->source) };
        else
            chunk->clean = region->source_changed ? join(source, region->source) : join(target, region->target);
        g_ptr_array_add(chunks, chunk);
    }
    return chunks;
}

static bool some_side_has(MbTexts texts, const char *part)
{
    return strstr(texts.base, part) || strstr(texts.target, part) || strstr(texts.source, part);
}

/* Neither a conflict marker nor a control character, as the placeholders of a mask are, comes from nowhere. */
static void check_nothing_invented(MbTexts texts, const char *result)
{
    g_assert_true(!strstr(result, "<<<<<<< target") || some_side_has(texts, "<<<<<<<"));
    for (const char *at = result; *at; at++)
        if (g_ascii_iscntrl(*at) && *at != '\n')
            g_assert_true(some_side_has(texts, (char[]){ *at, '\0' }));
}

static void check_settlement(const MbVersions *versions, const char *path, MbTexts texts)
{
    g_autoptr(GPtrArray) chunks = merge_lines(texts);
    g_autoptr(GPtrArray) hunks = mb_hunks_new();
    const MbConflictedFile file = { path, texts, .is_new = !*texts.base, .chunks = chunks };
    g_autofree char *result = mb_file_settle(versions, &file, hunks);
    g_assert_cmpuint(hunks->len, >, 0);
    if (mb_hunks_certainty(hunks) != MB_UNSETTLED) {
        g_assert_nonnull(result);
        check_nothing_invented(texts, result);
    }
    g_autofree char *report = mb_report_markdown(hunks);
    g_assert_true(g_utf8_validate(report, -1, NULL));
    g_free(mb_report_plain(hunks));
}

static void check_stale_lines(const MbVersions *versions, const char *path, MbTexts texts)
{
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) hunks = mb_hunks_new();
    mb_stale_collect(versions, texts.base, texts.source, lines);
    g_autofree char *corrected = mb_stale_correct(versions, path, texts.source, lines, hunks);
    g_assert_true((corrected != NULL) == (hunks->len > 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(GStrv) fields = fuzz_fields(data, size, "%%\n", 4);
    if (!fields)
        return 0;
    const char *path = g_strchomp(fields[0]);
    const MbTexts texts = { fields[1], fields[2], fields[3] };
    g_autoptr(MbVersions) versions =
        mb_versions_new((MbVersionEnd){ "branch-25.10", mb_number_parse("25.10", "."), "25.10.0" },
                        (MbVersionEnd){ "branch-25.12", mb_number_parse("25.12", "."), "25.12.0" });
    mb_versions_learn(versions, path, texts.base, texts.target, false);
    mb_versions_conclude(versions);

    check_settlement(versions, path, texts);
    check_stale_lines(versions, path, texts);
    if (!*texts.target != !*texts.source) {
        g_autoptr(GPtrArray) hunks = mb_hunks_new();
        bool goes = mb_file_settle_deletion(versions, path, texts, hunks);
        g_assert_true(goes == (hunks->len > 0));
    }
    return 0;
}
