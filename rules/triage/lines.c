/* Cuts a log's bytes into clean lines. */
#include "rules/triage/lines.h"

#include <stdint.h>

enum {
    ESCAPE = 0x1b,
    BELL = 0x07,
    SHORTEST_STAMPED_COLUMNS = 24, /* two tabs and a timestamp */
};

typedef enum {
    ENCODING_UNKNOWN,
    ENCODING_BYTES,
    ENCODING_UTF16_LITTLE,
    ENCODING_UTF16_BIG,
} Encoding;

typedef enum {
    IN_TEXT,
    AFTER_RETURN,
    AFTER_ESCAPE,
    IN_CONTROL_SEQUENCE, /* a colour or a cursor movement */
    IN_COMMAND,          /* a link or a window title */
} State;

struct MbRunLines {
    MbRunLineReader *read;
    void *data;
    Encoding encoding;
    bool holds_byte; /* the first of a UTF-16 unit, or of the log */
    uint8_t held;
    State state;
    bool is_docker;
    bool has_tab;
    bool was_empty; /* a run of empty lines is passed on as one */
    size_t length;
    char text[MB_LOG_LINE_LIMIT + 1];
};

MbRunLines *mb_run_lines_new(MbRunLineReader *read, void *data)
{
    MbRunLines *lines = g_new0(MbRunLines, 1);
    lines->read = read;
    lines->data = data;
    return lines;
}

void mb_run_lines_free(MbRunLines *lines)
{
    g_free(lines);
}

/* In @shape, 0 stands for any digit. */
static const char *after_shape(const char *text, const char *shape)
{
    for (; *shape; text++, shape++)
        if (*shape == '0' ? !g_ascii_isdigit(*text) : *text != *shape)
            return NULL;
    return text;
}

/* `2026-05-02T05:00:10.0030560Z `, `[05:00:10] ` and their kin. */
static const char *skip_timestamp(const char *text)
{
    const char *after_mark = mb_after(text, "\xef\xbb\xbf");
    text = after_mark ? after_mark : text;
    const char *at = text + (*text == '[');
    if (!g_ascii_isdigit(*at))
        return text;
    const char *after_date = after_shape(at, "0000-00-00");
    if (after_date && (*after_date == 'T' || *after_date == ' '))
        at = after_date + 1;
    if (!(at = after_shape(at, "00:00:00")))
        return text;
    while (g_ascii_isdigit(*at) || (*at && strchr(".,Z+-:]", *at)))
        at++;
    return *at == ' ' ? at + 1 : *at ? text : at;
}

/* `gh run view --log` puts the job and the step before the timestamp. */
static const char *skip_job_and_step(const char *text)
{
    const char *tab = strchr(text, '\t');
    tab = tab ? strchr(tab + 1, '\t') : NULL;
    const char *rest = tab ? skip_timestamp(tab + 1) : NULL;
    return rest && rest > tab + 1 ? rest : text;
}

/* `#22 155.3 `. Where BuildKit repeats the failed step's last lines, only the seconds are left. */
static const char *skip_docker(MbRunLines *lines, const char *text)
{
    const char *seconds = text;
    if (*text == '#' && g_ascii_isdigit(text[1]) && *mb_after_digits(text + 1) == ' ') {
        lines->is_docker = true;
        text = seconds = mb_after_digits(text + 1) + 1;
    }
    if (!lines->is_docker || !g_ascii_isdigit(*seconds) || !(seconds = mb_after(mb_after_digits(seconds), ".")))
        return text;
    const char *end = mb_after_digits(seconds);
    return *end == ' ' ? end + 1 : *end ? text : end;
}

static void end_line(MbRunLines *lines)
{
    char *end = lines->text + lines->length;
    if (lines->length == MB_LOG_LINE_LIMIT) { /* half a version is another version */
        char *space = memrchr(lines->text, ' ', lines->length);
        end = space ? space : end;
    }
    while (end > lines->text && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';

    const char *start = lines->text;
    if (lines->has_tab && lines->length >= SHORTEST_STAMPED_COLUMNS)
        start = skip_job_and_step(start);
    start = skip_docker(lines, skip_timestamp(start));
    const char *text = start;
    while (*text == ' ' || *text == '\t')
        text++;
    lines->was_empty = lines->length == 0;
    lines->length = 0;
    lines->has_tab = false;
    lines->read(&(MbRunLine){ text, (size_t)(end - text), (size_t)(text - start) }, lines->data);
}

static State after_escaped_byte(State state, uint8_t byte)
{
    if (state == AFTER_ESCAPE)
        return byte == '[' ? IN_CONTROL_SEQUENCE : byte == ']' ? IN_COMMAND : byte < '0' ? AFTER_ESCAPE : IN_TEXT;
    if (state == IN_CONTROL_SEQUENCE)
        return byte < '@' ? state : IN_TEXT;
    return byte == BELL ? IN_TEXT : state;
}

static void take_byte(MbRunLines *lines, uint8_t byte)
{
    if (byte == '\n' || byte == '\r') {
        bool ends_nothing = lines->state == AFTER_RETURN || (lines->length == 0 && lines->was_empty);
        lines->state = byte == '\r' ? AFTER_RETURN : IN_TEXT;
        if (!ends_nothing)
            end_line(lines);
    } else if (byte == ESCAPE) {
        lines->state = AFTER_ESCAPE;
    } else if (lines->state >= AFTER_ESCAPE) {
        lines->state = after_escaped_byte(lines->state, byte);
    } else if ((byte >= ' ' || byte == '\t') && lines->length < MB_LOG_LINE_LIMIT) {
        lines->state = IN_TEXT;
        lines->has_tab |= byte == '\t';
        lines->text[lines->length++] = (char)byte;
    }
}

static void take_bytes(MbRunLines *lines, const uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        const uint8_t *plain = at;
        while (lines->state == IN_TEXT && at < end && *at >= ' ')
            at++;
        size_t length = MIN((size_t)(at - plain), MB_LOG_LINE_LIMIT - lines->length);
        if (length > 0)
            memcpy(lines->text + lines->length, plain, length);
        lines->length += length;
        if (at < end)
            take_byte(lines, *at++);
    }
}

/* Nothing that is read from a log lies beyond the basic plane, so surrogates are not paired. */
static void take_unit(MbRunLines *lines, gunichar unit)
{
    if (unit < 0x80) {
        take_byte(lines, (uint8_t)unit);
        return;
    }
    uint8_t bytes[6];
    int length = g_unichar_to_utf8(unit >= 0xd800 && unit < 0xe000 ? 0xfffd : unit, (char *)bytes);
    take_bytes(lines, bytes, bytes + length);
}

static void take_pair(MbRunLines *lines, uint8_t first, uint8_t second)
{
    if (lines->encoding != ENCODING_UNKNOWN) {
        take_unit(lines, lines->encoding == ENCODING_UTF16_BIG ? first << 8 | second : second << 8 | first);
    } else if (first == 0xff && second == 0xfe) {
        lines->encoding = ENCODING_UTF16_LITTLE;
    } else if (first == 0xfe && second == 0xff) {
        lines->encoding = ENCODING_UTF16_BIG;
    } else {
        lines->encoding = ENCODING_BYTES;
        take_byte(lines, first);
        take_byte(lines, second);
    }
}

void mb_run_lines_feed(MbRunLines *lines, const char *bytes, size_t length)
{
    size_t i = 0;
    for (; i < length && lines->encoding != ENCODING_BYTES; i++) {
        if (lines->holds_byte)
            take_pair(lines, lines->held, (uint8_t)bytes[i]);
        lines->held = (uint8_t)bytes[i];
        lines->holds_byte = !lines->holds_byte;
    }
    if (i < length)
        take_bytes(lines, (const uint8_t *)bytes + i, (const uint8_t *)bytes + length);
}

void mb_run_lines_finish(MbRunLines *lines)
{
    if (lines->length > 0)
        end_line(lines);
}
