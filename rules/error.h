/* The one error domain. Callers branch on the code, never on the text. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MB_ERROR (mb_error_quark())

typedef enum {
    MB_ERROR_CONFIG,     /* wrong usage or configuration: trying again cannot help */
    MB_ERROR_GIT,        /* a repository could not be read or written */
    MB_ERROR_FORGE,      /* the forge or the git server refused */
    MB_ERROR_NETWORK,    /* no usable answer; a write may have taken effect all the same */
    MB_ERROR_RATE_LIMIT, /* the forge asks for a longer pause than a run should sit out */
    MB_ERROR_SYSTEM,     /* a file or a process on this machine */
} MbErrorCode;

GQuark mb_error_quark(void);

/* Sets *error and returns false, for `return mb_fail(error, …)`. */
bool mb_fail(GError **error, MbErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Like mb_fail with MB_ERROR_RATE_LIMIT, for a limit that ends at @until: seconds since the epoch, or 0 if unknown. */
bool mb_fail_rate_limit(GError **error, int64_t until, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Returns when the rate limit that @error reports ends, or 0. Copying and prefixing an error keep it. */
int64_t mb_error_retry_time(const GError *error);
