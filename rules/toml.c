/* Reads TOML 1.0. It keeps the keys and none of the values; strings are reported as they pass. */
#include "rules/toml.h"

#include <string.h>

#include "rules/pattern.h"

enum {
    DEPTH_LIMIT = 100,
    KEY_LIMIT = 1000000,
    NAME_LIMIT = 1024,
};

typedef enum {
    VALUE,         /* inline tables and arrays too: nothing can be added to them */
    IMPLIED_TABLE, /* the a of [a.b], which may still get a header of its own */
    HEADED_TABLE,
    DOTTED_TABLE, /* the a of a.b = 1 */
    TABLE_ARRAY,  /* its children are those of its last table */
} Kind;

typedef struct {
    Kind kind;
    GHashTable *children; /* NULL until it has one */
} Node;

typedef struct {
    const char *at;
    const char *fault;
    GPtrArray *nodes; /* owns them all, so freeing needs no recursion */
    GPtrArray *doubled;
    const char *text;
    const char *string_start; /* of the last string, inside its quotes */
    GPtrArray *path;          /* the keys that lead to the current place */
    MbTomlVisitor *visit;
    void *data;
} Reader;

#define DIGITS "\\d(?:_?\\d)*+"
#define TIME "(?:[01]\\d|2[0-3]):[0-5]\\d:(?:[0-5]\\d|60)(?:\\.\\d+)?"
static const char scalar_pattern[] =
    "^(?:true|false|" TIME "|\\d{4}-\\d\\d-\\d\\d(?:[Tt ]" TIME "(?:[Zz]|[+-](?:[01]\\d|2[0-3]):[0-5]\\d)?)?"
    "|0x[[:xdigit:]](?:_?[[:xdigit:]])*+|0o[0-7](?:_?[0-7])*+|0b[01](?:_?[01])*+"
    "|[+-]?(?:inf|nan|(?:0|(?!0)" DIGITS ")(?:\\." DIGITS ")?(?:[eE][+-]?" DIGITS ")?))$";

static void node_free(void *data)
{
    g_clear_pointer(&((Node *)data)->children, g_hash_table_unref);
    g_free(data);
}

static Node *node_new(Reader *reader, Kind kind)
{
    Node *node = g_new0(Node, 1);
    node->kind = kind;
    g_ptr_array_add(reader->nodes, node);
    return node;
}

static Node *find_child(const Node *table, const char *name)
{
    return table->children ? g_hash_table_lookup(table->children, name) : NULL;
}

/* Gives @table a new child. One that had the name is reported, and forgotten. */
static Node *define(Reader *reader, Node *table, const char *name, Kind kind)
{
    if (!table->children)
        table->children = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Node *child = node_new(reader, kind);
    if (!g_hash_table_insert(table->children, g_strdup(name), child))
        g_ptr_array_add(reader->doubled, g_strdup(name));
    return child;
}

static bool fail(Reader *reader, const char *fault)
{
    reader->fault = fault;
    return false;
}

static bool take(Reader *reader, const char *text)
{
    if (strncmp(reader->at, text, strlen(text)) != 0)
        return false;
    reader->at += strlen(text);
    return true;
}

static bool take_line_end(Reader *reader)
{
    return take(reader, "\n") || take(reader, "\r\n");
}

static bool is_control(char c)
{
    return g_ascii_iscntrl(c) && c != '\t';
}

static void skip_spaces(Reader *reader)
{
    reader->at += strspn(reader->at, " \t");
}

static void skip_comment(Reader *reader)
{
    skip_spaces(reader);
    if (*reader->at == '#')
        while (!is_control(*reader->at))
            reader->at++;
}

static void skip_lines(Reader *reader)
{
    do
        skip_comment(reader);
    while (take_line_end(reader));
}

/* Reads what follows a backslash. */
static bool read_escape(Reader *reader, GString *text)
{
    static const char names[] = "btnfr\"\\";
    const char *name = *reader->at ? strchr(names, *reader->at) : NULL;
    if (name) {
        g_string_append_c(text, "\b\t\n\f\r\"\\"[name - names]);
        reader->at++;
        return true;
    }
    int digits = take(reader, "u") ? 4 : take(reader, "U") ? 8 : 0;
    gunichar character = 0;
    for (int i = 0; i < digits; i++, reader->at++) {
        if (!g_ascii_isxdigit(*reader->at))
            return fail(reader, "an escape lacks digits");
        character = character * 16 + (gunichar)g_ascii_xdigit_value(*reader->at);
    }
    if (!digits || !g_unichar_validate(character))
        return fail(reader, "an escape is not valid");
    if (character)
        g_string_append_unichar(text, character);
    else
        g_string_append(text, "\xc0\x80"); /* a NUL that does not end a key's name */
    return true;
}

/* Reads a string of any of the four kinds; a key can only be of those on one line. */
static bool read_string(Reader *reader, bool is_key, GString *text)
{
    const char quote[] = { *reader->at, 0 };
    bool is_long = !is_key && take(reader, *quote == '"' ? "\"\"\"" : "'''");
    reader->at += !is_long;
    if (is_long)
        take_line_end(reader);
    reader->string_start = reader->at;
    for (;;) {
        size_t quotes = strspn(reader->at, quote);
        if (quotes >= (is_long ? 3 : 1)) {
            size_t inner_quotes = is_long ? MIN(quotes, 5) - 3 : 0;
            g_string_append_len(text, reader->at, (gssize)inner_quotes);
            reader->at += is_long ? inner_quotes + 3 : 1;
            return true;
        }
        if (is_long && take_line_end(reader)) {
            g_string_append_c(text, '\n');
            continue;
        }
        if (is_control(*reader->at))
            return fail(reader, "a string is not closed");
        if (*quote == '"' && take(reader, "\\")) {
            char after_spaces = reader->at[strspn(reader->at, " \t")];
            bool joins_lines = is_long && (after_spaces == '\n' || after_spaces == '\r');
            if (joins_lines) {
                do
                    skip_spaces(reader);
                while (take_line_end(reader));
            } else if (!read_escape(reader, text)) {
                return false;
            }
        } else {
            g_string_append_c(text, *reader->at++);
        }
    }
}

static bool read_name(Reader *reader, GString *name)
{
    g_string_truncate(name, 0);
    skip_spaces(reader);
    if (*reader->at == '"' || *reader->at == '\'')
        return read_string(reader, true, name);
    while (g_ascii_isalnum(*reader->at) || *reader->at == '-' || *reader->at == '_')
        g_string_append_c(name, *reader->at++);
    return name->len > 0 || fail(reader, "expected a key");
}

static bool has_room(Reader *reader, const GString *name)
{
    if (name->len > NAME_LIMIT)
        return fail(reader, "a key is longer than the limit of 1,024 bytes");
    if (reader->path->len > DEPTH_LIMIT)
        return fail(reader, "nested too deeply");
    return reader->nodes->len <= KEY_LIMIT || fail(reader, "more keys than the limit of 1,000,000");
}

/* Reads a key, whose last name it leaves in @name. Returns the table that is to hold that, or NULL. The tables on the
 * way are made as @kind. */
static Node *read_key(Reader *reader, Node *table, Kind kind, GString *name)
{
    while (read_name(reader, name) && has_room(reader, name)) {
        g_ptr_array_add(reader->path, g_strdup(name->str));
        skip_spaces(reader);
        if (!take(reader, "."))
            return table;
        Node *child = find_child(table, name->str);
        if (child && child->kind == IMPLIED_TABLE)
            child->kind = kind;
        bool is_open = child && (kind == DOTTED_TABLE ? child->kind == DOTTED_TABLE : child->kind != VALUE);
        table = is_open ? child : define(reader, table, name->str, kind);
    }
    return NULL;
}

static bool is_real_date(const char *date)
{
    /* The calendar repeats every 400 years, and GLib knows no year 0. */
    guint64 year = g_ascii_strtoull(date, NULL, 10) % 400 + 400;
    return g_date_valid_dmy((GDateDay)g_ascii_strtoull(date + 8, NULL, 10),
                            (GDateMonth)g_ascii_strtoull(date + 5, NULL, 10), (GDateYear)year);
}

static bool read_scalar(Reader *reader)
{
    static MbPattern *cache;
    static const char ends[] = " \t\r\n,]}#";
    const char *start = reader->at;
    size_t length = strcspn(start, ends);
    bool is_date = length >= 10 && start[4] == '-' && start[7] == '-';
    if (is_date && length == 10 && start[10] == ' ' && g_ascii_isdigit(start[11]))
        length = 11 + strcspn(start + 11, ends);
    g_autofree char *scalar = g_strndup(start, length);
    if (!mb_pattern_search(&cache, scalar_pattern, scalar) || (is_date && !is_real_date(start)))
        return fail(reader, "expected a value");
    reader->at += length;
    return true;
}

static bool read_value(Reader *reader, int depth);

static bool read_pair(Reader *reader, Node *table, int depth)
{
    g_autoptr(GString) name = g_string_new(NULL);
    guint outer_keys = reader->path->len;
    table = read_key(reader, table, DOTTED_TABLE, name);
    if (!table)
        return false;
    if (!take(reader, "="))
        return fail(reader, "expected '='");
    define(reader, table, name->str, VALUE);
    skip_spaces(reader);
    bool is_read = read_value(reader, depth);
    g_ptr_array_set_size(reader->path, (int)outer_keys);
    return is_read;
}

static bool read_array(Reader *reader, int depth)
{
    do {
        skip_lines(reader);
        if (*reader->at == ']')
            break;
        if (!read_value(reader, depth))
            return false;
        skip_lines(reader);
    } while (take(reader, ","));
    return take(reader, "]") || fail(reader, "expected ',' or ']'");
}

static bool read_inline_table(Reader *reader, int depth)
{
    skip_spaces(reader);
    if (take(reader, "}"))
        return true;
    Node *table = node_new(reader, VALUE);
    do {
        if (!read_pair(reader, table, depth))
            return false;
        skip_spaces(reader);
    } while (take(reader, ","));
    return take(reader, "}") || fail(reader, "expected ',' or '}'");
}

static bool read_value(Reader *reader, int depth)
{
    if (depth > DEPTH_LIMIT)
        return fail(reader, "nested too deeply");
    if (take(reader, "["))
        return read_array(reader, depth + 1);
    if (take(reader, "{"))
        return read_inline_table(reader, depth + 1);
    if (*reader->at != '"' && *reader->at != '\'')
        return read_scalar(reader);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_string(reader, false, text))
        return false;
    MbTomlString string = { (const char *const *)reader->path->pdata, reader->path->len, text->str,
                            (size_t)(reader->string_start - reader->text) };
    if (reader->visit)
        reader->visit(&string, reader->data);
    return true;
}

/* Reads what follows a header's first bracket, and stores the table that it opens. */
static bool read_header(Reader *reader, Node *root, Node **table)
{
    bool is_array = take(reader, "[");
    g_autoptr(GString) name = g_string_new(NULL);
    g_ptr_array_set_size(reader->path, 0);
    Node *parent = read_key(reader, root, IMPLIED_TABLE, name);
    if (!parent)
        return false;
    if (!take(reader, is_array ? "]]" : "]"))
        return fail(reader, "a table's header is not closed");

    Node *child = find_child(parent, name->str);
    if (child && is_array && child->kind == TABLE_ARRAY)
        g_clear_pointer(&child->children, g_hash_table_unref);
    else if (child && !is_array && child->kind == IMPLIED_TABLE)
        child->kind = HEADED_TABLE;
    else
        child = define(reader, parent, name->str, is_array ? TABLE_ARRAY : HEADED_TABLE);
    *table = child;
    return true;
}

static bool read_document(Reader *reader)
{
    Node *root = node_new(reader, HEADED_TABLE);
    Node *table = root;
    for (skip_lines(reader); *reader->at; skip_lines(reader)) {
        if (!(take(reader, "[") ? read_header(reader, root, &table) : read_pair(reader, table, 0)))
            return false;
        skip_comment(reader);
        if (*reader->at && !take_line_end(reader))
            return fail(reader, "expected the end of the line");
    }
    return true;
}

static char *read_text(const char *text, size_t start, GPtrArray *doubled, MbTomlVisitor *visit, void *data)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);
    Reader reader = { text + start, NULL, nodes, doubled, text, NULL, path, visit, data };
    const char *bad_byte = NULL;
    if (!g_utf8_validate(text, -1, &bad_byte))
        reader = (Reader){ .at = bad_byte, .fault = "not UTF-8" };
    else if (read_document(&reader))
        return NULL;
    unsigned line = 1;
    for (const char *at = text; at < reader.at; at++)
        line += *at == '\n';
    return g_strdup_printf("line %u: %s", line, reader.fault);
}

char *mb_toml_check(const char *text, GPtrArray *doubled)
{
    return read_text(text, 0, doubled, NULL, NULL);
}

char *mb_toml_visit_strings(const char *text, size_t start, MbTomlVisitor *visit, void *data)
{
    g_autoptr(GPtrArray) doubled = g_ptr_array_new_with_free_func(g_free);
    return read_text(text, start, doubled, visit, data);
}

bool mb_toml_string_is_at(const MbTomlString *string, const char *path)
{
    for (size_t i = 0; i < string->depth; i++) {
        size_t length = strcspn(path, ".");
        bool is_same = strncmp(string->keys[i], path, length) == 0 && !string->keys[i][length];
        if (!length || (!is_same && *path != '*'))
            return false;
        path += length + (path[length] == '.');
    }
    return !*path;
}
