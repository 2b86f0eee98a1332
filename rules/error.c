/* The one error domain. */
#include "rules/error.h"

GQuark mb_error_quark(void)
{
    return g_quark_from_static_string("mergebot");
}

bool mb_fail(GError **error, MbErrorCode code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(MB_ERROR, (int)code, format, args));
    va_end(args);
    return false;
}
