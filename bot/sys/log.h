/* Notes and progress for the person watching, on stderr. Control characters in them are made visible. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    MB_LOG_DEBUG,
    MB_LOG_INFO,
    MB_LOG_WARNING,
    MB_LOG_ERROR,
} MbLogLevel;

/* The least level that is shown; MB_LOG_INFO at first. */
void mb_log_set_level(MbLogLevel level);

/* From now on each line is a JSON object, or else has a time and the fields as key=value. Progress is not shown. */
void mb_log_use_structure(bool as_json);

/* Adds a field to each structured line of this thread; a NULL @value takes it away. @key is a literal. */
void mb_log_set_field(const char *key, const char *value);
void mb_log_clear_fields(void);

void mb_log(MbLogLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Reports how far a long task is. Cheap enough to call for every item: nothing shows in a task's first second, then
 * a bar on a terminal, or a line now and then elsewhere. */
void mb_log_progress(const char *task, size_t done, size_t total);
void mb_log_progress_end(void);
