/* What `status` and `where` share in showing a repository. */
#pragma once

#include "bot/cli/command.h"
#include "bot/jobs/status/lag.h"

typedef enum {
    MB_INK_PLAIN,
    MB_INK_BOLD,
    MB_INK_FAINT,
    MB_INK_GOOD,
    MB_INK_PENDING,
    MB_INK_BAD,
} MbInk;

/* A state as it is shown. */
typedef struct {
    const char *word;
    MbInk ink;
} MbLook;

/* Prints a piece of a line, padded to @width, in colour on a terminal. Control characters are made visible. */
void mb_draw(MbInk ink, size_t width, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The columns that @text takes when it is drawn. */
size_t mb_draw_measure(const char *text);

static inline const char *mb_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

MbLook mb_lag_get_look(const MbLag *lag);

/* Prints why it lags: the reason, the first paths that clash, and the pull request. */
void mb_lag_draw_cause(const MbLag *lag);

/* Null for NULL. */
json_t *mb_lag_to_json(const MbLag *lag);
