/* A lock that one process or thread holds at a time. */
#include "bot/sys/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "bot/sys/log.h"

struct MbLock {
    int fd;
};

static bool take(const char *path, int flags, MbLock **lock, GError **error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, LOCK_EX | flags)) == 0) {
        *lock = g_new(MbLock, 1);
        (*lock)->fd = fd;
        return true;
    }
    int cause = errno;
    if (fd >= 0)
        close(fd);
    if (cause != EWOULDBLOCK)
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot lock '%s': %s", path, g_strerror(cause));
    *lock = NULL;
    return true;
}

bool mb_lock_try(const char *path, MbLock **lock, GError **error)
{
    return take(path, LOCK_NB, lock, error);
}

MbLock *mb_lock_take(const char *path, GError **error)
{
    MbLock *lock = NULL;
    if (mb_lock_try(path, &lock, error) && !lock) {
        mb_log(MB_LOG_INFO, "waiting for another mergebot, which holds '%s'", path);
        take(path, 0, &lock, error);
    }
    return lock;
}

void mb_lock_release(MbLock *lock)
{
    if (!lock)
        return;
    close(lock->fd); /* the file stays: removing it would let two waiters lock two different files */
    g_free(lock);
}
