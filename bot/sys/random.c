/* Text that nobody can guess. GLib's generator is not made for that. */
#include "bot/sys/random.h"

#include <errno.h>
#include <unistd.h>

char *mb_secret_new(GError **error)
{
    guchar bytes[32];
    if (getentropy(bytes, sizeof bytes) == 0)
        return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, sizeof bytes);
    mb_fail(error, MB_ERROR_SYSTEM, "the system gives no random bytes: %s", g_strerror(errno));
    return NULL;
}
