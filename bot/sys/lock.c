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

static bool wait_for(int fd, const char *path)
{
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return false;
    mb_log(MB_LOG_INFO, "waiting for another mergebot, which holds '%s'", path);
    return TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0;
}

MbLock *mb_lock_take(const char *path, GError **error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0 || !wait_for(fd, path)) {
        mb_fail(error, MB_ERROR_SYSTEM, "cannot lock '%s': %s", path, g_strerror(errno));
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    MbLock *lock = g_new(MbLock, 1);
    lock->fd = fd;
    return lock;
}

void mb_lock_release(MbLock *lock)
{
    if (!lock)
        return;
    close(lock->fd); /* the file stays: removing it would let two waiters lock two different files */
    g_free(lock);
}
