/* Notes and progress for the person watching, on stderr. */
#include "bot/sys/log.h"

#include <stdio.h>
#include <unistd.h>

#include "rules/text.h"

enum {
    BAR_WIDTH = 24,
    QUIET_START_US = G_USEC_PER_SEC,
    BAR_INTERVAL_US = G_USEC_PER_SEC / 10,
    LINE_INTERVAL_US = 10 * G_USEC_PER_SEC,
};

static MbLogLevel least_level = MB_LOG_INFO;
static _Thread_local gint64 next_progress; /* 0 between tasks */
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

void mb_log(MbLogLevel level, const char *format, ...)
{
    static const char *const prefixes[] = { "debug: ", "", "mergebot: warning: ", "mergebot: " };
    if (level < least_level)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    g_autofree char *line = mb_text_line(text);
    erase_bar();
    fprintf(stderr, "%s%s\n", prefixes[level], line);
}

void mb_log_progress(const char *task, size_t done, size_t total)
{
    gint64 now = g_get_monotonic_time();
    if (next_progress == 0)
        next_progress = now + QUIET_START_US;
    if (now < next_progress || total == 0 || least_level > MB_LOG_INFO)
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
