/* The one error domain. */
#include "rules/error.h"

typedef struct {
    int64_t retry_time;
} MbErrorPrivate;

static void mb_error_private_init(MbErrorPrivate *details)
{
    details->retry_time = 0;
}

static void mb_error_private_copy(const MbErrorPrivate *from, MbErrorPrivate *to)
{
    *to = *from;
}

static void mb_error_private_clear(G_GNUC_UNUSED MbErrorPrivate *details)
{
}

G_DEFINE_EXTENDED_ERROR(MbError, mb_error)

bool mb_fail(GError **error, MbErrorCode code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(MB_ERROR, (int)code, format, args));
    va_end(args);
    return false;
}

bool mb_fail_rate_limit(GError **error, int64_t until, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    GError *limit = g_error_new_valist(MB_ERROR, MB_ERROR_RATE_LIMIT, format, args);
    va_end(args);
    mb_error_get_private(limit)->retry_time = until;
    g_propagate_error(error, limit);
    return false;
}

int64_t mb_error_retry_time(const GError *error)
{
    return g_error_matches(error, MB_ERROR, MB_ERROR_RATE_LIMIT) ? mb_error_get_private(error)->retry_time : 0;
}
