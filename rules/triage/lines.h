/* Cuts a log's bytes into lines, without colour codes, NULs, timestamps and other prefixes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define MB_LOG_LINE_LIMIT (64 * 1024)

/* Not always UTF-8. */
typedef struct {
    const char *text; /* without the white space round it; empty for a blank line */
    size_t length;
    size_t indent;
} MbRunLine;

typedef struct MbRunLines MbRunLines;
typedef void MbRunLineReader(const MbRunLine *line, void *data);

/* Of a line over the limit, @read gets the words that fit. */
MbRunLines *mb_run_lines_new(MbRunLineReader *read, void *data);
void mb_run_lines_free(MbRunLines *lines);
void mb_run_lines_feed(MbRunLines *lines, const char *bytes, size_t length);
void mb_run_lines_finish(MbRunLines *lines);

/* Returns what follows @prefix in @text, or NULL if it does not start so, or is NULL. Dozens of calls go by
 * for each line, and inlined, most of them are one comparison. */
G_ALWAYS_INLINE static inline const char *mb_after(const char *text, const char *prefix)
{
    return text && *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static inline const char *mb_after_spaces(const char *text)
{
    while (*text == ' ')
        text++;
    return text;
}

static inline const char *mb_after_digits(const char *text)
{
    while (g_ascii_isdigit(*text))
        text++;
    return text;
}

/* Copies as much of the @length bytes at @text as fits into @size bytes with a NUL. */
static inline void mb_copy_text(char *to, size_t size, const char *text, size_t length)
{
    length = MIN(length, size - 1);
    memcpy(to, text, length);
    to[length] = '\0';
}
