/* The string literals of setup.py that are requirements. The code is never run: reading starts at `install_requires`
 * and its like, and follows the names that stand there to what is assigned or added to them. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/manifests/python.h"
#include "rules/manifests/python_tokens.h"
#include "rules/pattern.h"

typedef const MbPythonToken Token;

typedef enum {
    UNRELATED,
    LIKELY, /* a string counts if it has a range: a bare word might be anything */
    SHARED, /* the whole value of a variable, which may have other uses: a bare word is reported but not edited */
    CERTAIN,
} Certainty;

typedef struct {
    const char *text;
    GPtrArray *dependencies;
    GHashTable *names; /* the Certainty with which each holds requirements */
    GHashTable *taken; /* the string tokens that have been added */
    bool has_new_names;
    size_t steps;
} Reading;

enum {
    PASS_LIMIT = 20,      /* how many times a name may lead to another that stands earlier in the file */
    STEP_LIMIT = 5000000, /* tokens read as part of a value; odd code can have each one read for every name before it */
};

/* Whether @token is code, and one of the @words, which stand between spaces. */
static bool is(Token *token, const char *words)
{
    size_t length = strlen(token->text);
    if (token->kind == MB_PYTHON_STRING || !length)
        return false;
    for (const char *at = words; (at = strstr(at, token->text)); at++)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

static Token *skip(Token *token)
{
    return token + token->span + 1;
}

static bool ends_value(Token *token)
{
    return token->kind == MB_PYTHON_END || token->kind == MB_PYTHON_CLOSE || is(token, ", =");
}

static Certainty get_certainty(const Reading *reading, const char *name)
{
    return (Certainty)GPOINTER_TO_INT(g_hash_table_lookup(reading->names, name));
}

static void follow(Reading *reading, Token *name, Certainty certainty)
{
    if (get_certainty(reading, name->text) >= certainty)
        return;
    g_hash_table_insert(reading->names, name->text, GINT_TO_POINTER(certainty));
    reading->has_new_names = true;
}

/* Adds the string that the literals from @first to before @after make. */
static void add_string(Reading *reading, Token *first, Token *after, Certainty certainty)
{
    if (is(after, ": in not == !=") || is(first - 1, "== != %") || g_hash_table_contains(reading->taken, first))
        return;
    g_autoptr(GString) value = g_string_new(NULL);
    for (Token *piece = first; piece < after; piece++)
        g_string_append(value, piece->text);
    bool is_bare = !strpbrk(value->str, "<>=");
    if (is_bare && certainty == LIKELY)
        return;
    g_hash_table_add(reading->taken, (void *)first);

    guint others = reading->dependencies->len;
    if (strchr(first->text, '\n') && after == first + 1) {
        mb_requirements_add(reading->dependencies, reading->text, first->start, first->start + value->len);
    } else {
        g_string_replace(value, "\\\"", "\"", 0);
        g_string_replace(value, "\\'", "'", 0);
        mb_python_add(reading->dependencies, reading->text, first->start, value->str);
    }

    const char *obstacle = NULL;
    if (is(first - 1, "+") || is(after, "+ %") || (is(after, ".") && !is(after + 1, "split splitlines strip")))
        obstacle = "it is put together by code";
    else if (is_bare && certainty == SHARED && !strchr(value->str, '\n'))
        obstacle = "it stands in a variable that may have other uses";
    for (guint i = others; i < reading->dependencies->len; i++) {
        MbDependency *dependency = reading->dependencies->pdata[i];
        if (!dependency->obstacle)
            dependency->obstacle = g_strdup(obstacle);
    }
}

static Token *read_value(Reading *reading, Token *token, Certainty certainty);

static void read_items(Reading *reading, Token *open, Certainty certainty)
{
    Token *close = open + open->span;
    bool is_list = !is(open, "(");
    for (Token *token = open + 1; token < close; token = skip(token)) {
        is_list |= is(token, ",");
        if (is(token, "for") && !is(open + 2, "for"))
            certainty = LIKELY; /* a comprehension that does more than pick its items */
    }
    if (is_list && certainty == SHARED)
        certainty = CERTAIN;
    for (Token *token = open + 1; token < close;)
        token = read_value(reading, token, certainty) + 1;
}

/* Reads an expression without its conditions, subscripts and the arguments of unknown functions. Returns its end. */
static Token *read_value(Reading *reading, Token *token, Certainty certainty)
{
    bool in_condition = false;
    while (!ends_value(token)) {
        Token *before = token - 1;
        Token *after = skip(token);
        reading->steps++;
        if (is(token, "if else for in")) {
            in_condition = is(token, "if for") || (is(token, "in") && in_condition && !is(before - 1, "for"));
        } else if (in_condition) {
            /* not part of the value */
        } else if (token->kind == MB_PYTHON_STRING) {
            while (after->kind == MB_PYTHON_STRING)
                after++;
            add_string(reading, token, after, certainty);
        } else if (token->kind == MB_PYTHON_OPEN) {
            bool is_applied = before->kind == MB_PYTHON_CLOSE || before->kind == MB_PYTHON_STRING ||
                              (before->kind == MB_PYTHON_WORD && !is(before, "else in or and return"));
            if (!is_applied || is(before, "list tuple set dict sorted sum chain OrderedDict"))
                read_items(reading, token, certainty);
        } else if (token->kind == MB_PYTHON_WORD && !is(before, ". %") && !is(after, "= :")) {
            follow(reading, token, certainty == LIKELY || is(after, "[") ? LIKELY : SHARED);
        }
        token = after;
    }
    return token;
}

/* Reads what the function whose `def` is at @def returns. */
static void read_returns(Reading *reading, Token *def, Token *last, Certainty certainty)
{
    for (Token *token = def + 1; token < last; token = skip(token), reading->steps++) {
        if (token[-1].kind == MB_PYTHON_END && token->kind != MB_PYTHON_END && token->column <= def->column)
            return;
        if (is(token, "return"))
            read_value(reading, token + 1, certainty);
    }
}

static Certainty judge_name(const Reading *reading, Token *token, bool is_argument)
{
    static MbPattern *setuptools;
    static MbPattern *usual;
    if (mb_pattern_test(
            mb_pattern_builtin(&setuptools, "(?:install|setup)_requires|(?:extras|tests)_require", MB_PATTERN_WHOLE),
            token->text))
        return CERTAIN;
    if (token->kind == MB_PYTHON_STRING || is_argument)
        return UNRELATED;
    Certainty known = is(token - 1, ".") ? UNRELATED : get_certainty(reading, token->text);
    const MbPattern *pattern = mb_pattern_builtin(
        &usual, "(?i)(?:^|_)(?:requires?|required|requirements?|reqs|deps|dependencies|extras)$", MB_PATTERN_SEARCH);
    return known == UNRELATED && mb_pattern_test(pattern, token->text) ? LIKELY : known;
}

/* Reads what is given to the name or key at @token, if that holds requirements. */
static void read_target(Reading *reading, Token *token, Token *last, bool in_brackets)
{
    Token *next = token + 1;
    bool is_key = token->kind == MB_PYTHON_STRING;
    if (is_key && is(next, "]"))
        next++;
    if (!is(next, "= += |= : [ . ("))
        return;
    Certainty certainty = judge_name(reading, token, in_brackets);
    if (certainty == UNRELATED)
        return;
    if (is(token - 1, "def")) {
        read_returns(reading, token - 1, last, certainty);
        return;
    }

    Certainty of_items = certainty == SHARED ? CERTAIN : certainty;
    for (; is(next, "["); next = skip(next))
        certainty = of_items;
    if (!is_key && is(next, ":") && token[-1].kind == MB_PYTHON_END) /* a type annotation */
        while (!ends_value(next))
            next = skip(next);
    if (is(next, "= += |=") || (is_key && is(next, ":")))
        read_value(reading, next + 1, certainty);
    else if (is(next, ".") && is(next + 1, "append extend insert add update") && is(next + 2, "("))
        read_items(reading, next + 2, of_items);
}

static bool claims(const char *path)
{
    return g_str_equal(mb_format_file_name(path), "setup.py");
}

static bool read_setup_py(G_GNUC_UNUSED const char *path, const char *text, GPtrArray *dependencies, GError **error)
{
    g_autoptr(GArray) tokens = mb_python_tokenize(text, error);
    if (!tokens)
        return false;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    Reading reading = { text, dependencies, names, taken, true, 0 };
    Token *first = &g_array_index(tokens, MbPythonToken, 0);
    Token *last = first + tokens->len - 1;
    for (int pass = 0; pass < PASS_LIMIT && reading.has_new_names; pass++) {
        reading.has_new_names = false;
        int depth = 0;
        for (Token *token = first + 1; token < last; token++) {
            depth += (token->kind == MB_PYTHON_OPEN) - (token->kind == MB_PYTHON_CLOSE);
            if (token->kind == MB_PYTHON_WORD || token->kind == MB_PYTHON_STRING)
                read_target(&reading, token, last, depth > 0);
            if (reading.steps > STEP_LIMIT)
                return mb_fail(error, MB_ERROR_CONFIG,
                               "its requirements take more than %d steps to follow; list it in compat.ignore",
                               STEP_LIMIT);
        }
    }
    return true;
}

const MbFormat mb_format_setup_py = { "setup.py", claims, read_setup_py };
