/* Merges a text by lines, and shows where that conflicts. libgit2 tells that only through its markers. */
#include "bot/git/chunks.h"

#include "bot/git/private.h"
#include "rules/resolve/diff.h"

#define MARKS "<|=>"

/* Longer than any run of marks that opens a line of @text. */
static size_t safe_marker_size(const char *text, size_t size)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        size = MAX(size, strspn(line, MARKS) + 1);
    }
    return size;
}

static GPtrArray *parse(const char *merged, size_t marker_size)
{
    GPtrArray *chunks = mb_chunks_new();
    g_autoptr(GPtrArray) lines = mb_split_lines(merged);
    g_autoptr(GString) text = g_string_new(NULL);
    MbChunk conflict = { 0 };
    for (guint i = 0; i <= lines->len; i++) {
        const char *line = i < lines->len ? lines->pdata[i] : "<";
        if (i < lines->len && strspn(line, MARKS) < marker_size) {
            g_string_append(text, line);
            continue;
        }
        if (*line == '<' && text->len > 0) {
            const MbChunk clean = { .clean = g_strdup(text->str) };
            g_ptr_array_add(chunks, g_memdup2(&clean, sizeof clean));
        } else if (*line == '|') {
            conflict.target = g_strdup(text->str);
        } else if (*line == '=') {
            conflict.base = g_strdup(text->str);
        } else if (*line == '>') {
            conflict.source = g_strdup(text->str);
            g_ptr_array_add(chunks, g_memdup2(&conflict, sizeof conflict));
        }
        g_string_truncate(text, 0);
    }
    return chunks;
}

/* Before a marker, libgit2 ends a last line that had no end. */
static void drop_added_line_end(char *part, const char *whole)
{
    size_t length = part ? strlen(part) : 0;
    if (length == 0 || g_str_has_suffix(whole, "\n"))
        return;
    part[--length] = '\0';
    if (length > 0 && part[length - 1] == '\r' && !g_str_has_suffix(whole, "\r"))
        part[length - 1] = '\0';
}

GPtrArray *mb_chunks_merge(MbTexts texts, GError **error)
{
    size_t marker_size = safe_marker_size(texts.base, GIT_MERGE_CONFLICT_MARKER_SIZE);
    marker_size = safe_marker_size(texts.source, safe_marker_size(texts.target, marker_size));
    if (marker_size > G_MAXUINT16) {
        mb_fail(error, MB_ERROR_CONFIG, "a line opens with more than %d characters of a conflict marker", G_MAXUINT16);
        return NULL;
    }
    const git_merge_file_input base = mb_text_to_git(texts.base);
    const git_merge_file_input target = mb_text_to_git(texts.target);
    const git_merge_file_input source = mb_text_to_git(texts.source);
    const git_merge_file_options options = { .version = GIT_MERGE_FILE_OPTIONS_VERSION,
                                             .flags = GIT_MERGE_FILE_STYLE_DIFF3 | GIT_MERGE_FILE_DIFF_PATIENCE,
                                             .marker_size = (unsigned short)marker_size };
    g_auto(git_merge_file_result) result = { 0 };
    if (git_merge_file(&result, &base, &target, &source, &options) < 0) {
        mb_fail_git(error, "cannot merge a file");
        return NULL;
    }
    g_autofree char *merged = g_strndup(result.len > 0 ? result.ptr : "", result.len);
    GPtrArray *chunks = parse(merged, marker_size);
    if (chunks->len > 0) {
        MbChunk *last = chunks->pdata[chunks->len - 1];
        drop_added_line_end(last->base, texts.base);
        drop_added_line_end(last->target, texts.target);
        drop_added_line_end(last->source, texts.source);
    }
    return chunks;
}
