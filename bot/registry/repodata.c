/* Streams conda's repodata.json. jansson parses one record at a time; only the two outer levels are walked here. */
#include <stdio_ext.h>
#include <string.h>
#include <zstd.h>

#include "bot/registry/private.h"

enum {
    VALUE_LIMIT = 1024 * 1024,
};

static const gint64 INDEX_LIMIT = (gint64)4 << 30;

typedef struct {
    FILE *file;
    ZSTD_DCtx *zstd; /* NULL for plain text */
    char buffer[64 * 1024];
    ZSTD_inBuffer input;
    bool is_in_frame;
    gint64 size;        /* of the text so far */
    gint64 value_start; /* roughly: the text is buffered */
    FILE *text;
    bool has_packages;
    void (*take)(const json_t *record, void *context);
    void *context;
} Reader;

static ssize_t decompress(Reader *reader, ZSTD_outBuffer *output)
{
    while (output->pos == 0) {
        if (reader->input.pos == reader->input.size)
            reader->input =
                (ZSTD_inBuffer){ reader->buffer, fread(reader->buffer, 1, sizeof reader->buffer, reader->file), 0 };
        if (reader->input.size == 0 && !reader->is_in_frame)
            return 0;
        size_t left = ZSTD_decompressStream(reader->zstd, output, &reader->input);
        if (ZSTD_isError(left) || (left > 0 && reader->input.size == 0 && output->pos == 0))
            return -1;
        reader->is_in_frame = left > 0;
    }
    return (ssize_t)output->pos;
}

static ssize_t read_text(void *cookie, char *data, size_t size)
{
    Reader *reader = cookie;
    if (reader->size - reader->value_start > VALUE_LIMIT || reader->size > INDEX_LIMIT)
        return -1;
    ZSTD_outBuffer output = { data, size, 0 };
    ssize_t count = reader->zstd ? decompress(reader, &output) : (ssize_t)fread(data, 1, size, reader->file);
    reader->size += MAX(count, 0);
    return count;
}

static int peek(Reader *reader)
{
    int next = 0;
    do
        next = getc(reader->text);
    while (next != EOF && g_ascii_isspace(next));
    return ungetc(next, reader->text);
}

static bool take_mark(Reader *reader, char mark)
{
    return peek(reader) == mark && getc(reader->text) == mark;
}

static json_t *read_value(Reader *reader)
{
    const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
    reader->value_start = reader->size;
    int next = peek(reader);
    if (next == '{' || next == '[' || next == '"')
        return json_loadf(reader->text, flags | JSON_DISABLE_EOF_CHECK, NULL);

    /* jansson would swallow the character after a number or a word. */
    g_autoptr(GString) word = g_string_new(NULL);
    while ((next = getc(reader->text)) != EOF && !strchr(",]}", next))
        g_string_append_c(word, (char)next);
    ungetc(next, reader->text);
    return json_loads(word->str, flags, NULL);
}

/* Calls @read_item before each value of the object or array that comes next. @key is NULL in an array. */
static bool read_items(Reader *reader, bool (*read_item)(Reader *reader, const char *key))
{
    bool is_object = getc(reader->text) == '{';
    char end = is_object ? '}' : ']';
    if (take_mark(reader, end))
        return true;
    do {
        g_autoptr(json_t) key = is_object ? read_value(reader) : NULL;
        if (is_object && !(json_is_string(key) && take_mark(reader, ':')))
            return false;
        if (!read_item(reader, json_string_value(key)))
            return false;
    } while (take_mark(reader, ','));
    return take_mark(reader, end);
}

static bool skip_value(Reader *reader, G_GNUC_UNUSED const char *key)
{
    g_autoptr(json_t) value = read_value(reader);
    return value != NULL;
}

static bool read_record(Reader *reader, G_GNUC_UNUSED const char *key)
{
    g_autoptr(json_t) record = read_value(reader);
    if (!json_is_string(json_object_get(record, "name")) || !json_is_string(json_object_get(record, "version")))
        return false;
    reader->take(record, reader->context);
    return true;
}

/* A file is named NAME-VERSION-BUILD.EXTENSION, and only the name has dashes. */
static bool read_removed(Reader *reader, G_GNUC_UNUSED const char *key)
{
    g_autoptr(json_t) file = read_value(reader);
    const char *name = json_string_value(file);
    const char *build = name ? strrchr(name, '-') : NULL;
    const char *version = build ? memrchr(name, '-', build - name) : NULL;
    if (version) {
        g_autoptr(json_t) record = json_pack("{ss%ss%sb}", "name", name, (size_t)(version - name), "version",
                                             version + 1, (size_t)(build - version - 1), "removed", true);
        reader->take(record, reader->context);
    }
    return file != NULL;
}

/* Whatever else an index holds may be as large as its records, and deeper. */
static bool skip_nested(Reader *reader, const char *key)
{
    return peek(reader) == '{' || peek(reader) == '[' ? read_items(reader, skip_value) : skip_value(reader, key);
}

static bool read_section(Reader *reader, const char *key)
{
    if (g_strcmp0(key, "packages") == 0 || g_strcmp0(key, "packages.conda") == 0) {
        reader->has_packages = true;
        return peek(reader) == '{' && read_items(reader, read_record);
    }
    if (peek(reader) != '{' && peek(reader) != '[')
        return skip_value(reader, key);
    return read_items(reader, g_strcmp0(key, "removed") == 0 ? read_removed : skip_nested);
}

bool mb_repodata_read(FILE *file, void (*take)(const json_t *record, void *context), void *context)
{
    g_autofree Reader *reader = g_new0(Reader, 1);
    reader->file = file;
    reader->take = take;
    reader->context = context;
    guint32 magic = 0;
    if (fread(&magic, sizeof magic, 1, file) == 1 && GUINT32_FROM_LE(magic) == ZSTD_MAGICNUMBER)
        reader->zstd = ZSTD_createDCtx();
    rewind(file);

    reader->text = fopencookie(reader, "r", (cookie_io_functions_t){ .read = read_text });
    if (!reader->text)
        g_error("out of memory");
    __fsetlocking(reader->text, FSETLOCKING_BYCALLER);
    bool is_whole = peek(reader) == '{' && read_items(reader, read_section) && reader->has_packages &&
                    peek(reader) == EOF && !ferror(reader->text);
    fclose(reader->text);
    ZSTD_freeDCtx(reader->zstd);
    return is_whole;
}
