/* Notes and progress on stderr, for the person watching or for a log collector. */
#include "bot/sys/log.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rules/text.h"

enum {
    LONGEST_VALUE = 4000, /* log collectors split lines at 16 KB */
    BAR_WIDTH = 24,
    QUIET_START_US = G_USEC_PER_SEC,
    BAR_INTERVAL_US = G_USEC_PER_SEC / 10,
    LINE_INTERVAL_US = 10 * G_USEC_PER_SEC,
};

typedef enum {
    FOR_PEOPLE,
    AS_PAIRS,
    AS_JSON,
} Format;

static void free_fields(void *object)
{
    json_decref(object);
}

static MbLogLevel least_level = MB_LOG_INFO;
static _Atomic Format line_format = FOR_PEOPLE;              /* a server sets it once its listeners run */
static GPrivate thread_fields = G_PRIVATE_INIT(free_fields); /* a JSON object */
static _Thread_local gint64 next_progress;                   /* 0 between tasks */
static _Thread_local bool bar_is_shown;

static void erase_bar(void)
{
    if (bar_is_shown)
        fputs("\r\033[K", stderr);
    bar_is_shown = false;
}

void mb_log_set_level(MbLogLevel level)
{
    least_level = level;
}

void mb_log_use_structure(bool as_json)
{
    line_format = as_json ? AS_JSON : AS_PAIRS;
}

static json_t *value_of(const char *text)
{
    g_autofree char *line = mb_text_line(text);
    g_autofree char *value = mb_text_shorten(line, LONGEST_VALUE);
    return json_string(value);
}

void mb_log_set_field(const char *key, const char *value)
{
    if (!g_private_get(&thread_fields))
        g_private_set(&thread_fields, json_object());
    if (value)
        json_object_set_new(g_private_get(&thread_fields), key, value_of(value));
    else
        json_object_del(g_private_get(&thread_fields), key);
}

void mb_log_clear_fields(void)
{
    g_private_replace(&thread_fields, NULL);
}

static int append_bytes(const char *bytes, size_t size, void *line)
{
    g_string_append_len(line, bytes, (gssize)size);
    return 0;
}

static void append_pairs(GString *line, json_t *record)
{
    for (void *at = json_object_iter(record); at; at = json_object_iter_next(record, at)) {
        const char *value = json_string_value(json_object_iter_value(at));
        g_string_append_printf(line, "%s%s=", line->len ? " " : "", json_object_iter_key(at));
        if (*value && !strpbrk(value, " \"=\\"))
            g_string_append(line, value);
        else
            json_dump_callback(json_object_iter_value(at), append_bytes, line, JSON_ENCODE_ANY);
    }
}

static void write_record(MbLogLevel level, const char *message)
{
    static const char *const levels[] = { "debug", "info", "warning", "error" };
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *second = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S");
    g_autofree char *time = g_strdup_printf("%s.%03dZ", second, g_date_time_get_microsecond(now) / 1000);
    json_t *record = json_pack("{s:s, s:s, s:o}", "time", time, "level", levels[level], "message", value_of(message));
    json_object_update_missing(record, g_private_get(&thread_fields));

    g_autoptr(GString) line = g_string_new(NULL);
    if (line_format == AS_JSON)
        json_dump_callback(record, append_bytes, line, JSON_COMPACT);
    else
        append_pairs(line, record);
    json_decref(record);
    g_string_append_c(line, '\n');
    fwrite(line->str, 1, line->len, stderr); /* unbuffered and locked: one write, which no other thread's splits */
}

void mb_log(MbLogLevel level, const char *format, ...)
{
    static const char *const prefixes[] = { "debug: ", "", "mergebot: warning: ", "mergebot: " };
    if (level < least_level)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    if (line_format != FOR_PEOPLE) {
        write_record(level, text);
        return;
    }
    g_autofree char *line = mb_text_line(text);
    erase_bar();
    fprintf(stderr, "%s%s\n", prefixes[level], line);
}

void mb_log_progress(const char *task, size_t done, size_t total)
{
    gint64 now = g_get_monotonic_time();
    if (next_progress == 0)
        next_progress = now + QUIET_START_US;
    if (now < next_progress || total == 0 || least_level > MB_LOG_INFO || line_format != FOR_PEOPLE)
        return;
    if (!isatty(STDERR_FILENO)) {
        mb_log(MB_LOG_INFO, "%s: %zu of %zu", task, done, total);
        next_progress = now + LINE_INTERVAL_US;
        return;
    }
    g_autofree char *bar = g_strnfill(MIN(done, total) * BAR_WIDTH / total, '#');
    fprintf(stderr, "\r\033[K%s [%-*s] %zu of %zu", task, BAR_WIDTH, bar, done, total);
    bar_is_shown = true;
    next_progress = now + BAR_INTERVAL_US;
}

void mb_log_progress_end(void)
{
    erase_bar();
    next_progress = 0;
}
