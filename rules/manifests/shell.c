/* Splits shell text into commands and words. */
#include "rules/manifests/shell.h"

#include <string.h>

#include "rules/manifests/here_document.h"
#include "rules/pattern.h"

enum {
    NESTING_LIMIT = 4,
    WORD_LIMIT = 50000, /* of a command; the words after them are not read */
};

typedef struct {
    const MbShellText *script;
    const char *at;
    MbShellVisitor *visit;
    void *data;
    int nesting;
} Reader;

MbShellText *mb_shell_text_new(const char *quotes)
{
    MbShellText *text = g_new(MbShellText, 1);
    *text = (MbShellText){ g_string_new(NULL), g_array_new(false, false, sizeof(size_t)), quotes };
    return text;
}

void mb_shell_text_free(MbShellText *text)
{
    if (!text)
        return;
    g_string_free(text->text, true);
    g_array_unref(text->places);
    g_free(text);
}

void mb_shell_text_add(MbShellText *text, char c, size_t place)
{
    g_string_append_c(text->text, c);
    g_array_append_val(text->places, place);
}

void mb_shell_text_copy(MbShellText *text, const char *file, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++) {
        if (file[i] != '\r')
            mb_shell_text_add(text, file[i], i);
    }
}

size_t mb_shell_text_place(const MbShellText *text, size_t index)
{
    return g_array_index(text->places, size_t, index);
}

static void free_word(void *data)
{
    MbShellWord *word = data;
    mb_shell_text_free(word->value);
    g_string_free(word->quoted, true);
    g_free(word);
}

static void take(Reader *reader, MbShellWord *word, char quote)
{
    size_t index = (size_t)(reader->at - reader->script->text->str);
    mb_shell_text_add(word->value, *reader->at++, mb_shell_text_place(reader->script, index));
    g_string_append_c(word->quoted, quote);
}

/* The length of the `$(…)`, `${…}` or `…` in backticks at @text; 1 for any other character. */
static size_t expansion_length(const char *text)
{
    if (text[0] == '`') {
        size_t length = 1 + strcspn(text + 1, "`");
        return text[length] ? length + 1 : length;
    }
    if (text[0] != '$' || (text[1] != '(' && text[1] != '{'))
        return 1;
    char closer = text[1] == '(' ? ')' : '}';
    size_t length = 2;
    for (int depth = 1; depth > 0 && text[length]; length++)
        depth += (text[length] == text[1]) - (text[length] == closer);
    return length;
}

static bool ends_word(const char *at, const MbShellWord *word)
{
    if (*at == '<' || *at == '>')
        return !g_ascii_isalpha(word->value->text->str[0]) || !(at[1] == '=' || g_ascii_isdigit(at[1]));
    return strchr(" \t\n;&|()", *at) != NULL;
}

static const char *quotes_without(const char *quotes, char quote)
{
    const char *other = quote == '"' ? "'" : "\"";
    return strstr(quotes, other) ? other : "";
}

static MbShellWord *read_word(Reader *reader)
{
    MbShellWord *word = g_new(MbShellWord, 1);
    *word = (MbShellWord){ .value = mb_shell_text_new(reader->script->quotes), .quoted = g_string_new(NULL) };
    char quote = ' ';
    while (*reader->at && (quote != ' ' || !ends_word(reader->at, word))) {
        char c = reader->at[0], next = reader->at[1];
        if (quote == ' ' ? c == '\'' || c == '"' : c == quote) {
            quote = (char)(quote == ' ' ? c : ' ');
            word->has_quoting = true;
            word->value->quotes = quotes_without(word->value->quotes, c);
            reader->at++;
        } else if (quote == '\'') {
            take(reader, word, quote);
        } else if (c == '\\' && next == '\n') {
            reader->at += 2;
        } else if (c == '\\' && next && (quote == ' ' || strchr("\"\\$`", next))) {
            word->has_quoting = true;
            reader->at++;
            take(reader, word, quote);
        } else {
            for (size_t length = expansion_length(reader->at); length > 0; length--)
                take(reader, word, quote);
        }
    }
    return word;
}

static const char *word_text(const GPtrArray *words, unsigned index)
{
    return ((const MbShellWord *)words->pdata[index])->value->text->str;
}

static bool is_shell(const char *word)
{
    static MbPattern *shell;
    return g_str_has_suffix(word, "sh") && mb_pattern_search(&shell, "(^|/)(ba|da|a|z|k)?sh$", word);
}

/* Returns the index of the word that starts a shell, or the number of words. */
static unsigned find_shell(const GPtrArray *words)
{
    unsigned i = 0;
    while (i < words->len && !is_shell(word_text(words, i)))
        i++;
    return i;
}

static void read_script(Reader *reader);

static void end_command(const Reader *reader, GPtrArray *words)
{
    if (words->len > 0)
        reader->visit(words, reader->data);
    for (unsigned i = find_shell(words) + 1; i + 1 < words->len && reader->nesting < NESTING_LIMIT; i++) {
        const char *option = word_text(words, i);
        if (option[0] == '-' && option[1] != '-' && strchr(option, 'c')) {
            const MbShellText *script = ((const MbShellWord *)words->pdata[i + 1])->value;
            read_script(&(Reader){ script, script->text->str, reader->visit, reader->data, reader->nesting + 1 });
            break;
        }
    }
    g_ptr_array_set_size(words, 0);
}

/* If nothing closes one, its `<<` was a shift. */
static void skip_here_documents(Reader *reader, MbHereDocuments *documents, GPtrArray *delimiters)
{
    for (guint i = 0; i < delimiters->len; i++) {
        const char *end = mb_here_documents_find_end(documents, reader->at, delimiters->pdata[i]);
        reader->at = end ? end : reader->at;
    }
    g_ptr_array_set_size(delimiters, 0);
}

/* Passes over a redirection. Returns the delimiter if it opens a here-document that is data; one that goes to a shell,
 * or stands alone after Docker's RUN, is read on as commands. */
static char *read_redirection(Reader *reader, bool feeds_data)
{
    bool here = strspn(reader->at, "<") == 2;
    reader->at += strspn(reader->at, here ? "<-" : "<>&");
    reader->at += strspn(reader->at, " \t");
    MbShellWord *target = read_word(reader);
    const char *name = target->value->text->str;
    bool is_data = here && !g_ascii_isdigit(name[0]) && feeds_data;
    char *delimiter = is_data ? g_strdup(name) : NULL;
    free_word(target);
    return delimiter;
}

static void read_script(Reader *reader)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(free_word);
    g_autoptr(GPtrArray) delimiters = g_ptr_array_new_with_free_func(g_free);
    g_auto(MbHereDocuments) documents = { 0 };
    bool has_shell = false; /* among the words */
    while (*reader->at) {
        char c = *reader->at;
        size_t digits = strspn(reader->at, "0123456789");
        if (c == ' ' || c == '\t') {
            reader->at++;
        } else if (c == '\\' && reader->at[1] == '\n') {
            reader->at += 2;
        } else if (c == '#') {
            reader->at += strcspn(reader->at, "\n");
        } else if (reader->at[digits] == '<' || reader->at[digits] == '>') {
            reader->at += digits;
            char *delimiter = read_redirection(reader, words->len > 0 && !has_shell);
            if (delimiter)
                g_ptr_array_add(delimiters, delimiter);
        } else if (strchr("\n;&|()", c)) {
            reader->at++;
            end_command(reader, words);
            has_shell = false;
            if (c == '\n')
                skip_here_documents(reader, &documents, delimiters);
        } else {
            g_ptr_array_add(words, read_word(reader));
            has_shell |= is_shell(word_text(words, words->len - 1));
            g_ptr_array_set_size(words, (int)MIN(words->len, WORD_LIMIT));
        }
    }
    end_command(reader, words);
}

void mb_shell_visit(const MbShellText *script, MbShellVisitor *visit, void *data)
{
    read_script(&(Reader){ script, script->text->str, visit, data, 0 });
}
