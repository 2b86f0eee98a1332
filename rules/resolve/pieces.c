/* A text cut into lines or words, each with its mask and its tokens. */
#include "rules/resolve/pieces.h"

#include <string.h>

static MbPieces pieces_new(GPtrArray *texts)
{
    return (MbPieces){ texts, g_ptr_array_new_with_free_func(g_free),
                       g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref) };
}

MbPieces mb_pieces_by_line(const MbVersions *versions, const char *text)
{
    MbPieces pieces = pieces_new(mb_split_lines(text));
    for (guint i = 0; i < pieces.texts->len; i++) {
        g_ptr_array_add(pieces.masks, mb_versions_mask(versions, pieces.texts->pdata[i]));
        g_ptr_array_add(pieces.tokens, mb_versions_find_tokens(versions, pieces.texts->pdata[i], false));
    }
    return pieces;
}

static bool is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (unsigned char)c >= 0x80;
}

static size_t word_length(const char *at, size_t room)
{
    size_t length = 1;
    while (length < room && (is_in_word(*at) ? is_in_word(at[length]) : strchr(" \t", *at) && at[length] == *at))
        length++;
    return length;
}

MbPieces mb_pieces_by_word(const MbVersions *versions, const char *text)
{
    MbPieces pieces = pieces_new(g_ptr_array_new_with_free_func(g_free));
    g_autoptr(GPtrArray) found = mb_versions_find_tokens(versions, text, true);
    const size_t size = strlen(text);
    guint next = 0;
    for (size_t at = 0, length = 0; at < size; at += length) {
        MbToken *token = next < found->len ? found->pdata[next] : NULL;
        GPtrArray *tokens = mb_tokens_new();
        if (token && token->start == at) {
            length = strlen(token->text);
            token->start = 0;
            if (token->owner != MB_OF_NEITHER || token->kind == MB_TOKEN_YEARS)
                g_ptr_array_add(tokens, g_steal_pointer(&found->pdata[next]));
            next++;
        } else {
            length = word_length(text + at, (token ? token->start : size) - at);
        }
        char *word = g_strndup(text + at, length);
        g_ptr_array_add(pieces.texts, word);
        g_ptr_array_add(pieces.masks, g_strdup(tokens->len > 0 ? mb_token_get_placeholder(token) : word));
        g_ptr_array_add(pieces.tokens, tokens);
    }
    return pieces;
}

void mb_pieces_clear(MbPieces *pieces)
{
    g_ptr_array_unref(pieces->texts);
    g_ptr_array_unref(pieces->masks);
    g_ptr_array_unref(pieces->tokens);
}

MbRun mb_run_of(const MbPieces *pieces)
{
    return (MbRun){ mb_span_of(pieces->texts), mb_span_of(pieces->masks), (GPtrArray **)pieces->tokens->pdata };
}

MbRun mb_run_slice(MbRun run, MbExtent extent)
{
    return (MbRun){ mb_span_slice(run.texts, extent.start, extent.end),
                    mb_span_slice(run.masks, extent.start, extent.end),
                    extent.end > extent.start ? run.tokens + extent.start : NULL };
}

GPtrArray *mb_run_tokens(MbRun run)
{
    GPtrArray *tokens = g_ptr_array_new();
    for (guint i = 0; i < run.texts.count; i++)
        g_ptr_array_extend(tokens, run.tokens[i], NULL, NULL);
    return tokens;
}
