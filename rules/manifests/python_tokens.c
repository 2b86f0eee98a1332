/* Splits Python source into tokens. */
#include "rules/manifests/python_tokens.h"

#include <string.h>

#include "rules/manifests/manifest.h"

enum {
    DEPTH_LIMIT = 100
};

typedef struct {
    const char *text;
    const char *at;
    const char *line;
    GArray *tokens;
    guint open[DEPTH_LIMIT];
    size_t depth;
} Scanner;

static void token_clear(void *data)
{
    g_free(((MbPythonToken *)data)->text);
}

static void take(Scanner *scanner, MbPythonKind kind, size_t length)
{
    MbPythonToken token = { kind, g_strndup(scanner->at, length), (size_t)(scanner->at - scanner->text),
                            (size_t)(scanner->at - scanner->line), 0 };
    g_array_append_val(scanner->tokens, token);
    scanner->at += length;
}

static bool take_string(Scanner *scanner)
{
    const char triple[] = { *scanner->at, *scanner->at, *scanner->at, '\0' };
    size_t quotes = strncmp(scanner->at, triple, 3) == 0 ? 3 : 1;
    const char *end = scanner->at + quotes;
    for (; strncmp(end, triple, quotes) != 0; end++) {
        if (!*end || (*end == '\n' && quotes == 1))
            return false;
        if (*end == '\\' && end[1])
            end += end[1] == '\r' && end[2] == '\n' ? 2 : 1;
    }
    scanner->at += quotes;
    take(scanner, MB_PYTHON_STRING, (size_t)(end - scanner->at));
    scanner->at += quotes;
    return true;
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (g_ascii_isalnum(at[length]) || at[length] == '_' || (guchar)at[length] >= 0x80)
        length++;
    return length;
}

/* Returns what is wrong at this place, or NULL. */
static const char *step(Scanner *scanner)
{
    const char *at = scanner->at;
    size_t word = word_length(at);
    if (*at == '#') {
        scanner->at += strcspn(at, "\r\n");
    } else if (*at == '\\') {
        scanner->at += 1 + strspn(at + 1, "\r\n");
    } else if (*at == '\n' || *at == '\r' || *at == ';') {
        if (!scanner->depth)
            take(scanner, MB_PYTHON_END, 0);
        scanner->at++;
        if (*at != ';')
            scanner->line = scanner->at;
    } else if (g_ascii_isspace(*at)) {
        scanner->at++;
    } else if (*at == '"' || *at == '\'') {
        return take_string(scanner) ? NULL : "a string is not closed";
    } else if (word && strspn(at, "rRbBuUfF") == word && word <= 2 && (at[word] == '"' || at[word] == '\'')) {
        scanner->at += word;
    } else if (word) {
        take(scanner, MB_PYTHON_WORD, word);
    } else if (strchr("([{", *at)) {
        if (scanner->depth == DEPTH_LIMIT)
            return "nested too deeply";
        scanner->open[scanner->depth++] = scanner->tokens->len;
        take(scanner, MB_PYTHON_OPEN, 1);
    } else if (strchr(")]}", *at)) {
        if (!scanner->depth)
            return "a bracket closes nothing";
        guint open = scanner->open[--scanner->depth];
        g_array_index(scanner->tokens, MbPythonToken, open).span = scanner->tokens->len - open;
        take(scanner, MB_PYTHON_CLOSE, 1);
    } else {
        take(scanner, MB_PYTHON_OPERATOR, at[1] == '=' ? 2 : 1);
    }
    return NULL;
}

GArray *mb_python_tokenize(const char *text, GError **error)
{
    g_autoptr(GArray) tokens = g_array_new(false, false, sizeof(MbPythonToken));
    g_array_set_clear_func(tokens, token_clear);
    const char *body = text + mb_format_bom_length(text);
    Scanner scanner = { .text = text, .at = body, .line = body, .tokens = tokens };
    const char *fault = NULL;
    take(&scanner, MB_PYTHON_END, 0);
    while (*scanner.at && !fault)
        fault = step(&scanner);
    MbDependency place = { .start = (size_t)(scanner.at - text) };
    if (!fault && scanner.depth) {
        fault = "a bracket is not closed";
        place.start = g_array_index(tokens, MbPythonToken, scanner.open[scanner.depth - 1]).start;
    }
    if (fault) {
        mb_fail(error, MB_ERROR_CONFIG, "line %u: %s", mb_dependency_line(&place, text), fault);
        return NULL;
    }
    take(&scanner, MB_PYTHON_END, 0);
    return g_steal_pointer(&tokens);
}
