/* Settles one text file that conflicts. */
#include "rules/resolve/file.h"

#include <string.h>

#include "rules/pattern.h"
#include "rules/resolve/changelog.h"
#include "rules/resolve/diff.h"
#include "rules/resolve/lines.h"
#include "rules/resolve/syntax.h"

enum {
    LINE_LIMIT = 250000
};

typedef struct {
    const MbVersions *versions;
    const MbConflictedFile *file;
    GPtrArray *hunks;
    GString *text;
    unsigned line;
    const char *line_end;
    GHashTable *kept_old; /* the masks of the target's lines that still name the source's version */
    bool drops_release;
} Writer;

static void chunk_free(void *data)
{
    MbChunk *chunk = data;
    g_free(chunk->clean);
    g_free(chunk->base);
    g_free(chunk->target);
    g_free(chunk->source);
    g_free(chunk);
}

GPtrArray *mb_chunks_new(void)
{
    return g_ptr_array_new_with_free_func(chunk_free);
}

char *mb_chunks_join_clean(const GPtrArray *chunks)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < chunks->len; i++) {
        const MbChunk *chunk = chunks->pdata[i];
        if (!chunk->clean)
            return NULL;
        g_string_append(text, chunk->clean);
    }
    return g_string_free(g_steal_pointer(&text), false);
}

static void write_text(Writer *writer, const char *text)
{
    g_string_append(writer->text, text);
    writer->line += mb_count_lines(text);
}

static void record(Writer *writer, MbTexts texts, MbSettlement settlement)
{
    MbHunk *hunk = mb_hunks_add(writer->hunks, writer->file->path, writer->line, settlement.certainty, settlement.rule);
    hunk->is_past_limit = settlement.is_past_limit;
    hunk->base = g_strdup(texts.base);
    hunk->target = g_strdup(texts.target);
    hunk->source = g_strdup(texts.source);
    hunk->result = settlement.text;
}

/* A line of the source's that merged cleanly, and may still carry its version. */
static void write_clean_line(Writer *writer, const char *line)
{
    g_autofree char *mask =
        mb_versions_mentions_source(writer->versions, line) ? mb_versions_mask(writer->versions, line) : NULL;
    g_autofree char *carried = NULL;
    if (!mask || g_hash_table_contains(writer->kept_old, mask) || mb_changelog_has_name(writer->file->path)) {
        write_text(writer, line);
        return;
    }
    MbCarry carry = mb_versions_carry(writer->versions, writer->file->path, line, &carried);
    if (!g_str_equal(carried, line))
        record(writer, (MbTexts){ "", "", line },
               (MbSettlement){ carry == MB_CARRY_CERTAIN ? MB_CERTAIN : MB_LIKELY,
                               "a line beside the conflict is put into the target's version", g_strdup(carried), false,
                               false });
    write_text(writer, carried);
}

/* What must follow @text for another line to start. */
static const char *closing(const Writer *writer, const char *text)
{
    return *text && !g_str_has_suffix(text, "\n") ? writer->line_end : "";
}

static void write_conflict(Writer *writer, const MbChunk *chunk, bool is_last)
{
    const MbTexts texts = { chunk->base, chunk->target, chunk->source };
    MbSettlement settlement = { .certainty = MB_CERTAIN, .rule = "forward.paths says: union" };
    if (writer->file->takes_union)
        settlement.text = g_strconcat(texts.target, closing(writer, texts.target), texts.source, NULL);
    else
        settlement = mb_lines_settle(writer->versions, writer->file->path, texts,
                                     writer->file->is_new ? MB_HUNK_NEW_FILE
                                     : is_last            ? MB_HUNK_AT_END
                                                          : MB_HUNK_INSIDE);
    record(writer, texts, settlement);
    writer->drops_release |= settlement.drops_release;

    const char *end = writer->line_end;
    g_autofree char *marked =
        g_strconcat("<<<<<<< target", end, texts.target, closing(writer, texts.target), "=======", end, texts.source,
                    closing(writer, texts.source), ">>>>>>> source", end, NULL);
    write_text(writer, settlement.text ? settlement.text : marked);
}

/* Whether the source has a new checksum, or a new part of a version: `PATCH 1`, `VERSION_ID = 50401`. */
static bool changes_release_details(MbTexts texts)
{
    static MbPattern *detail;
    mb_pattern_builtin(&detail,
                       "(?i)[0-9a-f]{32}|sha\\d+|md5|checksum|integrity|"
                       "(?:version|patch|micro|release|revision|build)\\w{0,20}[^\\w\\n]{1,20}+\\d++(?!\\.\\d|\\w)",
                       MB_PATTERN_SEARCH);
    g_autoptr(GPtrArray) old_lines = mb_split_lines(texts.base);
    g_autoptr(GPtrArray) new_lines = mb_split_lines(texts.source);
    g_autoptr(GHashTable) known = mb_lines_as_set(old_lines);
    for (guint i = 0; i < new_lines->len; i++)
        if (!g_hash_table_contains(known, new_lines->pdata[i]) && mb_pattern_test(detail, new_lines->pdata[i]))
            return true;
    return false;
}

static char *settle_chunks(const MbVersions *versions, const MbConflictedFile *file, GPtrArray *hunks)
{
    g_autoptr(GHashTable) kept_old = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) target_lines = mb_split_lines(file->texts.target);
    for (guint i = 0; i < target_lines->len; i++)
        if (mb_versions_mentions_source(versions, target_lines->pdata[i]))
            g_hash_table_add(kept_old, mb_versions_mask(versions, target_lines->pdata[i]));

    const char *line_end = strstr(file->texts.target, "\r\n") ? "\r\n" : "\n";
    Writer writer = { versions, file, hunks, g_string_new(NULL), 1, line_end, kept_old, false };
    for (guint i = 0; i < file->chunks->len; i++) {
        const MbChunk *chunk = file->chunks->pdata[i];
        g_autoptr(GPtrArray) lines = chunk->clean ? mb_split_lines(chunk->clean) : NULL;
        if (!lines)
            write_conflict(&writer, chunk, i + 1 == file->chunks->len);
        for (guint j = 0; lines && j < lines->len; j++)
            write_clean_line(&writer, lines->pdata[j]);
    }
    if (writer.drops_release && changes_release_details(file->texts))
        mb_hunks_add(hunks, file->path, 0, MB_LIKELY,
                     "the target keeps its version, but takes a checksum or a number that may belong to the source's");
    return g_string_free(writer.text, false);
}

char *mb_file_settle(const MbVersions *versions, const MbConflictedFile *file, GPtrArray *hunks)
{
    const MbTexts texts = file->texts;
    if (mb_count_lines(texts.base) > LINE_LIMIT || mb_count_lines(texts.target) > LINE_LIMIT ||
        mb_count_lines(texts.source) > LINE_LIMIT) {
        mb_hunks_add(hunks, file->path, 0, MB_UNSETTLED, "the file is longer than the limit of 250,000 lines");
        return NULL;
    }
    g_autoptr(GPtrArray) own = mb_hunks_new();
    g_autofree char *text = NULL;
    if (!file->takes_union && mb_changelog_has_name(file->path))
        text = mb_changelog_merge(file->path, texts, own);
    if (!text)
        text = settle_chunks(versions, file, own);
    if (own->len == 0)
        mb_hunks_add(own, file->path, 0, MB_LIKELY, "git sees a conflict where another way of comparing sees none");

    g_autofree char *fault =
        mb_hunks_certainty(own) == MB_UNSETTLED ? NULL : mb_syntax_find_break(file->path, texts, text);
    if (fault) {
        g_autofree char *rule = g_strconcat("settled by the rules, ", fault, NULL);
        mb_hunks_add(hunks, file->path, 0, MB_UNSETTLED, rule);
        return NULL;
    }
    g_ptr_array_extend_and_steal(hunks, g_steal_pointer(&own));
    return g_steal_pointer(&text);
}

bool mb_file_settle_deletion(const MbVersions *versions, const char *path, MbTexts texts, GPtrArray *hunks)
{
    g_autofree char *before = mb_versions_mask(versions, texts.base);
    g_autofree char *after = mb_versions_mask(versions, *texts.target ? texts.target : texts.source);
    if (!g_str_equal(before, after))
        return false;
    MbSettlement settlement = mb_lines_settle(versions, path, texts, MB_HUNK_INSIDE);
    g_free(settlement.text);
    if (settlement.certainty != MB_UNSETTLED)
        mb_hunks_add(hunks, path, 0, settlement.certainty,
                     *texts.target ? "deleted in the source, and only re-versioned in the target: it goes"
                                   : "deleted in the target, and only re-versioned in the source: it stays deleted");
    return settlement.certainty != MB_UNSETTLED;
}
